"""Reads and changes the song that is on the stand. The stage holds it as JSON, and gives it to these jobs."""

import contextlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.engine.songs.current import is_version
from sideman.engine.songs.form import nearest_chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import Song, WrittenChord
from sideman.models.base.conflicts import ConflictError, version_of
from sideman.models.corpus.chord_words import LONGEST
from sideman.models.corpus.symbols import Tones, parse_symbol, transposed
from sideman.models.songs import library, own_songs, repertoire, song_file
from sideman.models.songs.catalogue import Owner, exactly
from sideman.models.songs.likely_chords import likely_chords
from sideman.models.songs.own_songs import Stored
from sideman.models.songs.reading import read_one
from sideman.models.songs.shelf import watched
from sideman.realtime.workshop.chart_picture import picture
from sideman.realtime.workshop.jobs import Folders

Fields = dict[str, Any]
UNKEPT = "corrected while playing"  # the name of a song whose corrections the songbook cannot keep


def fetch(title: str, folders: Folders) -> Fields:
    """Returns a song of the songbook, and the settings that it remembers."""
    song = own_songs.read(title, folders).song
    return {"song": _for_band(song), "remembered": _remembered(song.title)}


def set_list(name: str) -> list[str]:
    if name not in (sets := repertoire.set_lists()):
        raise SidemanError(f"there is no set list called {name[:80]!r}. It may have been renamed or removed")
    return sets[name]


def describe(song: Fields, folders: Folders) -> Fields:
    """Returns the chart of the band's song. If the songbook now has other chords for it, it returns that version."""
    playing = song_file.from_json(song)
    stored = _stored(playing, folders)
    latest = stored.song if stored else playing
    chart = picture(latest) | {"version": _version(latest), "owner": stored and stored.owner}
    chart["is_learned"] = playing.is_learned
    chart["remembered"] = {} if playing.is_learned else _remembered(playing.title)
    return {"chart": chart, "newer": None if chart["version"] == _version(playing) else _for_band(latest)}


def suggest(song: Fields, start: float, end: float, up: int) -> list[str]:
    """Returns symbols as they are shown, so many semitones `up`."""
    playing = song_file.from_json(song)
    key = (playing.key or Key(0)).transposed(up)
    return [chord.transposed(up).symbol(key) for chord in likely_chords(playing, *_span(playing, [start, end]))]


def label(symbol: str, up: int) -> str:
    """Returns the label of what the band plays for a symbol, so many semitones up."""
    return nearest_chord(*_chord(symbol, up)).label()


def correct(song: Fields, version: str, spans: list[list[float]], symbol: str, up: int, folders: Folders) -> Fields:
    """Gives some stretches of beats the chord that is shown so many semitones `up`. Returns as `put` does."""
    before, stored = _present(song, version, folders)
    after, chord = before, _chord(symbol, -up)
    for span in spans:
        after = _with_chord(after, *_span(before, span), chord)
    return _replace(before, after, stored, folders)


def restore(song: Fields, version: str, folders: Folders) -> Fields:
    """Goes back from the user's own copy to the shipped song. Returns as `put` does."""
    before, stored = _present(song, version, folders)
    if not stored or stored.owner is not Owner.COPY:
        raise SidemanError(f'"{before.title}" is not your copy of a song that comes with Sideman')
    entry = watched(library.SHIPPED).by_title[exactly(before.title, folders)[0].plain]
    return _replace(before, replace(read_one(Path(entry.file), entry.source), title=entry.title), stored, folders)


def put(song: Fields, version: str, other: Fields, folders: Folders) -> Fields:
    """Puts another version in a song's place. Returns that, its version, and the song as it was before."""
    before, stored = _present(song, version, folders)
    return _replace(before, song_file.from_json(other), stored, folders)


def _remembered(title: str) -> dict[str, str]:
    """A song can be played even if its settings cannot be read."""
    with contextlib.suppress(SidemanError):
        return repertoire.remembered(title)
    return {}


def _stored(song: Song, folders: Folders) -> Stored | None:
    """Finds the band's song in the songbook. A namesake that was read from some other file is not it."""
    with contextlib.suppress(ConflictError):
        if song.name in (song.title, exactly(song.title, folders)[0].source):
            stored = own_songs.read(song.title, folders)
            return stored if is_version(stored.song, song) else None
    return None


def _present(song: Fields, version: str, folders: Folders) -> tuple[Song, Stored | None]:
    """Returns the song as it now is, which must be as the page has shown it."""
    stored = _stored(playing := song_file.from_json(song), folders)
    if version != _version(latest := stored.song if stored else playing):
        raise ConflictError(f'"{playing.title}" has been changed since. Look at it, and try again')
    return latest, stored


def _replace(before: Song, after: Song, stored: Stored | None, folders: Folders) -> Fields:
    if stored and stored.owner is not Owner.FOLDER:
        own_songs.save(after, stored.version, folders)
        song = _for_band(after)
    else:
        song = song_file.to_json(after if before.is_learned else replace(after, name=UNKEPT))
    return {"song": song, "version": _version(after), "before": song_file.to_json(before)}


def _for_band(song: Song) -> Fields:
    """A song of the songbook goes by its title, as one that the band has recognised does."""
    return song_file.to_json(replace(song, name=song.title))


def _version(song: Song) -> str:
    """Returns a digest of the chords, which are all that a chart changes. A songbook holds their times roughly."""
    rounded = [(f"{c.start:.2f} {c.end:.2f}", c.root, sorted(c.tones), c.bass) for c in song.chords]
    return version_of(json.dumps(rounded, default=int).encode())


def _chord(symbol: str, up: int) -> Tones:
    if len(symbol) > LONGEST or not (chord := transposed(parse_symbol(symbol.strip()), up)):
        raise SidemanError(f"{symbol[:LONGEST]!r} is not a chord; write one like Bb, F#m7b5 or C/E")
    return chord


def _span(song: Song, span: list[float]) -> tuple[float, float]:
    """The first and the last bar may reach past the song."""
    if len(span) != 2 or not (start := max(span[0], 0.0)) < (end := min(span[1], len(song.places))):
        raise SidemanError("the song has no such beats")
    return start, end


def _with_chord(song: Song, start: float, end: float, chord: Tones) -> Song:
    earlier = (old._replace(end=min(old.end, start)) for old in song.chords if old.start < start - 0.01)
    later = (old._replace(start=max(old.start, end)) for old in song.chords if old.end > end + 0.01)
    return replace(song, chords=(*earlier, WrittenChord(start, end, *chord), *later))
