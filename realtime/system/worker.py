"""Runs a process that does slow things for the live loop, and may stall or die without holding it up."""

import contextlib
import gc
import multiprocessing
import os
import socket
from collections.abc import Callable, Iterator
from multiprocessing.util import register_after_fork

from sideman.realtime.system import signals

CLOSE_TIMEOUT = 5  # seconds


class Lines:
    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        return lines


def received_lines(connection: socket.socket) -> Iterator[bytes]:
    with connection.makefile("rb") as lines:
        yield from (line for line in lines if line.endswith(b"\n"))


def socket_pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for end in ends if ends[0].family == socket.AF_INET else ():  # On Windows it is TCP.
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return ends


class Worker:
    """Exchanges lines of text with a worker process. Only `greeting` and `close` block."""

    def __init__(self, serve: Callable[..., None], *arguments: object, backlog: int) -> None:
        """Starts `serve(socket, *arguments)` in a new process. Up to `backlog` bytes wait while it is not reading."""
        self._socket, theirs = socket_pair()
        self._process = multiprocessing.Process(target=_run, args=(serve, theirs, *arguments))
        register_after_fork(self._socket, socket.socket.close)  # or the other end would never see it close
        self._process.start()
        theirs.close()
        self._backlog, self._most, self._lines = bytearray(), backlog, Lines()
        self.alive = True

    def fileno(self) -> int:
        return self._socket.fileno()

    def greeting(self) -> str:
        """Waits for the worker's first line, which says that it is ready and will not compete for a core."""
        with self._socket.makefile("rb", buffering=0) as lines:
            line = lines.readline()
        self._socket.setblocking(False)
        return line.decode().strip()

    def write(self, lines: str) -> None:
        if self.alive and len(self._backlog) < self._most:
            self._backlog += lines.encode()

    def flush(self) -> None:
        if self._backlog and self.alive:
            try:
                del self._backlog[: self._socket.send(self._backlog)]
            except OSError as error:
                self.alive &= isinstance(error, BlockingIOError)

    def read(self) -> list[bytes]:
        try:
            chunk = self._socket.recv(2**16)
        except BlockingIOError:
            return []
        except OSError:
            chunk = b""
        self.alive = bool(chunk)
        return self._lines.feed(chunk)

    def close(self, timeout: float = CLOSE_TIMEOUT) -> None:
        with self._socket, contextlib.suppress(OSError):
            self._socket.settimeout(timeout)
            self._socket.sendall(self._backlog)
        self._process.join(timeout)
        self._process.kill()


def _run(serve: Callable[..., None], connection: socket.socket, *arguments: object) -> None:
    signals.ignore()  # It must deal with the live loop's last lines when that stops or is paused.
    gc.enable()
    if hasattr(os, "nice"):
        os.nice(2)
    with contextlib.suppress(ConnectionError):
        serve(connection, *arguments)
