"""Searches the titles of every songbook, for a process that does so again and again."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from sideman.models.base.conflicts import ConflictError
from sideman.models.songs import library, titles
from sideman.models.songs.shelf import Entry, Shelf, watched

PATIENCE = 5  # For so many seconds a file that was edited by hand may go unnoticed.


class Owner(StrEnum):
    FOLDER = "folder"
    YOURS = "yours"
    COPY = "copy"  # This is the user's own song, with the title of a shipped one.
    SHIPPED = "shipped"


class Catalogue:
    """Has each title once. Of namesakes it has the one on the earliest shelf."""

    def __init__(self, shelves: Sequence[Shelf]) -> None:
        self._shelves = shelves
        found = {plain: entry for shelf in reversed(shelves) for plain, entry in shelf.by_title.items()}
        self.entries = sorted(found.values(), key=lambda entry: entry.spaced)
        self._spaced = [entry.spaced for entry in self.entries]

    def search(self, text: str) -> list[Entry]:
        """Returns the songs whose titles fit, in order, but with those that start with the text first."""
        start, found = titles.spaced(text), (self.entries[index] for index in titles.matching(text, self._spaced))
        return sorted(found, key=lambda entry: not entry.spaced.startswith(start))

    def find(self, title: str) -> tuple[Entry, Owner] | None:
        return _find(titles.plain(title), self._shelves)

    def owner(self, entry: Entry) -> Owner:
        return _owner(entry, self._shelves)


_catalogue = lru_cache(maxsize=1)(Catalogue)


def catalogue(folders: Sequence[Path] = (), patience: float = PATIENCE) -> Catalogue:
    return _catalogue(_shelves(folders, patience))


def exactly(title: str, folders: Sequence[Path] = ()) -> tuple[Entry, Owner]:
    """Returns the song with that title. The title is never taken for a file's name, nor for a part of another."""
    if not (found := _find(titles.plain(title), _shelves(folders))):
        raise ConflictError(f"there is no song called {title[:80]!r}. It may have been renamed or removed")
    return found


def _shelves(folders: Sequence[Path], patience: float = PATIENCE) -> tuple[Shelf, ...]:
    return tuple(watched(folder, patience) for folder in (*folders, library.own_folder(), library.SHIPPED))


def _find(plain: str, shelves: Sequence[Shelf]) -> tuple[Entry, Owner] | None:
    return next(((entry, _owner(entry, shelves)) for shelf in shelves if (entry := shelf.by_title.get(plain))), None)


def _owner(entry: Entry, shelves: Sequence[Shelf]) -> Owner:
    *_, own, shipped = (shelf.by_title.get(entry.plain) for shelf in shelves)
    if entry is own:
        return Owner.COPY if shipped else Owner.YOURS
    return Owner.SHIPPED if entry is shipped else Owner.FOLDER
