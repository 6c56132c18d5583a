"""Lists the tunes in the user's takes, and deletes them in a way that can be undone.

A take replays only as a whole, and may still be growing. So a tune is deleted by listing it as deleted, and its take
is moved aside once it is finished and has no other.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sideman.engine.time.units import SECOND
from sideman.models.base.conflicts import ConflictError, changing, version_of
from sideman.models.base.files import data_folder, write_whole
from sideman.realtime.takes.recorder import DATE, takes_folder
from sideman.realtime.takes.take import SUFFIX
from sideman.realtime.takes.tunes import Tune, first_note, tunes_in

LARGEST = 2**28  # A larger take, in bytes, is not listed.
ABANDONED = 3600  # A take with no last line is finished if it has not grown for so many seconds.


class Played(NamedTuple):
    path: Path
    date: float  # This is in seconds since 1970.
    tune: Tune

    @property
    def name(self) -> str:
        """Returns what the page calls it by, which says nothing of where it is."""
        return f"{_code(self.path.name)}-{self.tune.start}"


def latest() -> Iterator[Played]:
    """Yields the tunes that have not been deleted, the newest first. Each take is read only when it is reached."""
    deleted = set(_deleted())
    dated = []
    for entry in _listing(takes_folder()):
        with contextlib.suppress(OSError):
            dated.append((_named_date(entry.name) or entry.stat().st_mtime, entry.path))
    for _, path in sorted(dated, reverse=True):
        yield from (played for played in reversed(_played_in(Path(path))) if played.name not in deleted)


def deleted() -> Iterator[Played]:
    """Yields the tunes that can be brought back, with the one that was deleted last first."""
    paths = _by_code()
    return filter(None, (_find(name, paths) for name in reversed(_deleted())))


def find(name: str) -> Played:
    if not (found := _find(name, _by_code())):
        raise ConflictError("that tune is no longer among the takes")
    return found


def delete(name: str) -> None:
    with changing():
        path, names = find(name).path, [*(other for other in _deleted() if other != name), name]
        _list_deleted(names)
        if {played.name for played in _played_in(path)} <= set(names) and _is_finished(path):
            _move(path, removed_folder())


def bring_back(name: str) -> None:
    with changing():
        _move(find(name).path, takes_folder())
        _list_deleted([other for other in _deleted() if other != name])


def removed_folder() -> Path:
    return data_folder() / "removed-takes"


def _deleted() -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return (takes_folder() / ".deleted").read_text(errors="replace").split()
    return []


def _list_deleted(names: list[str]) -> None:
    write_whole(takes_folder() / ".deleted", "".join(f"{name}\n" for name in names).encode())


def _move(path: Path, folder: Path) -> None:
    """A take keeps its name, by which its tunes are known, and so stays where it is if that name is taken."""
    folder.mkdir(exist_ok=True)
    if not (folder / path.name).exists():
        path.rename(folder / path.name)


def _is_finished(path: Path) -> bool:
    return path.read_bytes().rstrip().endswith(b'"stop"]') or time.time() - path.stat().st_mtime > ABANDONED


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    with contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name.endswith(SUFFIX) and entry.is_file()]
    return []


def _by_code() -> dict[str, str]:
    return {_code(entry.name): entry.path for entry in _listing(removed_folder()) + _listing(takes_folder())}


def _code(file: str) -> str:
    return version_of(os.fsencode(file))


def _find(name: str, paths: dict[str, str]) -> Played | None:
    path = paths.get(name.partition("-")[0])
    return next((played for played in _played_in(Path(path)) if played.name == name), None) if path else None


def _played_in(path: Path) -> list[Played]:
    with contextlib.suppress(OSError, ValueError):
        facts = path.stat()
        return _read(path, facts.st_size, facts.st_mtime) if facts.st_size <= LARGEST else []
    return []


@lru_cache(maxsize=4096)
def _read(path: Path, _: int, changed: float) -> list[Played]:
    """A take is named at its first note. One that was renamed is dated by its last change."""
    if not (tunes := tunes_in(take := path.read_bytes())):
        return []
    named = _named_date(path.name)
    zero = named - first_note(take) / SECOND if named else changed - tunes[-1].end / SECOND
    return [Played(path, zero + tune.start / SECOND, tune) for tune in tunes]


@lru_cache(maxsize=2**16)
def _named_date(name: str) -> float:
    with contextlib.suppress(OSError, OverflowError, ValueError):
        return datetime.strptime(name[: len(f"{datetime.now():{DATE}}")], DATE).timestamp()
    return 0.0
