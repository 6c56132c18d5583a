"""Knows the songs in a folder, and keeps them in the cache as arrays. Only files that have changed are read again."""

import contextlib
import hashlib
import io
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import platformdirs

from sideman.engine.base.errors import SidemanError
from sideman.engine.songs.songbook import Songbook
from sideman.engine.theory.song import Song
from sideman.models.base.files import write_whole
from sideman.models.songs import titles
from sideman.models.songs.splicing import spliced

Result = TypeVar("Result")
Stamps = dict[str, str]  # Files that differ only in their endings belong together, and share a stem and a stamp.
_READING_CODE = "models/songs/*.py", "models/corpus/*.py", "engine/songs/song*.py", "engine/theory/*.py"
MANY = 50  # When more files than this have changed, another process may have put them in the cache already.
TICK = 0.02  # Two changes that are fewer seconds apart may leave a folder with the same time.


class Entry(NamedTuple):
    title: str
    spaced: str  # These two are the title's plainer forms.
    plain: str
    written: str  # This is the title without any number that tells it from a namesake.
    source: str
    file: str
    key: str
    metre: str
    tempo: int
    is_chart: bool
    book: Songbook
    number: int

    def titled(self, title: str) -> "Entry":
        return self._replace(title=title, spaced=titles.spaced(title), plain=titles.plain(title))

    def song(self) -> Song:
        return self.book.song(self.number)


@dataclass(frozen=True, eq=False)
class Shelf:
    """Holds all that was found in a folder. No two of its songs are namesakes."""

    entries: list[Entry] = field(default_factory=list)
    refusals: list[tuple[str, str]] = field(default_factory=list)  # Each has a file, and why it cannot be used.
    stamps: Stamps = field(default_factory=dict)

    @cached_property
    def book(self) -> Songbook:
        names = [entry.title for entry in self.entries]
        if self.entries and (first := self.entries[0].book).titles.tolist() == names and self._is_from(first):
            return first
        return spliced([entry[-2:] for entry in self.entries], names)

    @cached_property
    def by_title(self) -> dict[str, Entry]:
        """Returns the entries by their plain titles."""
        return {entry.plain: entry for entry in self.entries}

    def _is_from(self, book: Songbook) -> bool:
        return all(entry.book is book and entry.number == number for number, entry in enumerate(self.entries))


EMPTY = Shelf()
_WATCHED: dict[Path, tuple[Shelf, float, float]] = {}  # Each has the folder's time, and when it was looked through.


def shelf_of(folder: Path) -> Shelf:
    """Returns a folder's songs. A cache that is damaged or cannot be written only makes this slower."""
    return _through_cache(folder := folder.resolve(), _stamps(folder))


def _through_cache(folder: Path, stamps: Stamps) -> Shelf:
    if not stamps:
        return EMPTY
    path = platformdirs.user_cache_path("sideman") / "songbooks" / f"{_digest(folder)}.npz"
    if (shelf := _cached(path)).stamps != stamps:
        shelf = _updated(shelf, stamps, partial(elsewhere, _read, place=folder))
        texts = json.dumps([[entry[:-2] for entry in shelf.entries], shelf.refusals, stamps]).encode()
        np.savez(content := io.BytesIO(), code=_code_digest(), texts=np.frombuffer(texts, "u1"), **shelf.book._asdict())
        with contextlib.suppress(OSError):
            write_whole(path, content.getvalue())
    return shelf


def watched(folder: Path, patience: float = 0) -> Shelf:
    """Returns a folder's songs to a process that asks often, and may read files itself.

    A change that leaves the folder's own time alone, such as an edit in place, may go unnoticed for `patience` seconds.
    """
    folder = folder.resolve()
    now, changed = time.time(), folder.stat().st_mtime if folder.exists() else 0.0
    shelf, was_changed, looked = _WATCHED.get(folder, (EMPTY, 0.0, 0.0))
    if changed != was_changed or not changed + TICK < looked <= now < looked + patience:
        if (stamps := _stamps(folder)) != shelf.stamps:
            is_few = shelf.stamps and len(stamps.items() - shelf.stamps.items()) <= MANY
            shelf = _updated(shelf, stamps, _read) if is_few else _through_cache(folder, stamps)
        _WATCHED[folder] = shelf, changed, now
    return shelf


