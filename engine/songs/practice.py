"""Practising a song: the band keeps the time, and goes round some bars until it is stopped.

The place is counted in beats, whatever the player plays, so any clock may give them.
"""

import math
from typing import NamedTuple

from sideman.engine.events import Action, Cue, Following, Order
from sideman.engine.harmony.harmonizer import BEGIN, Choice, Expected, Feel
from sideman.engine.harmony.preferences import Richness
from sideman.engine.listener.player import Onset
from sideman.engine.pulse.fixed_clock import FixedClock
from sideman.engine.pulse.lead_in import LeadIn
from sideman.engine.songs.form import Form, bar_at, chord_at
from sideman.engine.songs.harmonizer import LOOK_AHEAD, WITHIN, harmony_of
from sideman.engine.songs.landmarks import Landmarks
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import Song
from sideman.engine.time.bearings import Bearings
from sideman.engine.time.steps import Line, Resolution, Step
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MINUTE, NEVER, SECOND

SLOWEST, FASTEST = 20, 360  # beats a minute, that a change with each round stops at


class Plan(NamedTuple):
    """A bar is named by any of its beats."""

    start: int | None = None  # by default the loop's first bar
    loop: tuple[int, int] | None = None  # its first and last bars; by default the whole song
    faster: float = 0.0  # beats a minute, with each round
    up: int = 0  # semitones, with each round
    tune: bool = False  # whether the band plays the melody


class Spot(NamedTuple):
    beat: int
    round: int
    tempo: float
    shift: int  # semitones up from the written key


class Practice:
    """Knows which beat of the song the band is at, and which follows it."""

    def __init__(self, song: Song, tempo: float, shift: int) -> None:
        self.plan, self._tempo, self._shift = Plan(), tempo, shift
        self.spot: Spot | None = None  # of the open step, while the band plays
        self._leaps = False  # whether the next bar is the plan's first
        self.take_up(song)

    def take_up(self, song: Song) -> None:
        """Takes the song, or a corrected version of it."""
        self.song, self.form = song, Form(song)
        self.marks = Landmarks(self.form)

    def replan(self, plan: Plan) -> None:
        """A band that is playing goes to other bars at its next bar line."""
        self._leaps |= bool(self.spot) and (plan.start, plan.loop) != (self.plan.start, self.plan.loop)
        self.plan = plan

    def set(self, tempo: float, shift: int) -> None:
        """Takes the tempo and key of the first round. Whichever has changed is also this round's."""
        if self.spot and tempo != self._tempo:
            self.spot = self.spot._replace(tempo=tempo)
        if self.spot and shift != self._shift:
            self.spot = self.spot._replace(shift=shift)
        self._tempo, self._shift = tempo, shift

    @property
    def first(self) -> Spot:
        """Returns where the band starts. To play the tune from its top, it needs the pickup's bar too."""
        start, loop, top = self.plan.start, self.plan.loop, self.marks.top
        beat = self._downbeat(start if start is not None else loop[0] if loop else top)
        if self.plan.tune and beat == top:
            beat = self._downbeat(min(top, self.form.first))
        return Spot(beat, 0, self._tempo, self._shift)

    @property
    def lead_in(self) -> LeadIn:
        return LeadIn(MINUTE / self._tempo, bar_at(self.song, self.first.beat)[1])

    def after(self, spot: Spot) -> Spot:
        beat, (first, end) = spot.beat + 1, self._round
        is_downbeat = not bar_at(self.song, beat)[0]
        if self._leaps and is_downbeat:
            return spot._replace(beat=self.first.beat)
        if beat == end or (beat > end and is_downbeat):
            tempo = min(max(spot.tempo + self.plan.faster, min(spot.tempo, SLOWEST)), max(spot.tempo, FASTEST))
            beat = first if beat == end else self._downbeat(first)
            return Spot(beat, spot.round + 1, tempo, (spot.shift + self.plan.up) % 12)
        return spot._replace(beat=beat)

    def move(self, spot: Spot | None) -> None:
        self.spot = spot
        self._leaps = bool(self._leaps and spot and bar_at(self.song, spot.beat)[0])

    @property
    def _round(self) -> tuple[int, int]:
        """Returns a round's first beat, and the one after its last. That of a whole song starts with its pickup."""
        if not self.plan.loop:
            first = min(self.marks.top, self.form.first)
            return first, first + self.form.length
        first, last = self.plan.loop
        end = last + 1
        while bar_at(self.song, end)[0]:
            end += 1
        return self._downbeat(first), end

    def _downbeat(self, beat: int) -> int:
        return beat - bar_at(self.song, beat)[0]


