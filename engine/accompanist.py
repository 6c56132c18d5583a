"""The engine: timestamped events in, timestamped actions out.

    MIDI in -> listener -> clock -> conductor -> quantizer -> harmonizer -> band -> MIDI out

It is told what happened (`hear`) and that time has passed (`advance`), and says when it is next `due`. What it does
depends on the events' times alone, never on when it is called. An event comes before anything due at the same time.

Answering the note: a held chord sounds with the player's note when that comes near a grid line, and PATIENCE after the
line when none does. A rhythmic pattern never waits. It plays on the grid from what it has heard so far, and a note
that came too late may change its next attack.

The answer comes first and the thinking after: the clock weighs a note once `hear` has returned that note's chord.
"""

from collections import deque

from sideman.engine.band.band import Band
from sideman.engine.band.patterns import Hit, Pattern
from sideman.engine.events import DRUMS, Action, Beat, Event, Harmony, Midi, Sync
from sideman.engine.harmony.harmonizer import Harmonizer
from sideman.engine.listener import Listener
from sideman.engine.pulse.clocks import Clock
from sideman.engine.pulse.conductor import Conductor, Line, Resolution
from sideman.engine.pulse.quantizer import Quantizer
from sideman.engine.pulse.timeline import MILLISECOND, NEVER, SECOND
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import DOWNBEAT

PATIENCE = 35 * MILLISECOND
ENDING_BARS, SHORTEST_ENDING = 2, 3 * SECOND  # the silence that ends a tune


