"""Writes and reads takes: a line of JSON with the settings, then one for each event and action as it happened."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import (
    Action,
    Beat,
    Event,
    Following,
    Groove,
    Harmony,
    Heard,
    Midi,
    Order,
    Outlook,
    Place,
    Sync,
    Tap,
    is_whole,
)
from sideman.engine.midi.sounding import Sounding
from sideman.engine.songs.recogniser import Recalled
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song
from sideman.engine.time.timeline import FASTEST, SLOWEST, Timeline
from sideman.engine.time.units import MINUTE
from sideman.models.songs import song_file

FORMAT = 1
SUFFIX = ".take"
LONGEST_TAKE, LARGEST = 48 * 60 * MINUTE, 2**30


class _NewerError(SidemanError):
    pass


class Take(NamedTuple):
    settings: dict[str, str]
    models: dict[str, str]  # their digests
    events: list[Event]
    actions: list[Action]  # the band's MIDI, beats, chords and songs, and the taps
    end: int
    songs: Recalled  # that it followed

    @property
    def sent(self) -> list[Midi]:
        return [action for action in self.actions if isinstance(action, Midi)]


def header(settings: dict[str, str], models: dict[str, str]) -> str:
    return json.dumps({"sideman_take": FORMAT, "settings": settings, "models": models}) + "\n"


def event_line(event: Event) -> str:
    if isinstance(event, Midi):
        return f'[{event.time}, "in", {list(event.data)}]\n'
    if isinstance(event, Heard):
        return f'[{event.time}, "in", {list(event.data)}, {event.began}]\n'
    if isinstance(event, Order):
        return json.dumps([event.time, "order", event.name, event.value]) + "\n"
    if event.timeline is None:
        return f'[{event.time}, "sync"]\n'
    origin, period, metre, *_ = event.timeline
    return f'[{event.time}, "sync", {origin!r}, {period!r}, "{metre}"]\n'


def action_lines(actions: Iterable[Action], up: int = 0) -> str:
    """Symbols are as they are shown, so many semitones `up`. Labels are as they sound."""
    lines = []
    for action in actions:
        match action:
            case Midi(time, data):
                lines.append(f'[{time}, "out", {list(data)}]\n')
            case Beat(time, place, metre, tempo):
                lines.append(f'[{time}, "beat", {place}, "{metre}", {tempo:.1f}]\n')
            case Harmony(time, chord, key):
                label, symbol = (chord.label(key), _shown(chord, key, up)) if chord else ("N", "")
                keys = [str(key), *[str(key.transposed(up))] * bool(up)] if key else [""]
                lines.append(json.dumps([time, "chord", label, symbol, *keys]) + "\n")
            case Place(time, beat, shift, number):
                lines.append(f'[{time}, "place", {beat}, {shift}, {number}]\n')
            case Groove(time, style, pattern):
                lines.append(json.dumps([time, "groove", style, pattern]) + "\n")
            case Tap(time, number, timeline):
                count = [str(timeline.metre), round(timeline.tempo, 1)] if timeline else []
                lines.append(json.dumps([time, "tap", number, *count]) + "\n")
            case Following(time, song):
                lines.append(
                    json.dumps([time, "song", *([song.title, song_file.to_json(song)] if song else [])]) + "\n"
                )
            case Outlook(time, chords, key):
                chances = {_shown(chord, key, up): round(chance, 2) for chord, chance in chords}
                lines.append(json.dumps([time, "next", chances, [chord.label(key) for chord, _ in chords]]) + "\n")
    return "".join(lines)


def _shown(chord: Chord, key: Key | None, up: int) -> str:
    return chord.transposed(up).symbol(key and key.transposed(up)) if up else chord.symbol(key)


def stop_line(time: int) -> str:
    return f'[{time}, "stop"]\n'


def read_take(path: Path) -> Take:
    """Reads a take. One that was cut off is read up to its last whole entry."""
    events: list[Event] = []
    actions: list[Action] = []
    number, end, songs = 1, 0, Recalled()
    alike: dict[str, Song] = {}  # A song that is taken up twice must be the same song, as it was live.
    if path.stat().st_size > LARGEST:
        raise SidemanError("it is larger than the limit of 1 GB")
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        try:
            head = json.loads(next(lines, ""))
            if head["sideman_take"] > FORMAT:
                raise _NewerError(f"it was made by a newer Sideman (take format {head['sideman_take']}); upgrade")
            settings, models = ({name: str(value) for name, value in head[part].items()} for part in _HEAD)
            for number, line in enumerate(lines, 2):  # noqa: B007 (the number goes into the error)
                if not line.strip() or not (line.endswith("\n") or line.rstrip().endswith(('"]', "]]"))):
                    continue
                row = json.loads(line)
                if not isinstance(time := row[0], int) or time < end:
                    raise ValueError
                end = time
                if event := read_event(row):
                    events.append(event)
                elif action := read_action(row):
                    actions.append(action)
                    if type(action) is Following and action.song:
                        songs[time] = alike.setdefault(repr(row[2:]), action.song)
        except _NewerError:
            raise
        except (AttributeError, IndexError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise SidemanError(f"it is not a Sideman take, or is damaged at line {number}") from error
    if not any(isinstance(event, Heard) or (isinstance(event, Midi) and event.is_note_on) for event in events):
        raise SidemanError("it has no notes")
    if end > LONGEST_TAKE:
        raise SidemanError("it is longer than the limit of 48 hours")
    return Take(settings, models, events, actions + _unfinished(actions, end), end, songs)


def read_event(row: list[Any]) -> Event | None:
    time, kind, *rest = row
    return _EVENTS[kind](time, *rest) if kind in _EVENTS else None


def read_action(row: list[Any]) -> Action | None:
    """Returns None for an action that is only for show."""
    time, kind, *rest = row
    return _ACTIONS[kind](time, *rest) if kind in _ACTIONS else None


def _unfinished(actions: list[Action], end: int) -> list[Action]:
    """Returns the actions that end the band's part in a take that was cut off."""
    sounding, chord = Sounding(), None
    for action in actions:
        if isinstance(action, Midi):
            sounding.note(action.data)
        elif isinstance(action, Harmony):
            chord = action.chord
    return [*(Midi(end, data) for data in sounding.releases()), *[Harmony(end, None, None)] * bool(chord)]


