"""The stage's server with no live loop behind it."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager

from sideman.realtime.stage import server


@contextmanager
def stage_alone(**options):
    """Runs the stage in this process. Yields its address, and a function that speaks for the live loop."""
    ours, theirs = socket.socketpair()
    (thread := threading.Thread(target=lambda: asyncio.run(server.run(theirs, 0, **options)))).start()

    def tell(*rows):
        ours.sendall("".join(f"{json.dumps(row)}\n" for row in rows).encode())

    with ours, ours.makefile() as lines:
        address, _, tell.news = lines.readline().strip().partition(" ")
        try:
            yield address, tell
        finally:
            ours.shutdown(socket.SHUT_WR)
            thread.join()
