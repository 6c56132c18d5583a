"""Decides who keeps time, moves the grid accordingly, and says when the tune is over.

A clock outside, a DAW's or Link's, outranks Sideman's own for as long as it runs. But many digital pianos send MIDI
clock all day, at a tempo nobody is playing. So ticks that came with no Start are ignored from an instrument, which
gives itself away by active sensing, and given up once the player counts in or is clearly at another tempo.
"""

import math
from typing import NamedTuple

from sideman.engine.events import ACTIVE_SENSING, STOP, Action, Beat, Midi, Sync, Tap
from sideman.engine.listener.player import Onset
from sideman.engine.pulse.clock import Clock
from sideman.engine.pulse.fixed_clock import FixedClock
from sideman.engine.pulse.grid import Grid
from sideman.engine.pulse.lead_in import BREATH, LeadIn
from sideman.engine.pulse.midi_clock import DROPOUT, TICKS_PER_QUARTER, ClockIn, ClockOut
from sideman.engine.pulse.taps import SOFT_PEDAL, Tapper, Trigger
from sideman.engine.theory.metre import Metre
from sideman.engine.time.steps import Line, Resolution
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MILLISECOND, NEVER, SECOND

ENDING_BARS, SHORTEST_ENDING = 2, 3 * SECOND  # the silence that ends a tune, at the next downbeat
FORM_ENDING_BARS = 5  # A player may sit out four bars of a chart or a blues.
LOOP_GRACE = 80 * MILLISECOND  # a DAW loops by stopping and going on at once
AFTER_STOP = 2 * SECOND  # the pause after which notes are a new tune, not the tail of the one that was stopped
DISSENT = 6  # notes


class Timing(NamedTuple):
    """Without a clock of its own or MIDI clock, the beat comes from Sync events."""

    clock: Clock | None = None
    midi_clock: bool = False
    metre: Metre | None = None
    tap: Trigger = SOFT_PEDAL
    keep_going: bool = False  # through any silence
    click: bool = False  # which also starts a fixed clock at time 0
    clock_out: bool = False
    offset: int = 0  # how early to play, for a slow synth
    in_chart: bool = False  # whether the band has its chords without the player's notes
    in_form: bool = False  # whether its chords go on through the player's rests
    lead_in: LeadIn | None = None  # of the song that was named


