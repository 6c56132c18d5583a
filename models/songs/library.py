"""Gathers the songbooks, and finds a song by its title or its file."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.engine.songs.songbook import Songbook
from sideman.engine.theory.song import Song
from sideman.models.base.files import data_folder
from sideman.models.base.text_files import file_path
from sideman.models.songs import song_file, titles
from sideman.models.songs.shelf import Entry, Shelf, elsewhere, shelf_of

SHIPPED = Path(__file__).parents[1] / "store" / "shipped" / "songs"
SUFFIXES = ".song", ".chart", ".abc", ".mid", ".midi", ".kar", ".musicxml", ".mxl", ".xml", ".html", ".htm", ".txt"


def own_folder() -> Path:
    return data_folder() / "songs"


def books(folders: Sequence[Path] = ()) -> list[Songbook]:
    """Returns a songbook for each folder, then the user's own, then the shipped one. Any of them may be empty."""
    return [shelf.book for shelf in shelves(folders)]


def shelves(folders: Sequence[Path] = ()) -> list[Shelf]:
    """Returns the songbooks with their sources. Each file that cannot be used is named on stderr."""
    for folder in folders:
        if not folder.exists():
            raise SidemanError(f"there is no folder called {folder}")
    found = []
    for folder in (*folders, own_folder(), SHIPPED):
        try:
            found.append(shelf_of(folder))
        except (SidemanError, OSError) as error:
            found.append(Shelf(refusals=[("", f"{folder}: {getattr(error, 'strerror', error)}")]))
        for _, refusal in found[-1].refusals:
            _say_once(refusal)
    return found


@cache
def _say_once(refusal: str) -> None:
    print(f"sideman: left out {refusal}", file=sys.stderr)


def locate(text: str, folders: Sequence[Path] = (), allows_typos: bool = True) -> Entry:
    """Returns the song with a title as people type it. An earlier shelf outranks a later one."""
    found = shelves(folders)
    if exact := [entry for shelf in found if (entry := shelf.by_title.get(titles.plain(text)))]:
        return exact[0]
    entries = [entry for shelf in found for entry in shelf.entries]
    return entries[titles.choose(text, [entry.title for entry in entries], allows_typos)]


def find(text: str, folders: Sequence[Path] = ()) -> Song:
    """Returns the song in a file, or else the one with a title as people type it."""
    if Path(text).suffix.lower() == ".take":
        raise SidemanError(f"a take is not yet a song; `sideman songs add {text}` makes one of it")
    if os.path.isfile(path := file_path(text)):  # noqa: PTH113 (pathlib's fails on a long title)
        return elsewhere(_only_song, path, path)
    if path.suffix.lower() in SUFFIXES:
        raise SidemanError(f"there is no file called {text}")
    entry = locate(text, folders)
    song = replace(entry.song(), name=entry.source, title=entry.title)
    if song.name.endswith(song_file.SUFFIX):  # Its file has the sections' names, which a songbook leaves out.
        return replace(song, sections=song_file.read(Path(song.name)).sections)
    return song


def _only_song(path: Path) -> Song:
    from sideman.models.songs.reading import read_files

    songs, refusals = read_files([path])
    if (count := len(songs) + len(refusals)) > 1:
        raise SidemanError(f"{path} holds {count} songs; give it as --songbook, and name one by its title")
    if not songs:
        raise SidemanError(": ".join(refusals[0]) if refusals else f"{path} holds no song")
    return songs[0]
