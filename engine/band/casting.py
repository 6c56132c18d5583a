"""Chooses one band for one tune. Once it has come in, it stays until the tune ends or the player asks for another."""

import math
from collections import deque
from typing import NamedTuple

from sideman.engine.band.arranger import Arrangement
from sideman.engine.band.manner import manner_of
from sideman.engine.band.patterns import Pattern
from sideman.engine.events import CHORDS
from sideman.engine.harmony.harmonizer import Feel
from sideman.engine.theory.metre import Metre
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import NEVER, SECOND

TUNING_UP = 9 * SECOND  # from a tune's start, after which the instruments stay, even if the pattern has not come in
SAME_TUNE = 30 * SECOND  # from the last note of a tune that was not ended by a cue, in which it may only have paused
HANDOVER = SECOND // 2  # that a style which is asked for may need to take over
# What it counts for, against the log of a misfit in `notes`, that a style names a pattern, and the pattern the style.
ON_THE_CARD, AT_HOME = 0.3, 0.4
REMEMBERED = 32  # notes


class Wanted(NamedTuple):
    feel: Feel
    metre: Metre
    tempo: float
    notes: float | None = None  # of the melody in a beat
    like: Pattern | None = None  # whose instruments are to play it


def suited(arrangement: Arrangement, wanted: Wanted) -> Pattern:
    """The metre counts most, then the style, the tempo and the swing, and last how busy the melody is."""
    feel, metre, tempo, notes, like = wanted

    def fitness(pattern: Pattern) -> tuple[float, ...]:
        named, favoured = pattern.name in feel.patterns, pattern.name in arrangement.favoured
        in_style = feel.name in pattern.styles or (named and (favoured or not pattern.styles))
        misfit = abs(math.log(notes / pattern.notes)) if notes else 0
        in_tempo = pattern.tempos[0] <= round(tempo) < pattern.tempos[1]
        return (
            pattern.suits(metre) if pattern.sections else in_style,
            in_style,
            favoured and (named or in_tempo),
            in_tempo,
            metre.compound or pattern.swings == feel.swings,
            not like or pattern.programs[CHORDS] // 8 == like.programs[CHORDS] // 8,  # General MIDI's families
            ON_THE_CARD * named + AT_HOME * (pattern.styles[:1] == (feel.name,)) - misfit,
        )

    return max(arrangement.patterns, key=fitness)


class Casting:
    def __init__(self, arrangement: Arrangement) -> None:
        self.pattern = self.players = arrangement.patterns[0]  # The first gives the rhythm, and the second the sound.
        self._arrangement, self._feel, self._metre = arrangement, Feel(), Metre()
        self._open_until = self._tuned_up = NEVER  # After these the pattern stays once it is in, and the players stay.
        self._is_settled = self._goes_on = False  # The second says that the last tune's band is to play again.
        self._stopped = -NEVER  # the time of the last tune's last note
        self._heard: deque[int] = deque(maxlen=REMEMBERED)  # the times of the melody's notes

    def begin(self, now: int, feel: Feel, timeline: Timeline) -> None:
        """Unless the last tune was ended by a cue, its band holds the first chords of the next."""
        is_seated = self._is_settled and self._stopped > -NEVER
        self._goes_on = is_seated and now - self._stopped < SAME_TUNE
        self._open_until, self._tuned_up, self._is_settled = now, -NEVER if self._goes_on else now + TUNING_UP, False
        if not is_seated:
            self._choose(now, feel, timeline)

    def hear(self, time: int) -> None:
        """Takes the time of a melody note."""
        self._heard.append(time)

    def end(self, ordered: bool) -> None:
        """After an order, the next tune has a band of its own."""
        self._stopped = -NEVER if ordered else self._heard[-1] if self._heard else self._stopped
        self._heard.clear()

    def rearrange(self, now: int, arrangement: Arrangement) -> None:
        before, self._arrangement = self._arrangement, arrangement
        if (arrangement.patterns, arrangement.style) != (before.patterns, before.style):
            self._open_until, self._tuned_up, self._is_settled = now + HANDOVER, NEVER, False
            self._goes_on = False

    def keep_beat(self, now: int, feel: Feel, timeline: Timeline, is_downbeat: bool) -> None:
        """Takes each beat, and whether it is a downbeat that the band may rely on."""
        if self.pattern not in self._arrangement.patterns or (is_downbeat and not self._is_settled):
            self._choose(now, feel, timeline)
            if is_downbeat and now >= self._open_until:
                self._is_settled, self._tuned_up = True, now
        elif is_downbeat and timeline.metre != self._metre and self.pattern.sections:
            self._metre = timeline.metre
            if not self.pattern.suits(timeline.metre):
                self._choose(now, self._feel._replace(swings=self.players.swings), timeline)

    def _choose(self, now: int, feel: Feel, timeline: Timeline) -> None:
        manner, stay, feels = manner_of(self._heard, timeline), now > self._tuned_up, self._arrangement.feels
        if feels[:1] == (feel,) and not self._is_settled:  # No style has yet had time to lead.
            syncopated = (other for other in feels[1:] if manner.syncopates and other.swings == manner.swings)
            feel = next(syncopated, self._feel if self._goes_on else feel)
        wanted = Wanted(feel, timeline.metre, timeline.tempo, manner.notes, self.players if stay else None)
        self.pattern, self._feel, self._metre = suited(self._arrangement, wanted), feel, timeline.metre
        self.players = self.players if stay else self.pattern