class Timekeeper:
    def __init__(self, timing: Timing, resolution: Resolution, actions: list[Action]) -> None:
        self.timing, self._clock, self._actions = timing, timing.clock, actions
        self.clock_out = ClockOut(actions)
        self.grid = Grid(resolution, self._hesitation, timing.offset)
        self._tapper = Tapper(timing.tap, timing.metre)
        self._midi = ClockIn(timing.metre or Metre()) if timing.midi_clock else None
        self._outside = False  # whether a clock outside is in charge
        self._trusts_bare_ticks = True
        self._dissent = 0
        self._began, self._tail_until = NEVER, -NEVER
        self._counted = False
        self._entry, self._alone_until = NEVER, -NEVER  # after the Start cue: when the band comes in, and the player
        self._silence = self._dropout = NEVER  # when the player will have been silent too long, and the clock outside
        self._run_click(0)

    @property
    def ending(self) -> int:
        """Returns when the tune will be over, unless something happens."""
        return min(self._silence, self._dropout)

    @property
    def player_stopped(self) -> bool:
        """Returns whether that ending is the player's, and not a clock's."""
        return self._silence < self._dropout

    @property
    def is_starting(self) -> bool:
        """Returns whether this tune had the Start cue."""
        return self._entry < NEVER

    @property
    def _on_bare_ticks(self) -> bool:
        return bool(self._outside and self._clock and self._midi and self._midi.rolling is None)

    @property
    def _kept(self) -> Timeline | None:
        return self.grid.next and self.grid.timeline

    def brings_band_in(self, line: Line) -> bool:
        """Returns whether a line is the top of a chart that has been counted in, or of an introduction."""
        is_due = line.time >= self._entry if self._entry < NEVER else self.timing.in_chart and self._counted
        return is_due and line.beat % line.timeline.metre.beats == 0

    def clicks(self, line: Line) -> bool:
        return line.timeline.sure and (self.timing.click or line.time < self._entry < NEVER)

    def start(self, now: int) -> None:
        """Starts the song that was named. Where a beat is already running, the band comes in at its next downbeat."""
        if not (lead_in := self.timing.lead_in) or self._entry < NEVER:
            return
        self._entry = now
        if self._clock and not self._outside and not self.timing.click:
            timeline = self._clock.tap(lead_in.count_in(now))
            first = round(timeline.beat_at(now + BREATH))
            self.grid.follow(timeline._replace(until=first + lead_in.until), now)
            self._entry, self._tail_until = timeline.time_of(first + lead_in.clicks - 0.5), -NEVER
        self._alone_until = NEVER if self.timing.in_chart else now + round(lead_in.beats * lead_in.period)
        self._counted, self._silence = True, NEVER

    def keep_beat(self, now: int, line: Line) -> int:
        """Announces a beat, and returns its place in the bar, from 1."""
        metre = line.timeline.metre
        self._actions.append(Beat(now, place := int(line.beat) % metre.beats + 1, metre, line.timeline.tempo))
        if self.timing.clock_out:
            self.clock_out.beat(now, place, line.timeline)
        return place

    def retime(self, offset: int, in_form: bool, waits: bool) -> None:
        self.grid.offset, self.timing = offset, self.timing._replace(in_form=in_form)
        if self._clock:
            self._clock.allow_waiting(waits)

    def start_over(self, now: int, timing: Timing) -> None:
        """Takes another timing, between two tunes."""
        self.timing, self._clock, self._tapper = timing, timing.clock, Tapper(timing.tap, timing.metre)
        if self._midi:
            self._midi.metre = timing.metre or Metre()
        if not self._outside:
            self._run_click(now)

    def foresee(self, now: int) -> None:
        """Lets a fixed clock change its tempo or its metre, from the line that is about to open."""
        clock, line = self._clock, self.grid.next
        if line and isinstance(clock, FixedClock) and not self._outside and (timeline := clock.foresee(line)):
            self.grid.follow(timeline, now)

    def stop_waiting(self, now: int) -> None:
        if self._kept and self._kept.until < math.inf:
            self.grid.follow(self._kept._replace(until=math.inf), now)

    def tick(self, now: int) -> None:
        self.clock_out.tick(now, self.grid.timeline)

    def hear_onset(self, now: int, onset: Onset) -> None:
        if onset.time < self._tail_until and not self._outside:
            self._tail_until = onset.time + AFTER_STOP
            return
        self._began = min(self._began, onset.time)
        if not self._clock or (self._outside and not self._on_bare_ticks):
            return
        timeline = self._clock.hear(onset)
        if timeline and self._outside:
            self._doubt_bare_ticks(timeline)
        if timeline and not self._outside:
            self.grid.follow(timeline, now, onset.lag)

    def takes(self, message: Midi) -> bool:
        """Hears a message if it is about time rather than music, and returns whether it was."""
        if message.data[0] >= 0xF0:
            if self._midi:
                self._hear_clock(self._midi, message)
            return True
        if not self._tapper.takes(message):
            return False
        if (tapped := self._tapper.hear(message)) is not None:
            self.tap(message.time, tapped)
        return True

    def tap(self, now: int, tapped: int) -> None:
        count = self._tapper.tap(tapped, self._began, self._kept)
        self._actions.append(Tap(now, self._tapper.taps, count and count.timeline))
        if count and self._on_bare_ticks:
            self._give_up_bare_ticks()
        if count and self._clock and not self._outside:
            self._tail_until, self._silence, self._counted = -NEVER, NEVER, True
            self.grid.follow(self._clock.tap(count), now)

    def sync(self, event: Sync) -> None:
        if event.timeline:
            self._outside, self._dropout = True, NEVER
            self.grid.follow(event.timeline, event.time)
        else:
            self._halt(event.time)

    def hear_keys(self, now: int, silent: bool) -> None:
        """Takes whether every key and the pedal are up. Ticks that came with no Start will bring no Stop either."""
        plays_on = self.timing.keep_going or self._alone_until == NEVER or (self._outside and not self._on_bare_ticks)
        if plays_on or not silent:
            self._silence = NEVER
        elif self._silence == NEVER and (self._began < NEVER or self._counted) and (kept := self._kept):
            rests = kept.is_written and kept.until < math.inf  # A written rest is no silence.
            awaited = max(now, self._alone_until, kept.time_of(kept.until) if rests else now)
            bars = FORM_ENDING_BARS if self.timing.in_form else ENDING_BARS
            enough = kept.beat_at(awaited + max(bars * kept.metre.beats * kept.period, SHORTEST_ENDING))
            self._silence = kept.time_of(math.ceil(enough / kept.metre.beats - 1e-6) * kept.metre.beats)

    def end(self, now: int, afresh: bool) -> None:
        """After an order, which ends a tune `afresh`, a clock outside goes on."""
        self._counted, self._entry, self._alone_until = False, NEVER, -NEVER
        if afresh and self._outside:
            return
        self._outside, self._began, self._silence, self._dropout = False, NEVER, NEVER, NEVER
        if not self._run_click(now):
            self.grid.stop()
            self.clock_out.stop(now)
            if self._clock:
                self._clock.pause(afresh)

    def _run_click(self, now: int) -> bool:
        if not (self.timing.click and isinstance(self._clock, FixedClock)):
            return False
        self._clock.running = True
        self.grid.follow(self._clock.timeline, now)
        return True

    def _hesitation(self, time: int) -> int:
        return self._clock.hesitation(time) if self._clock and not self._outside else 0

    def _hear_clock(self, midi: ClockIn, message: Midi) -> None:
        now, timeline = message.time, midi.hear(message)
        if message.data[0] == ACTIVE_SENSING:
            self._trusts_bare_ticks = False
        elif message.data[0] == STOP and self._outside:
            self._halt(now)
        elif timeline and (
            midi.rolling or not self._clock or (self._trusts_bare_ticks and midi.ticks > TICKS_PER_QUARTER)
        ):
            self._outside, self._dropout = True, now + DROPOUT
            self.grid.follow(timeline, now)

    def _halt(self, now: int) -> None:
        self.grid.wait()
        self._dropout, self._tail_until = min(self._dropout, now + LOOP_GRACE), now + AFTER_STOP

    def _doubt_bare_ticks(self, heard: Timeline) -> None:
        octaves = math.log2(heard.period / self.grid.timeline.period)
        self._dissent = self._dissent + 1 if heard.sure and abs(octaves - round(octaves)) > 0.07 else 0
        if self._dissent >= DISSENT or not self._trusts_bare_ticks:
            self._give_up_bare_ticks()

    def _give_up_bare_ticks(self) -> None:
        self._trusts_bare_ticks = self._outside = False
        self._dropout = NEVER
