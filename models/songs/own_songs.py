"""Changes the user's own songbook. Each change is made under a lock, and none destroys what was there before."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.engine.songs.current import is_version
from sideman.engine.songs.songbook import Songbook
from sideman.engine.theory.song import Song
from sideman.models.base.conflicts import ConflictError, changing, version_of
from sideman.models.base.files import data_folder, move_aside, unused, write_whole
from sideman.models.corpus.sequenced import SIDECARS, sidecar
from sideman.models.songs import library, repertoire, song_file, titles
from sideman.models.songs.catalogue import PATIENCE, Owner, exactly
from sideman.models.songs.completion import completed
from sideman.models.songs.reading import read_one
from sideman.models.songs.shelf import Entry, watched

LONGEST_NAME = 50  # A file's name has at most this many letters of its song's title.
MOST_EARLIER = 500  # So many of the songs' earlier versions are kept, for a user who looks for one.


class Stored(NamedTuple):
    song: Song
    version: str
    owner: Owner


def read(title: str, folders: Sequence[Path] = ()) -> Stored:
    """Returns all of the song with just that title, and the version that a change to it must be saved against."""
    entry, owner = exactly(title, folders)
    song = _whole(entry)
    return Stored(song, _version(song), owner)


def add(songs: Sequence[Song]) -> list[tuple[str, bool]]:
    """Stores each song unless it is there already. Returns its title in the songbook, and whether it is new."""
    with changing():
        shelf, families, added = watched(library.own_folder()), {_family(song.title) for song in songs}, []
        taken = set(shelf.by_title)
        kin = (e for e in shelf.entries if (_family(e.title) if e.title.endswith(")") else e.plain) in families)
        known = {_identity(entry.song()): entry.title for entry in kin}
        for song in songs:
            if is_new := (identity := _identity(song)) not in known:
                title = known[identity] = titles.distinct(song.title, taken)
                taken.add(titles.plain(title))
                _write_new(replace(song, title=title, name="" if song.is_learned else song.name), identity)
            added.append((known[identity], is_new))
        return added


def save(song: Song, version: str, folders: Sequence[Path] = ()) -> str:
    """Replaces the song with that title, unless it has changed since that version. Returns the new version.

    A shipped song gets the user's own copy, which goes again if it becomes the same as the shipped one. Another tune
    that only has its title is moved aside then, as a removed song is.
    """
    with changing():
        entry, owner = _changeable(song.title, folders)
        if _version(before := _whole(entry)) != version:
            raise ConflictError(f'"{entry.title}" has just been changed elsewhere. Look at it, and try again')
        _keep_earlier(before, version)
        song = completed(song, "")
        shipped = watched(library.SHIPPED).by_title.get(entry.plain)
        if owner is Owner.SHIPPED:
            if _version(song) != version:
                _write_new(song, _identity(song))
        elif shipped and entry.file.endswith(song_file.SUFFIX) and _version(song) == _version(_whole(shipped)):
            if is_version(before, song):
                Path(entry.file).unlink()
            else:
                _move(Path(entry.file), removed_folder())
        else:
            _write_over(entry, song)
        return _version(song)


def rename(title: str, wanted: str, folders: Sequence[Path] = ()) -> str:
    """Returns the new title. The song keeps its settings, and its places in set lists."""
    if not (new := titles.tidied(wanted)):
        raise SidemanError("give the song a title")
    with changing():
        entry, owner = _changeable(title, folders)
        if owner is Owner.SHIPPED:
            raise SidemanError(f'"{title}" comes with Sideman, and only songs that you added can be renamed')
        for folder in *folders, library.own_folder():
            if (other := watched(folder, PATIENCE).by_title.get(titles.plain(new))) and other is not entry:
                raise SidemanError(f'there is already a song called "{other.title}"')
        with repertoire.renaming(entry.title, new):
            _write_over(entry, replace(_whole(entry), title=new))
    return new


def remove(title: str, folders: Sequence[Path] = ()) -> Path:
    """Moves a song's file aside, and returns where it now is. Removing a copy of a shipped song restores that."""
    with changing():
        entry, owner = _changeable(title, folders)
        if owner is Owner.SHIPPED:
            raise SidemanError(f'"{title}" comes with Sideman, and only songs that you added can be removed')
        return _move(Path(entry.file), removed_folder())


def bring_back(path: Path) -> str:
    """Returns a removed song to the songbook, with a number if its title has been taken. Returns its title."""
    with changing():
        song = read_one(path, str(path))
        title = titles.distinct(song.title, watched(library.own_folder()).by_title)
        if title != song.title and path.suffix == song_file.SUFFIX:
            write_whole(path, song_file.pack(replace(song, title=title)))
        _move(path, library.own_folder())
        return title


def removed_folder() -> Path:
    return data_folder() / "removed-songs"


def _earlier_folder() -> Path:
    return data_folder() / "earlier-songs"


def _changeable(title: str, folders: Sequence[Path]) -> tuple[Entry, Owner]:
    entry, owner = exactly(title, folders)
    if owner is Owner.FOLDER:
        raise SidemanError(f'"{title}" is in a folder that was given with --songbook, so change its file there')
    if owner is not Owner.SHIPPED and entry.source != entry.file:
        raise SidemanError(f'"{title}" is one of several songs in a file, so change that yourself: {entry.source}')
    return entry, owner


def _whole(entry: Entry) -> Song:
    return replace(read_one(Path(entry.file), entry.source), title=entry.title)


def _version(song: Song) -> str:
    return version_of(song_file.pack(replace(song, name="")))


def _write_new(song: Song, identity: str) -> None:
    name = "-".join(filter(str.isalnum, titles.words_of(song.title)))[:LONGEST_NAME] or "song"
    write_whole(unused(library.own_folder() / f"{name}-{identity[:6]}{song_file.SUFFIX}"), song_file.pack(song))


def _write_over(entry: Entry, song: Song) -> None:
    """Another program's file is never written to, but is moved aside."""
    if entry.file.endswith(song_file.SUFFIX):
        write_whole(Path(entry.file), song_file.pack(song))
    else:
        _write_new(song, _identity(song))
        _move(Path(entry.file), removed_folder())


def _move(path: Path, folder: Path) -> Path:
    sidecars = [sidecar(path, suffix) for suffix in SIDECARS if path.suffix != song_file.SUFFIX]
    return move_aside(path, folder, filter(None, sidecars))


def _keep_earlier(song: Song, version: str) -> None:
    write_whole(_earlier_folder() / f"{version}{song_file.SUFFIX}", song_file.pack(song))
    for path in sorted(_earlier_folder().iterdir(), key=lambda path: -path.stat().st_mtime)[MOST_EARLIER:]:
        path.unlink()


def _family(title: str) -> str:
    """Returns what the versions of a song have in common, however they were numbered."""
    return titles.plain(titles.unnumbered(title))


def _identity(song: Song) -> str:
    """Returns a digest of all that a songbook keeps of a song, but for any number after its title."""
    book = Songbook.of([song])
    music = b"".join(array.tobytes() for array in (book.keys, book.notes, book.chords, book.beats))
    return hashlib.sha256(_family(song.title).encode() + music).hexdigest()
