"""The engine: timestamped events in, timestamped actions out.

    MIDI in -> listener -> timekeeper -> quantizer -> harmonizer -> band -> MIDI out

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
from sideman.engine.events import DRUMS, Action, Beat, Event, Harmony, Midi, Outlook, Sync
from sideman.engine.harmony.harmonizer import Harmonizer
from sideman.engine.listener import Listener, Onset
from sideman.engine.pulse.conductor import Line, Resolution
from sideman.engine.pulse.midi_clock import ClockOut
from sideman.engine.pulse.quantizer import Quantizer, Step
from sideman.engine.pulse.timekeeper import Timekeeper, Timing
from sideman.engine.pulse.timeline import MILLISECOND, NEVER, SECOND
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import DOWNBEAT

PATIENCE = 35 * MILLISECOND
BOTH_HANDS = 15 * MILLISECOND  # how long a chord waits for the other notes of two hands that play together
AFTERWARDS = 60 * MILLISECOND  # from a grid line to the work that can wait


class Accompanist:
    def __init__(self, harmonizer: Harmonizer, pattern: Pattern, timing: Timing, split: int | None = None) -> None:
        self._harmonizer, self._pattern, self._timing = harmonizer, pattern, timing
        self._actions: list[Action] = []
        self._listener = Listener(split)
        self._timekeeper = Timekeeper(timing, harmonizer.resolution)
        self._conductor = self._timekeeper.conductor
        self._quantizer = Quantizer()
        self._band = Band(self._listener, self._actions)
        self._clock_out = ClockOut(self._actions)
        self._chord: Chord | None = None
        self._key: Key | None = None
        self._playing = False  # from a tune's first note
        self._grooving = False  # whether a rhythmic pattern has come in
        self._answered = False  # whether the open step has its chord
        self._unweighed: Onset | None = None  # the latest note, until the clock has heard it
        self._unplaced: int | None = None  # and its pitch, until the quantizer has
        self._attacks: deque[tuple[float, tuple[Hit, ...]]] = deque()  # left in this beat, by their offsets
        self._beat_time = 0
        self._expected: list[Chord] = []
        self._deadline = self._next_attack = self._reflection = NEVER
        self.due = self._conductor.due

    def hear(self, event: Event) -> list[Action]:
        """Events come in order of time, and no earlier than the last `advance`."""
        now = event.time
        if self.due <= now:
            self._run(now)
        if isinstance(event, Sync):
            self._timekeeper.sync(event)
        elif not self._timekeeper.takes(event):
            if event.is_note_on:
                self._hear_note(event)
            elif self._listener.hear(event) and (line := self._conductor.step):
                self._quantizer.release(line.position(now))
        self._timekeeper.hear_keys(now, self._listener.is_silent)
        self._schedule(now)
        return self._flush()

    def advance(self, now: int) -> list[Action]:
        """Does all that was due before `now`."""
        self._run(now)
        return self._flush()

    def limber(self) -> None:
        """Call it when idle: while a note is awaited, it keeps the answer's code and data in the processor's caches."""
        if self._playing and not self._answered:
            self._harmonizer.limber(self._quantizer.step)

    def stop(self, now: int) -> list[Action]:
        """Ends the tune, and releases every note."""
        self._run(now)
        self._end(now)
        self._clock_out.stop(now)
        self._schedule(now)
        return self._flush()

    def _flush(self) -> list[Action]:
        actions = self._actions.copy()
        self._actions.clear()
        return actions

    def _schedule(self, now: int) -> None:
        conductor, self._next_attack = self._conductor, NEVER
        if self._unweighed:
            self.due = now
            return
        if self._attacks and conductor.next and conductor.due < NEVER:  # offbeats bend with the tempo
            self._next_attack = max(self._beat_time + round(self._attacks[0][0] * conductor.next.timeline.period), now)
        music = min(self._band.due, self._deadline, self._next_attack, self._reflection)
        self.due = min(music, self._timekeeper.ending, conductor.due, self._clock_out.due)

    def _run(self, until: int) -> None:
        if self._unweighed:
            self._weigh_note(self.due)
            self._schedule(self.due)
        while (now := self.due) < until:
            if now == self._band.due:
                self._band.release(now)
            elif now == self._timekeeper.ending:
                self._end(now)
            elif now == self._deadline:
                self._hold_chord(now)
            elif now == self._reflection:
                self._reflect(now)
            elif now == self._conductor.due:
                (self._cross_line if self._conductor.is_open else self._open_step)(now)
            elif timeline := self._conductor.timeline:
                if now == self._next_attack:
                    self._attack(now, self._attacks.popleft()[1], timeline.period)
                else:
                    self._clock_out.tick(now, timeline)
            self._schedule(now)

    def _hear_note(self, message: Midi) -> None:
        before = self._listener.onset
        if not self._listener.strike(message):
            self._hear_left_hand(message.time)
            return
        now, conductor, first = message.time, self._conductor, not self._playing
        self._unplaced = message.data[1]
        if self._listener.onset is not before:
            self._unweighed = self._listener.onset
        if first or not self._unweighed or conductor.due <= now:
            self._weigh_note(now)
        line = conductor.step
        if line is None:
            return
        self._playing = True
        on_line = not line.position(now)
        if on_line:
            self._place_note(now)
        if self._grooving or (conductor.is_open and self._comes_in(line)):
            return
        waits_for_notes = self._harmonizer.listens or self._harmonizer.resolution is Resolution.ONSET
        if self._listener.has_left_hand(now) and on_line and waits_for_notes and not first:
            self._hear_left_hand(now)
        elif first or (on_line and not self._answered and waits_for_notes):
            self._hold_chord(now)

    def _hear_left_hand(self, now: int) -> None:
        """Its notes on a line, and its chords anywhere, say what the harmony is. If need be, the band thinks again."""
        line, left = self._conductor.step, tuple(sorted(self._listener.left_hand))
        if not line or not self._playing or (line.position(now) and len(left) < 2):
            return
        self._quantizer.step = self._quantizer.step._replace(left=left)
        if self._answered and self._chord and {pitch % 12 for pitch in left} <= set(self._chord.tones):
            return
        if self._harmonizer.listens:
            self._deadline = min(self._deadline, now + BOTH_HANDS) if not self._answered else now + BOTH_HANDS

    def _weigh_note(self, now: int) -> None:
        """Lets the latest note move the beat, and then puts it on the grid if it is not there yet."""
        if self._unweighed:
            self._timekeeper.hear_onset(self._unweighed)
            self._unweighed = None
        if self._conductor.due <= now and not self._conductor.is_open:
            self._open_step(now)
        self._place_note(now)

    def _place_note(self, now: int) -> None:
        if self._unplaced is not None and (line := self._conductor.step):
            position = line.position(now)
            self._quantizer.strike(self._unplaced, position)
            if self._grooving and not position:
                self._answered = False
        self._unplaced = None

    @property
    def _step_counts(self) -> bool:
        return self._playing and (self._harmonizer.resolution is not Resolution.ONSET or self._quantizer.step.struck)

    def _open_step(self, now: int) -> None:
        closed, counts, line = self._quantizer.step, self._step_counts, self._conductor.open(now)
        self._quantizer.open(Step.at(line.beat, line.timeline.metre, line.timeline.period / SECOND))
        if counts:
            self._harmonizer.commit(closed, self._quantizer.step)
        self._answered, self._deadline = False, NEVER

    def _reflect(self, now: int) -> None:
        self._reflection, expected = NEVER, self._harmonizer.reflect()
        if (chords := [chord for chord, _ in expected]) != self._expected:
            self._expected = chords
            self._actions.append(Outlook(now, expected, self._key))

    def _cross_line(self, now: int) -> None:
        line = self._conductor.cross(now)
        if line.beat % 1 == 0:
            self._keep_beat(now, line)
        if self._playing:
            self._reflection = now + min(AFTERWARDS, int(line.span / 2))
        if self._playing and not self._answered and not self._grooving and self._deadline == NEVER:
            waits = self._harmonizer.listens and not self._quantizer.step.struck
            self._deadline = now + waits * max(min(PATIENCE, line.early) + self._timing.offset, 0)

    def _comes_in(self, line: Line) -> bool:
        """Whether a rhythmic pattern that has not yet begun does so on this line."""
        timeline = line.timeline
        return self._playing and bool(self._pattern.figures) and timeline.sure and not line.beat % timeline.metre.beats

    def _keep_beat(self, now: int, line: Line) -> None:
        timeline = line.timeline
        place = int(line.beat) % timeline.metre.beats + 1
        self._actions.append(Beat(now, place, timeline.metre, timeline.tempo))
        if self._timing.clock_out:
            self._clock_out.beat(now, place, timeline)
        if self._timing.click and timeline.sure:
            self._band.click(now, place)
        if not self._grooving and self._comes_in(line):
            self._grooving = True
            self._band.come_in(now)
        if self._grooving:
            self._beat_time, self._attacks = now, deque(self._pattern.attacks(place, timeline.metre))

    def _choose_chord(self, now: int) -> bool:
        """Returns whether the chord changed."""
        self._answered = True
        if held := self._listener.left_hand:
            self._quantizer.step = self._quantizer.step._replace(left=tuple(sorted(held)))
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
        again = self._answered
        if not self._step_counts:
            return
        changed = self._choose_chord(now)
        if self._grooving:
            self._band.play(now, (), 0)
        elif changed or (self._quantizer.step.strength == DOWNBEAT and not again):  # a piano's chord dies away
            self._band.hold(now)

    def _attack(self, now: int, hits: tuple[Hit, ...], period: float) -> None:
        if not self._answered and self._step_counts and any(hit.part != DRUMS for hit in hits):
            self._choose_chord(now)
        self._band.play(now, hits if self._chord else tuple(hit for hit in hits if hit.part == DRUMS), period)

    def _end(self, now: int) -> None:
        if self._step_counts:
            self._harmonizer.commit(self._quantizer.step, self._quantizer.step)
        self._band.silence(now)
        if self._chord:
            self._actions.append(Harmony(now, None, self._key))
        self._harmonizer.restart()
        self._timekeeper.end(now)
        if self._conductor.timeline is None:  # else the click goes on
            self._clock_out.stop(now)
        self._quantizer = Quantizer()
        self._chord = None
        self._playing = self._grooving = self._answered = False
        self._attacks.clear()
        self._expected, self._deadline, self._reflection = [], NEVER, NEVER
