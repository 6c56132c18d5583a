"""Starts the stage's server, whose imports the live process does without."""

import socket


def serve(connection: socket.socket, port: int, share: bool = False, sound: socket.socket | None = None) -> None:
    import asyncio

    from sideman.realtime.stage import server, sharing

    asyncio.run(server.run(connection, port, sharing.local_address() if share else None, sound))
