"""Turns a MIDI file into the events that a player and a DAW would have sent."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sideman.engine.base.errors import SidemanError
from sideman.engine.base.kernels import Array
from sideman.engine.events import BEND, CONTROL, MELODY, NOTE_OFF, NOTE_ON, Event, Heard, Midi, Sync
from sideman.engine.harmony.harmonizer import MOMENT
from sideman.engine.songs.recogniser import Recalled
from sideman.engine.theory.metre import Metre
from sideman.engine.time.timeline import FASTEST, SLOWEST, Timeline
from sideman.engine.time.units import MINUTE, NEVER
from sideman.models.corpus.midi import TempoMap, Track

MOST_QUARTERS = 100_000
LONGEST_REST = 5 * MINUTE  # without a new note, after which the file's clock stops until the next


class Performance(NamedTuple):
    events: list[Event]  # in order
    end: int  # when the band stops
    tempo_map: TempoMap | None = None  # the file's, where it is the clock
    ends_tune: bool = False  # whether a band that is playing a pattern then finishes with a last chord
    held: Recalled | None = None  # the songs of a take, which stand in for the songbook

    def as_begun(self) -> "Performance":
        """Returns it as if each note that was made out in sound had been known as it began."""
        moved = {event.time + MOMENT: event.began + MOMENT for event in self.events if isinstance(event, Heard)}
        held = self.held and Recalled({moved.get(time, time): song for time, song in self.held.items()})
        return self._replace(events=as_begun(self.events), held=held) if moved else self


def as_begun(events: Sequence[Event]) -> list[Event]:
    """Moves each heard note back to its beginning, as plain MIDI. What was played before it stays before it."""
    placed, latest = [], NEVER
    for event in reversed(events):
        if isinstance(event, Heard):
            event = Midi(latest := min(event.began, latest), event.data)
        elif isinstance(event, Midi) and event.time > latest and event.data[0] < 0xF0:
            event = Midi(latest, event.data)
        placed.append(event)
    placed.reverse()
    return sorted(placed, key=lambda event: event.time)


def perform(track: Track, tempo_map: TempoMap, with_clock: bool, pickup: int = 0) -> Performance:
    """Returns a track's events, and its clock if that is asked for. The bars start `pickup` ticks late."""
    ticked: list[tuple[float, int, tuple[int, ...]]] = []  # the middle number orders those on one tick
    for start, end, pitch, velocity in _one_at_a_time(track.notes).tolist():
        ticked.append((start, 2, (NOTE_ON | MELODY, pitch, velocity)))
        ticked.append((end, 0 if end > start else 3, (NOTE_OFF | MELODY, pitch, 0)))
    ticked += [(tick, 1, (CONTROL | MELODY, number, value)) for tick, number, value in track.controls.tolist()]
    ticked += [(tick, 1, (BEND | MELODY, bend & 127, (bend >> 7) + 64)) for tick, bend in track.bends.tolist()]
    ticked.sort(key=lambda event: event[:2])
    times = tempo_map.time_of([tick for tick, _, _ in ticked]).round().astype(int).tolist()
    events: list[Event] = [Midi(time, data) for time, (_, _, data) in zip(times, ticked, strict=True)]
    end = round(float(tempo_map.time_of(track.notes["end"].max())))
    if not with_clock:
        return Performance(events, end, None, True)
    if track.notes["end"].max() / tempo_map.ticks_per_quarter > MOST_QUARTERS:
        raise SidemanError(f"it is longer than the limit of {MOST_QUARTERS:,} quarter notes")
    onsets = [event.time for event in events if isinstance(event, Midi) and event.is_note_on]
    syncs = _with_breaks(list(_syncs(tempo_map, end, pickup)), [0, *onsets, end])
    events = sorted([*syncs, *events], key=lambda event: event.time)
    return Performance(events, end, _with_short_bar(tempo_map, pickup) if pickup else tempo_map, True)


def _with_short_bar(tempo_map: TempoMap, pickup: int) -> TempoMap:
    """Gives a pickup a bar of its own, so that a DAW draws the other bar lines in their places."""
    metre = tempo_map.metres[0]
    wholes = Fraction(pickup, 4 * tempo_map.ticks_per_quarter).limit_denominator(64)
    unit = max(metre.denominator, 2 ** (wholes.denominator - 1).bit_length())
    return tempo_map.with_metres({0: Metre(round(wholes * unit), unit), pickup: metre})


def _one_at_a_time(notes: Array) -> Array:
    """Ends each note by the time that its key is struck again, so that its release does not silence the next."""
    notes, order = notes.copy(), np.lexsort((notes["start"], notes["pitch"]))
    this, following = notes[order[:-1]], notes[order[1:]]
    again = (this["pitch"] == following["pitch"]) & (this["start"] < following["start"])
    notes["end"][order[:-1][again]] = np.minimum(this["end"], following["start"])[again]
    return notes


def _with_breaks(syncs: list[Sync], onsets: list[int]) -> list[Sync]:
    for before, after in pairwise(onsets):
        if after > (stop := before + LONGEST_REST):
            first, last = (bisect_right(syncs, time, key=lambda sync: sync.time) for time in (stop, after))
            syncs[first:last] = Sync(stop, None), Sync(after, syncs[last - 1].timeline)
    return syncs


def _syncs(tempo_map: TempoMap, end: int, pickup: int) -> Iterator[Sync]:
    for tick in sorted({*tempo_map.tempos, *tempo_map.metres}):
        time = float(tempo_map.time_of(tick))
        if time >= end and tick:
            return
        beat, period = tempo_map.beat_at(tick) - tempo_map.beat_at(pickup), tempo_map.period_at(tick)
        timeline = Timeline(time - beat * period, period, tempo_map.metre_at(tick)[1])
        if not SLOWEST / 10 <= timeline.tempo <= FASTEST * 2:
            raise SidemanError(f"its tempo of {timeline.tempo:.4g} beats a minute is no clock; try --clock follow")
        yield Sync(round(time), timeline)