class Accompanist:
    def __init__(self, harmonizer: Harmonizer, pattern: Pattern, clock: Clock | None) -> None:
        """Without a clock of its own it takes the beat from Sync events, and plays until it is stopped."""
        self._harmonizer, self._pattern, self._clock = harmonizer, pattern, clock
        self._actions: list[Action] = []
        self._listener = Listener()
        self._conductor = Conductor(harmonizer.resolution)
        self._quantizer = Quantizer()
        self._band = Band(harmonizer.chords, self._listener, self._actions)
        self._chord: Chord | None = None
        self._key = Key(0)
        self._playing = False  # from a tune's first note
        self._grooving = False  # whether a rhythmic pattern has come in
        self._answered = False  # whether the open step has its chord
        self._attacks: deque[tuple[int, tuple[Hit, ...], float]] = deque()  # left in this beat: time, hits, period
        self._unweighed: Midi | None = None  # the latest note, until the clock has heard it
        self._unplaced: int | None = None  # and its pitch, until the quantizer has
        self._deadline = self._ending = NEVER
        self.due = NEVER

    def hear(self, event: Event) -> list[Action]:
        """Events come in order of time, and no earlier than the last `advance`."""
        if self.due <= event.time:
            self._run(event.time)
        if isinstance(event, Sync):
            self._conductor.follow(event.timeline, event.time)
        elif event.is_note_on:
            self._hear_note(event)
        else:
            self._hear_other(event)
        return self._flush()

    def advance(self, now: int) -> list[Action]:
        """Does all that was due before `now`."""
        self._run(now)
        return self._flush()

    def stop(self, now: int) -> list[Action]:
        """Ends the tune, and releases every note."""
        self._run(now)
        self._end(now)
        return self._flush()

    def _flush(self) -> list[Action]:
        self._schedule()
        actions = self._actions.copy()
        self._actions.clear()
        return actions

    def _schedule(self) -> None:
        attack = self._attacks[0][0] if self._attacks else NEVER
        self.due = min(self._band.due, self._ending, self._deadline, self._conductor.due, attack)
        if self._unweighed:
            self.due = self._unweighed.time

    def _run(self, until: int) -> None:
        if self._unweighed:
            self._weigh_note(self._unweighed.time)
            self._schedule()
        while (now := self.due) < until:
            if now == self._band.due:
                self._band.release(now)
            elif now == self._ending:
                self._end(now)
            elif now == self._deadline:
                self._hold_chord(now)
            elif now != self._conductor.due:
                self._attack(*self._attacks.popleft())
            elif self._conductor.is_open:
                self._cross_line(now)
            else:
                self._open_step(now)
            self._schedule()

    def _hear_note(self, message: Midi) -> None:
        self._ending = NEVER
        if not self._listener.strike(message):
            return
        now, conductor, first = message.time, self._conductor, not self._playing
        self._unplaced = message.data[1]
        if self._clock and self._listener.onset == now:
            self._unweighed = message
        if first or not self._unweighed:
            self._weigh_note(now)
        line = conductor.step
        if line is None:
            return
        self._playing = True
        on_line = abs(now - line.time) <= line.early
        if on_line:
            self._place_note(now)
        if self._grooving or (conductor.is_open and self._comes_in(line)):
            return
        if first or (on_line and not self._answered and self._answers_notes):
            self._hold_chord(now)

    def _weigh_note(self, now: int) -> None:
        """Lets the latest note move the beat, and then puts it on the grid if it is not there yet."""
        if self._clock and self._unweighed:
            if timeline := self._clock.hear(now, *self._unweighed.data[1:]):
                self._conductor.follow(timeline, now)
            self._unweighed = None
        if self._conductor.due <= now and not self._conductor.is_open:
            self._open_step(now)
        self._place_note(now)

    def _place_note(self, now: int) -> None:
        if self._unplaced is not None and (line := self._conductor.step):
            on_line = abs(now - line.time) <= line.early
            self._quantizer.strike(self._unplaced, 0.0 if on_line else (now - line.time) / line.span)
            self._answered &= not (on_line and self._grooving)
        self._unplaced = None

    @property
    def _answers_notes(self) -> bool:
        return self._harmonizer.listens or self._harmonizer.resolution is Resolution.ONSET

    def _hear_other(self, message: Midi) -> None:
        now, ends_note = message.time, self._listener.hear(message)
        if line := self._conductor.step:
            if ends_note:
                self._quantizer.release((now - line.time) / line.span)
            if not self._listener.is_silent:
                self._ending = NEVER
            elif self._clock and self._ending == NEVER:
                bar = line.timeline.metre.beats * line.timeline.period
                self._ending = now + max(round(ENDING_BARS * bar), SHORTEST_ENDING)

    @property
    def _step_counts(self) -> bool:
        return self._playing and (self._harmonizer.resolution is not Resolution.ONSET or self._quantizer.step.struck)

    def _open_step(self, now: int) -> None:
        if self._step_counts:
            self._harmonizer.commit(self._quantizer.step)
        line = self._conductor.open(now)
        self._quantizer.open(line.timeline.metre.strength(line.beat))
        self._answered, self._deadline = False, NEVER

    def _cross_line(self, now: int) -> None:
        line = self._conductor.cross(now)
        if line.beat % 1 == 0:
            self._keep_beat(now, line)
        if self._playing and not self._answered and not self._grooving:
            self._deadline = now + self._patience(line)

    def _patience(self, line: Line) -> int:
        return min(PATIENCE, line.early) if self._harmonizer.listens and not self._quantizer.step.struck else 0

    def _comes_in(self, line: Line) -> bool:
        """Whether a rhythmic pattern that has not yet begun does so on this line."""
        return self._playing and bool(self._pattern.figures) and line.timeline.sure and line.beat % 1 == 0

    def _keep_beat(self, now: int, line: Line) -> None:
        _, period, metre, _ = line.timeline
        place = int(line.beat) % metre.beats + 1
        self._actions.append(Beat(now, place, metre, line.timeline.tempo))
        if not self._grooving and self._comes_in(line):
            self._grooving = True
            self._band.come_in(now)
        if self._grooving:
            attacks = self._pattern.attacks(place, metre)
            self._attacks = deque((now + round(offset * period), hits, period) for offset, hits in attacks)

    def _choose_chord(self, now: int) -> bool:
        """Returns whether the chord changed."""
        self._answered = True
        chord, key = self._harmonizer.choose(self._quantizer.step)
        changed = chord != self._chord
        if changed:
            self._band.prepare(chord)
        if changed or key != self._key:
            self._chord, self._key = chord, key
            self._actions.append(Harmony(now, chord, key))
        return changed

    def _hold_chord(self, now: int) -> None:
        self._deadline = NEVER
        # A piano's chord dies away, so each bar strikes it anew.
        if self._step_counts and (self._choose_chord(now) or self._quantizer.step.strength == DOWNBEAT):
            self._band.hold(now)

    def _attack(self, now: int, hits: tuple[Hit, ...], period: float) -> None:
        if not self._answered and self._step_counts and any(hit.part != DRUMS for hit in hits):
            self._choose_chord(now)
        self._band.play(now, hits, period)

    def _end(self, now: int) -> None:
        if self._step_counts:
            self._harmonizer.commit(self._quantizer.step)
        self._band.silence(now)
        if self._chord:
            self._actions.append(Harmony(now, None, self._key))
        self._harmonizer.restart()
        self._conductor.stop()
        if self._clock:
            self._clock.pause()
        self._quantizer = Quantizer()
        self._chord = None
        self._playing = self._grooving = self._answered = False
        self._attacks.clear()
        self._deadline = self._ending = NEVER
