"""Does the page's jobs on the songbook."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.models.base.conflicts import ConflictError, version_of
from sideman.models.base.files import scratch_folder
from sideman.models.base.text_files import one_of, title_of
from sideman.models.corpus.sequenced import SIDECARS
from sideman.models.songs import library, mapped_books, own_songs, repertoire, song_file, titles
from sideman.models.songs.catalogue import Owner, catalogue, exactly
from sideman.models.songs.shelf import MANY, Entry, shelf_of
from sideman.models.store import patterns
from sideman.realtime.settings import READERS
from sideman.realtime.workshop import downloads, importing, uploads
from sideman.realtime.workshop.jobs import Download, Folders

MOST_REMOVED, MOST_PROBLEMS = 20, 100  # So many are listed.
LONGEST_SEARCH = 200  # letters


def search(text: str, count: int, folders: Folders, only_own: bool = False) -> dict[str, object]:
    """Opening the list looks for files that were edited by hand, and typing a letter does not wait for that."""
    songs, remembered = catalogue(folders, math.inf) if text else catalogue(folders), _remembered()
    found = songs.search(text[:LONGEST_SEARCH])
    if only_own:
        found = [entry for entry in found if songs.owner(entry) is not Owner.SHIPPED]
    listed = [described(entry, songs.owner(entry), remembered) for entry in found[: max(count, 0)]]
    return {"songs": listed, "total": len(found), **downloads.offer()}


def described(entry: Entry, owner: Owner, remembered: dict[str, dict[str, str]]) -> dict[str, object]:
    facts = {name: getattr(entry, name) for name in ("title", "key", "metre", "tempo", "is_chart")}
    return facts | {"owner": owner, "settings": remembered.get(entry.title, {})}


def add_files(upload: Path) -> dict[str, object]:
    with scratch_folder() as folder:
        return _add(list(map(str, uploads.unpack(upload, Path(folder)))), folder + os.sep)


def add_link(upload: Path) -> dict[str, object]:
    """The link comes as an upload, since a playlist's may be megabytes long."""
    if not importing.is_link(link := upload.read_text("utf-8", "replace")):
        raise SidemanError("an iReal Pro link starts with irealb:// or irealbook://")
    return _add([link.strip()])


def rename(title: str, to: str, folders: Folders) -> str:
    return own_songs.rename(title, to, folders)


def remove(title: str, folders: Folders) -> str:
    """Returns what `bring_back` knows the song by."""
    return _code(own_songs.remove(title, folders))


def removed() -> list[dict[str, str]]:
    latest = sorted(_removed_files(), key=lambda path: -path.stat().st_ctime)[:MOST_REMOVED]
    return [{"id": _code(path), "title": _title_in(path)} for path in latest]


def bring_back(id: str) -> str:
    for path in _removed_files():
        if _code(path) == id:
            return own_songs.bring_back(path)
    raise ConflictError("that song has been brought back already")


def remember(title: str, settings: dict[str, Any], before: dict[str, Any], folders: Folders) -> None:
    for name, value in settings.items():
        if value and isinstance(value, str) and name in repertoire.SETTINGS:
            one_of(name, patterns.paths(), value) if name == "pattern" else READERS[name](value)
    repertoire.remember(exactly(title, folders)[0].title, settings, before)


def download(title: str, ending: str, folders: Folders, soundfont: Path | None) -> Download:
    from sideman.realtime.workshop.rendering import render_song  # Searching does without the exports.

    song, suffix = own_songs.read(title, folders).song, downloads.suffix(ending)
    return Download(song.title + suffix, render_song(song, suffix, soundfont))


def write_books(path: str, folders: Folders) -> None:
    """Writes the songbooks for the running band. This brings their cache up to date too, for the next start."""
    mapped_books.write(library.books(folders), Path(path))


def _add(sources: Sequence[str], place: str = "") -> dict[str, object]:
    """The `place` where the files were put for the moment is left out of all that is said and kept."""
    songs, refusals = importing.read_sources(sources)
    problems = [problem.replace(place, "") for problem in importing.problems(songs, refusals)]
    kept = own_songs.add([replace(song, name=song.name.removeprefix(place)) for song in songs])
    if len(kept) > MANY:
        shelf_of(library.own_folder())  # Searching then finds them in the cache.
    added, known = ([title for title, is_new in kept if is_new == wanted] for wanted in (True, False))
    return {"added": added, "known": known, "problems": problems[:MOST_PROBLEMS], "problem_count": len(problems)}


def _remembered() -> dict[str, dict[str, str]]:
    with suppress(SidemanError):  # The set lists say what is wrong, and the songs can still be played.
        return repertoire.read().songs
    return {}


def _removed_files() -> list[Path]:
    return [path for path in own_songs.removed_folder().glob("[!.]*") if path.suffix.lower() not in SIDECARS]


def _code(path: Path) -> str:
    return version_of(os.fsencode(path.name))


def _title_in(path: Path) -> str:
    with suppress(OSError, SidemanError):
        return titles.tidied(song_file.read(path).title) or title_of(path)
    return title_of(path)
