"""The companion that writes the take and the settings to disk, and shows the music on the terminal.

Besides a take's lines it is sent ["take", header], which starts another; ["say", text]; and ["keep", name, value].
"""

import contextlib
import json
import re
import socket
import sys
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import platformdirs

from sideman.engine.errors import SidemanError
from sideman.realtime.settings_file import keep, settings_path

BACKLOG = 32 * 2**20  # bytes kept for a scribe that has stalled: some hours of playing
_NOTE_ON = re.compile(rb'"in", \[(14[4-9]|15\d), \d+, [1-9]')


class _Recorder:
    """Makes the file at the first note, under a name that is not yet taken."""

    def __init__(self, path: Path | None, header: str) -> None:
        self._path, self._waiting = path, bytearray(header.encode())
        self._file: BinaryIO | None = None
        self._has_notes = self._failed = False

    def add(self, line: bytes) -> None:
        self._waiting += line + b"\n"
        self._has_notes = self._has_notes or bool(_NOTE_ON.search(line))

    def save(self) -> None:
        try:
            if self._has_notes:
                self._file = self._file or self._create()
                del self._waiting[: self._file.write(self._waiting)]
        except OSError as error:
            if not self._failed:
                say(f"The take cannot be saved to {self._path}: {error.strerror}. The music goes on.")
            self._failed = True

    def close(self, quiet: bool) -> None:
        self.save()
        if self._file:
            self._file.close()
            if not quiet:
                say(f"{'Part of the' if self._waiting else 'The'} take is in {self._path}")

    def _create(self) -> BinaryIO:
        usual = platformdirs.user_data_path("sideman") / "takes" / f"{datetime.now():%Y-%m-%d_%H-%M-%S}.take"
        self._path = wanted = self._path or usual
        wanted.parent.mkdir(parents=True, exist_ok=True)
        copy = 1
        while True:
            with contextlib.suppress(FileExistsError):
                return self._path.open("xb", buffering=0)
            copy += 1
            self._path = wanted.with_stem(f"{wanted.stem}-{copy}")


class _Display:
    """One line that keeps up with the music, or a line for each chord when the output is not a terminal."""

    def __init__(self) -> None:
        self._chord = self._key = self._pulse = self._bar = self._next = ""

    def show(self, line: bytes) -> None:
        match json.loads(line):
            case [_, "chord", _, symbol, key]:
                self._chord, self._key = symbol, key
                if not _on_terminal():
                    say(f"{symbol:<9}{key:<10}{self._pulse}".rstrip() if symbol else "(rest)")
            case [_, "beat", place, metre, tempo]:
                self._pulse, self._bar = f"{tempo:3.0f} bpm  {metre}", f"beat {place}"
            case [_, "next", chances, _]:
                first, *others = chances or [""]
                self._next = first and f"next {first}" + f" (or {', '.join(others)})" * bool(others)
            case _:
                return
        if _on_terminal():
            status = f"{self._chord:<9}{self._key:<10}{self._pulse}  {self._bar}  {self._next}"
            say(status if self._chord else "listening", end="")


def _on_terminal() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def say(text: str, end: str = "\n") -> None:
    with contextlib.suppress(OSError, UnicodeError):  # the terminal may be gone
        print(f"\r{text:<76}" if _on_terminal() else text, end=end, flush=True)


def serve(connection: socket.socket, path: Path | None, quiet: bool) -> None:
    recorder, display, unfinished = _Recorder(path, ""), _Display(), b""
    connection.sendall(b"ready\n")
    while chunk := connection.recv(2**16):
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            if not line.startswith(b'["'):
                recorder.add(line)
                if not quiet and b'"in"' not in line and b'"out"' not in line:
                    display.show(line)
                continue
            match json.loads(line):
                case ["take", header]:
                    recorder.close(quiet)
                    recorder = _Recorder(path, header)
                case ["say", text] if not quiet:
                    say(text)
                case ["keep", name, value]:
                    _keep(name, value)
        recorder.save()
    recorder.close(quiet)


def _keep(name: str, value: str) -> None:
    try:
        keep(settings_path(), name, value)
    except (OSError, SidemanError) as error:
        say(f"The settings cannot be saved to {settings_path()}: {getattr(error, 'strerror', error)}")