def _sync(time: int, *timeline: Any) -> Sync:
    if not timeline:
        return Sync(time, None)
    origin, period, metre = timeline
    if not (period > 0 and SLOWEST / 10 <= MINUTE / period <= FASTEST * 2 and abs(origin) < 2**53):
        raise ValueError
    return Sync(time, Timeline(float(origin), float(period), Metre.parse(metre)))


def _midi(time: int, data: list[int]) -> Midi:
    if not is_whole(bytes(data)):
        raise ValueError
    return Midi(time, tuple(data))


def _input(time: int, data: list[int], began: int | None = None) -> Midi | Heard:
    message = _midi(time, data)
    if began is None:
        return message
    if not (message.is_note_on and isinstance(began, int) and time - MINUTE <= began <= time):
        raise ValueError
    return Heard(*message, began)


def _beat(time: int, place: int, metre: str, tempo: float) -> Beat:
    if not (1 <= place <= 99 and SLOWEST / 10 <= tempo <= FASTEST * 10):
        raise ValueError
    return Beat(time, int(place), Metre.parse(metre), tempo)


def _chord(time: int, label: str, symbol: str, key: str, *_: str) -> Harmony:
    return Harmony(time, Chord.from_label(label) if symbol else None, Key.parse(key) if key else None)


def _tap(time: int, number: int, metre: str = "", tempo: float = 0) -> Tap:
    return Tap(time, number, Timeline(time, MINUTE / tempo, Metre.parse(metre)) if tempo else None)


def _song(time: int, _: str = "", song: object = None) -> Following:
    return Following(time, None if song is None else song_file.from_json(song))


_HEAD = "settings", "models"
_EVENTS: dict[str, Callable[..., Event]] = {"in": _input, "sync": _sync}
_EVENTS["order"] = lambda time, name, value: Order(time, str(name), str(value))
_ACTIONS: dict[str, Callable[..., Action]] = {"out": _midi, "beat": _beat, "chord": _chord, "tap": _tap, "song": _song}
