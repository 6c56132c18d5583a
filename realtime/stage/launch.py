"""Starts the stage's server, whose imports the live process does without."""

import socket


def serve(connection: socket.socket, port: int, share: bool = False) -> None:
    import asyncio

    from sideman.realtime.stage.server import Stage

    asyncio.run(Stage().run(connection, port))
