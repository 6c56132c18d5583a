"""Writes a take to disk as it goes."""

import contextlib
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from sideman.models.base.files import data_folder
from sideman.realtime.system.terminal import say

DATE = "%Y-%m-%d_%H-%M-%S"  # A take is named for the time of its first note.
_NOTE_ON = re.compile(rb'"in", \[(14[4-9]|15\d), \d+, [1-9]')


def takes_folder() -> Path:
    return data_folder() / "takes"


class Recorder:
    """Makes the file at the first note, under a name that is not yet taken."""

    def __init__(self, path: Path | None, header: str, warn: Callable[[str], None]) -> None:
        self._warn = warn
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
                self._warn(f"The take cannot be saved to {self._path}: {error.strerror}. The music goes on.")
            self._failed = True

    def close(self, quiet: bool) -> None:
        self.save()
        if self._file:
            self._file.close()
            if not quiet:
                say(f"{'Part of the' if self._waiting else 'The'} take is in {self._path}")

    def _create(self) -> BinaryIO:
        usual = takes_folder() / f"{datetime.now():{DATE}}.take"
        self._path = wanted = self._path or usual
        wanted.parent.mkdir(parents=True, exist_ok=True)
        copy = 1
        while True:
            with contextlib.suppress(FileExistsError):
                return self._path.open("xb", buffering=0)
            copy += 1
            self._path = wanted.with_stem(f"{wanted.stem}-{copy}")
