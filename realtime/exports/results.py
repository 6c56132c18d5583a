"""Holds what the player and the band played, ready to be rendered."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from sideman.engine.events import BASS, MELODY, Action, Beat, Harmony, Heard, Midi, Order
from sideman.engine.midi.one_channel import OneChannel
from sideman.realtime.exports.formats import renderer
from sideman.realtime.replay.performance import Performance
from sideman.realtime.settings import Settings


@dataclass(frozen=True)
class Result:
    performance: Performance
    actions: Sequence[Action]
    title: str = ""
    solo: bool = False  # whether the player had the bass at first
    soundfont: Path | None = None
    transpose: int = 0  # semitones by which a lead sheet is written above the sound

    @cached_property
    def beats(self) -> list[Beat]:
        return [action for action in self.actions if type(action) is Beat]

    @cached_property
    def chords(self) -> list[tuple[Harmony, int]]:
        return changes(self.actions)

    @cached_property
    def parts(self) -> dict[int, list[Midi]]:
        """Returns each channel's messages, the player's included, releasing whatever the player left sounding."""
        roles, parts = Settings(solo=self.solo), defaultdict[int, list[Midi]](list)
        own = BASS if self.solo else MELODY
        line, end = OneChannel(own), max(self.performance.end, self.performance.events[-1].time)
        for event in self.performance.events:
            if isinstance(event, Heard):
                event = event.midi
            if type(event) is Midi:
                for data in line.convert(event.data):
                    parts[own].append(event if data == event.data else Midi(event.time, data))
            elif type(event) is Order and event.name in ("solo", "style"):
                roles = roles.changed({event.name: event.value})
                if roles.solo != (own == BASS):
                    parts[own] += (Midi(event.time, data) for data in line.release())
                    line = OneChannel(own := BASS if roles.solo else MELODY)
        parts[own] += (Midi(end, data) for data in line.release())
        for action in self.actions:
            if type(action) is Midi and (status := action.data[0]) < 0xF0:
                parts[status & 0x0F].append(action)
        return {channel: sorted(parts[channel], key=itemgetter(0)) for channel in sorted(parts) if parts[channel]}

    def render(self, suffix: str) -> bytes:
        return renderer(suffix)(self)


def changes(actions: Iterable[Action]) -> list[tuple[Harmony, int]]:
    """Returns each chord as it began, with the time at which it ended."""
    found = []
    last = None
    for action in actions:
        if type(action) is Harmony and (last is None or action.chord != last.chord):
            if last and last.chord and action.time > last.time:
                found.append((last, action.time))
            last = action
    return found