class PracticeClock(FixedClock):
    """Keeps each round's tempo, and the song's bar lines."""

    def __init__(self, practice: Practice) -> None:
        super().__init__(practice.first.tempo, practice.lead_in.metre)
        self._practice = practice

    def hear(self, onset: Onset) -> Timeline | None:
        if not self.running:
            self.timeline = Timeline(0, *self._practice.lead_in[:2])
        return super().hear(onset)

    def foresee(self, line: Line) -> Timeline | None:
        practice, kept = self._practice, line.timeline
        spot = practice.after(practice.spot) if practice.spot else practice.first
        (place, metre), period = bar_at(practice.song, spot.beat), MINUTE / spot.tempo
        place = place if practice.spot else int(line.beat) % metre.beats
        if (period, metre, place) == (kept.period, kept.metre, line.beat % metre.beats):
            return None
        self.timeline = Timeline(line.time - place * period, period, metre)
        return self.timeline


class PracticeHarmonizer:
    resolution, listens = Resolution.BEAT, False

    def __init__(self, practice: Practice, feel: Feel, richness: Richness) -> None:
        self._practice, self.feel, self.richness = practice, feel, richness
        self.counted_in = -NEVER  # when the band's own count-in will be over
        self._is_announced = False

    def hear(self, event: Onset | Order) -> list[Action]:
        if isinstance(event, Order) and event.name not in (BEGIN, Cue.END):
            return []
        if isinstance(event, Order) and event.name == BEGIN:
            self._practice.move(self._practice.first)
        before, self._is_announced = self._is_announced, isinstance(event, Onset) or event.name == BEGIN
        song = self._practice.song if self._is_announced else None
        return [Following(event.time, song)] * (self._is_announced != before)

    def choose(self, step: Step) -> Choice:
        return Choice(*self._harmony(self._spot(step) or self._practice.first), in_form=True)

    def bearings(self, step: Step) -> Bearings | None:
        if not (spot := self._spot(step)):
            return None
        song, form, marks = self._practice.song, self._practice.form, self._practice.marks
        change, coming = self._next_change(spot)
        found = marks.bearings(spot.beat)._replace(verse=spot.round, coming=coming, change=change)
        if not song.is_chart and 0 <= spot.beat - form.first < form.length:
            tune = marks.tune(spot.beat, spot.shift) if self._practice.plan.tune else ()
            found = found._replace(room=marks.room(spot.beat), tune=tune)
        return found._replace(place=(spot.beat, spot.shift))

    def commit(self, step: Step, following: Step) -> None:
        if spot := self._spot(step):
            self._practice.move(self._practice.after(spot))

    def reflect(self) -> Expected:
        coming = self._next_change(self._practice.spot or self._practice.first)[1]
        return ((coming, 1.0),) if coming else ()

    def restart(self) -> None:
        self._practice.move(None)
        self.counted_in = -NEVER

    def _spot(self, step: Step) -> Spot | None:
        """A player who brings the band in does so at the first downbeat that is not part of the count-in."""
        if not self._practice.spot and not step.place and step.time + step.seconds * SECOND / 2 > self.counted_in:
            self._practice.move(self._practice.first)
        return self._practice.spot

    def _harmony(self, spot: Spot) -> tuple[Chord, Key | None]:
        song = self._practice.song
        return harmony_of(chord_at(song, spot.beat + WITHIN), song.key, spot.shift, self.richness)

    def _next_change(self, spot: Spot) -> tuple[float, Chord | None]:
        """Returns the next other chord, after the beats to it."""
        now = self._harmony(spot)[0]
        for ahead in range(1, LOOK_AHEAD):
            if (chord := self._harmony(spot := self._practice.after(spot))[0]) != now:
                return ahead, chord
        return math.inf, None
