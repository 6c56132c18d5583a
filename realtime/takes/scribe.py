"""A process of its own that writes the take to disk and shows it on the terminal, so that neither delays a note."""

import contextlib
import json
import multiprocessing
import signal
import socket
import sys
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import platformdirs

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
BACKLOG = 32 * 2**20  # bytes kept for a scribe that has stalled: some hours of playing


def new_take_path() -> Path:
    return platformdirs.user_data_path("sideman") / "takes" / f"{datetime.now():%Y-%m-%d_%H-%M-%S}.take"


class Scribe:
    """The live loop's end. Nothing here blocks, until `close`."""

    def __init__(self, path: Path, header: str, quiet: bool = False) -> None:
        self._socket, theirs = socket.socketpair()
        self._process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, path, header, quiet))
        self._process.start()
        theirs.close()
        self._socket.recv(1)  # it is ready, and will not compete for a core
        self._socket.setblocking(False)
        self._backlog = bytearray()

    def write(self, lines: str) -> None:
        if len(self._backlog) < BACKLOG:
            self._backlog += lines.encode()

    def flush(self) -> None:
        if self._backlog:
            with contextlib.suppress(OSError):
                del self._backlog[: self._socket.send(self._backlog)]

    def close(self) -> None:
        with self._socket, contextlib.suppress(OSError):
            self._socket.settimeout(5)
            self._socket.sendall(self._backlog)
        self._process.join(5)
        self._process.kill()


class _Recorder:
    """Makes the file at the first note, under a name that is not yet taken."""

    def __init__(self, path: Path, header: str) -> None:
        self.path = path
        self.file: BinaryIO | None = None
        self._waiting = header.encode()

    def write(self, lines: bytes) -> None:
        self._waiting += lines
        if self.file or b'"in"' in lines:
            self.file = self.file or self._create()
            self._waiting = self._waiting[self.file.write(self._waiting) :]

    def _create(self) -> BinaryIO:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        wanted, copy = self.path, 1
        while True:
            with contextlib.suppress(FileExistsError):
                return self.path.open("xb", buffering=0)
            copy += 1
            self.path = wanted.with_stem(f"{wanted.stem}-{copy}")


class _Display:
    """One line that keeps up with the music, or a line for each chord when the output is not a terminal."""

    def __init__(self) -> None:
        self._chord = self._key = self._pulse = self._bar = self._next = ""

    def show(self, line: bytes) -> None:
        match json.loads(line):
            case [_, "chord", _, symbol, key]:
                self._chord, self._key = symbol, key
                if not sys.stdout.isatty():
                    _say(f"{symbol:<9}{key:<10}{self._pulse}".rstrip() if symbol else "(rest)")
            case [_, "beat", place, metre, tempo]:
                self._pulse, self._bar = f"{tempo:3.0f} bpm  {metre}", f"beat {place}"
            case [_, "next", chances]:
                first, *others = chances
                self._next = f"next {first} (or {', '.join(others)})"
            case _:
                return
        if sys.stdout.isatty():
            status = (
                f"{self._chord:<9}{self._key:<10}{self._pulse}  {self._bar}  {self._next}"
                if self._chord
                else "listening"
            )
            _say(f"\r{status:<76}", end="")


def _say(text: str, end: str = "\n") -> None:
    with contextlib.suppress(OSError):  # the terminal may be gone
        print(text, end=end, flush=True)


def _serve(connection: socket.socket, path: Path, header: str, quiet: bool) -> None:
    for number in STOP_SIGNALS:  # it outlives the live loop, to write that loop's last lines
        signal.signal(number, signal.SIG_IGN)
    recorder, display, failed, unfinished = _Recorder(path, header), _Display(), False, b""
    connection.sendall(b"!")
    while chunk := connection.recv(2**16):
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        try:
            recorder.write(b"".join(line + b"\n" for line in lines))
        except OSError as error:
            if not failed:
                _say(f"\nThe take cannot be saved to {recorder.path}: {error.strerror}. The music goes on.")
            failed = True
        for line in () if quiet else lines:
            display.show(line)
    if recorder.file and not quiet:
        _say(f"\nThe take is in {recorder.path}")