def elsewhere(read: Callable[..., Result], what: object, place: Path) -> Result:
    """Reads in another process, so that this one imports nothing heavy."""
    try:
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(read, what).result()
    except BrokenExecutor:
        raise SidemanError(f"the process that was reading {place} was stopped") from None


def _cached(path: Path) -> Shelf:
    with contextlib.suppress(Exception), np.load(path, allow_pickle=False) as arrays:  # Its checksums find damage.
        if arrays["code"] == _code_digest():
            book = Songbook(*(arrays[name] for name in Songbook._fields))
            rows, refusals, stamps = json.loads(arrays["texts"].tobytes())
            return Shelf([Entry._make([*row, book, number]) for number, row in enumerate(rows)], refusals, stamps)
    return EMPTY


def _updated(old: Shelf, stamps: Stamps, read: Callable[[list[str]], Shelf]) -> Shelf:
    stale = {stem for stem, _ in stamps.items() ^ old.stamps.items()}
    gone, files = ({file for stem in stale for file in _files(stem, known)} for known in (old.stamps, stamps))
    new = read(sorted(files)) if files else EMPTY
    found = [entry for entry in old.entries if entry.file not in gone] + new.entries
    found.sort(key=lambda entry: (entry.file.count(os.sep), entry.file))
    entries, taken = [], set[str]()
    for entry in found:
        if entry.plain in taken or entry.title != entry.written:
            entry = entry.titled(titles.distinct(entry.written, taken))
        entries.append(entry)
        taken.add(entry.plain)
    refusals = [(file, why) for file, why in old.refusals if file not in gone] + new.refusals
    return Shelf(entries, sorted(refusals), stamps)


def _read(files: Sequence[str]) -> Shelf:
    from sideman.models.corpus.sequenced import SIDECARS
    from sideman.models.songs.reading import file_of, read_files

    songs, refusals = read_files(path for path in map(Path, files) if path.suffix.lower() not in SIDECARS)
    book, known, entries = Songbook.of(songs), set(files), []
    for number, song in enumerate(songs):
        metre = max(sorted(set(song.metres)), key=song.metres.count)
        facts = str(song.key), str(metre), round(song.tempo), song.is_chart
        entry = Entry("", "", "", song.title, song.name, file_of(song.name, known), *facts, book, number)
        entries.append(entry.titled(song.title))
    return Shelf(entries, [(file_of(name, known), f"{name}: {reason}") for name, reason in refusals])


def _stamps(place: Path) -> Stamps:
    """Returns the endings, sizes and times of every file at any depth that is not hidden."""
    stamps = defaultdict[str, str](str)
    for path, facts in sorted(_scan(os.fspath(place))):
        dot = path.rfind(".") if "." in path[path.rfind(os.sep) :] else len(path)
        stamps[path[:dot]] += f"{path[dot:]}\0{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}/"
    return dict(stamps)


def _files(stem: str, stamps: Stamps) -> list[str]:
    return [stem + stamp.partition("\0")[0] for stamp in stamps.get(stem, "").split("/")[:-1]]


def _scan(place: str) -> Iterator[tuple[str, os.stat_result]]:
    try:
        with os.scandir(place) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".") and entry.name != "__MACOSX"]
    except NotADirectoryError:
        yield place, Path(place).stat()
    except FileNotFoundError:
        return
    else:
        for entry in entries:
            try:
                if entry.is_file():
                    yield entry.path, entry.stat()
                elif entry.is_dir(follow_symlinks=False):
                    yield from _scan(entry.path)
            except OSError:
                continue


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[2]
    files = sorted(path for pattern in _READING_CODE for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
