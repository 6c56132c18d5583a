"""Reads songs of every kind for the songbook. This may import music21, so the live process leaves it to another."""

from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.song import Song
from sideman.models.base.parallel import progress
from sideman.models.base.text_files import title_of
from sideman.models.corpus.folder import Corpus, Refusal, read_songs
from sideman.models.songs import song_file
from sideman.models.songs.completion import completed


def read_files(paths: Iterable[Path]) -> Corpus:
    """Returns the files' songs, each with a title, chords and a key, and why the rest cannot be used."""
    files = {str(path): path for path in paths}
    stored = {name: path for name, path in files.items() if path.suffix.lower() == song_file.SUFFIX}
    songs, refusals = _read_written([path for name, path in files.items() if name not in stored])
    for name, path in progress(stored.items(), "reading"):
        try:
            songs.append(replace(song_file.read(path), name=name))
        except (SidemanError, OSError) as error:
            refusals.append(Refusal(name, getattr(error, "strerror", str(error))))
    return complete_all(Corpus(songs, refusals), files)


def _read_written(paths: list[Path]) -> Corpus:
    """Reads other programs' files. If one makes a reader fail outright, the rest are read without it."""
    try:
        return read_songs(paths, needs_chords=False, needs_melody=False)
    except Exception as error:
        if len(paths) < 2:
            return Corpus([], [Refusal(str(path), f"it cannot be read ({error})") for path in paths])
    first, second = _read_written(paths[: len(paths) // 2]), _read_written(paths[len(paths) // 2 :])
    return Corpus(first.songs + second.songs, first.refusals + second.refusals)


def complete_all(corpus: Corpus, files: Container[str] = ()) -> Corpus:
    """Completes each song, or refuses it. One with no title takes the name of whichever file it came from."""
    songs: list[Song] = []
    refusals = list(corpus.refusals)
    for song in progress(corpus.songs, "harmonizing"):
        try:
            songs.append(completed(song, title_of(Path(file_of(song.name, files)))))
        except SidemanError as error:
            refusals.append(Refusal(song.name, str(error)))
    return Corpus(songs, refusals)


def read_one(path: Path, source: str) -> Song:
    """Returns all of the song that was read from that source in a file, with whatever a songbook leaves out."""
    if path.suffix.lower() == song_file.SUFFIX:
        return completed(song_file.read(path), title_of(path))
    for song in _read_written([path]).songs:
        if song.name == source:
            return completed(song, title_of(path))
    raise SidemanError(f"{path.name} no longer holds that song")


def file_of(name: str, files: Container[str]) -> str:
    """Returns the file that a song came from. One from a collection has its own name in brackets after that."""
    while name and name not in files:
        name = name.rpartition(" (")[0]
    return name
