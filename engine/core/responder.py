"""Decides when each step's chord is chosen: it gathers the step, asks the harmonizer, and tells the bandleader.

A held chord sounds with the player's note when that comes near a grid line, and PATIENCE after the line when none does.
A rhythmic pattern never waits. It plays on the grid from what has been heard so far, and a note that came too late may
change its next attack. A note that is heard late, in sound, is waited for that much longer, and counts where it began.
"""

from sideman.engine.band.bandleader import Bandleader
from sideman.engine.core.step_state import IDLE, OPEN, Move, StepState
from sideman.engine.harmony.handover import Handover
from sideman.engine.listener.figure import Figure
from sideman.engine.listener.player import Player
from sideman.engine.listener.quantizer import Quantizer
from sideman.engine.pulse.timekeeper import Timekeeper
from sideman.engine.theory.metre import DOWNBEAT
from sideman.engine.time.steps import Line, Resolution, Step
from sideman.engine.time.units import MILLISECOND, NEVER, SECOND

PATIENCE = 35 * MILLISECOND
BOTH_HANDS = 15 * MILLISECOND  # how long a chord waits for the other notes of two hands that play together
CLOSING = 1.8  # beats from a last note on the tonic, after which the band stays there
AFTERWARDS = 60 * MILLISECOND  # from a grid line to the work that can wait


class Responder:
    def __init__(self, harmony: Handover, leader: Bandleader, player: Player, timekeeper: Timekeeper) -> None:
        self._harmony, self._leader, self._player = harmony, leader, player
        self._timekeeper, self._grid = timekeeper, timekeeper.grid
        self._quantizer, self._figure, self.step = Quantizer(), Figure(), StepState()
        self.unplaced: float | None = None  # the pitch of the latest note, until it is put on the grid
        self.reflection = NEVER  # when to `reflect`

    @property
    def is_playing(self) -> bool:
        return self.step.state is not IDLE

    def begin(self, now: int, line: Line) -> None:
        self.step.move(Move.BEGIN)
        self._leader.begin(now, self._harmony.harmonizer.feel, line.timeline)

    def hear_note(self, now: int, line: Line) -> None:
        """Answers a melody note, if it is a tune's first or the one that the open step was waiting for."""
        harmonizer, first, on_line = self._harmony.harmonizer, not self.is_playing, not self._position(line, now)
        if first:
            self.begin(now, line)
        if on_line:
            self.place_note(now)
        if self._leader.grooving or (self._grid.is_open and self._leader.comes_in(line)):
            return
        awaited = on_line and (harmonizer.listens or harmonizer.resolution is Resolution.ONSET)
        if awaited and not first and self._player.has_left_hand(now):
            self.hear_left_hand(now)
        elif first or (awaited and not self.step.is_answered):
            self.hold_chord(now)

    def hear_left_hand(self, now: int) -> None:
        """Its keys say what the harmony is. Once it has struck them all, the band thinks again."""
        if self._grid.step and self.is_playing and self._harmony.harmonizer.listens:
            self.step.wait_until(max(now + BOTH_HANDS, self._stroke_is_whole))
        else:
            self._hear_figure(now)

    def hear_pitch(self, now: int, pitch: float | None) -> None:
        """Takes the pitch that the melody's note has been bent to, or None once it has stopped."""
        if line := self._grid.step:
            self._quantizer.bend(pitch, line.position(now))

    def place_note(self, now: int) -> None:
        if self.unplaced is not None and (line := self._grid.step):
            self._quantizer.strike(self.unplaced, position := self._position(line, now))
            if self._leader.grooving and not position:
                self.step.move(Move.REOPEN)
        self.unplaced = None

    def open(self, line: Line) -> None:
        """Commits the step that is over, and opens that of a line."""
        closed, counts = self._quantizer.step, self._step_counts
        self._quantizer.open(Step.at(line.beat, line.timeline.metre, line.timeline.period / SECOND, line.time))
        if counts:
            self._harmony.commit(closed, self._quantizer.step)
        self.step.move(Move.NEXT)

    def cross(self, now: int, line: Line) -> None:
        """Takes the open step's line as it comes. A held chord now waits a moment for the player's note."""
        if self.is_playing:
            self.reflection = now + min(AFTERWARDS, int(line.span / 2))
        if self.step.state is OPEN and not self._leader.grooving:
            waits = self._harmony.harmonizer.listens and not self._quantizer.step.struck
            patience = min(PATIENCE, line.early) + min(self._player.lag, int(line.span / 4))
            self.step.wait_until(now + waits * max(patience + self._grid.offset, 0))

    def hold_chord(self, now: int) -> None:
        self.step.move(Move.STOP_WAITING)
        if self._leader.chord and now < self._stroke_is_whole:
            self.step.wait_until(self._stroke_is_whole)
        elif self._step_counts:
            anew = self._quantizer.step.strength == DOWNBEAT and not self.step.is_answered  # A piano's chord dies away.
            self._leader.answer(now, self._choose(now) or anew)

    def attack(self, now: int) -> None:
        """Plays the pattern's next hits, with a new chord if the step has none yet."""
        if not self.step.is_answered and self._step_counts and self._leader.may_change and not self._grid.is_open:
            self._choose(now)
        self._leader.attack(now, self._grid.timeline)

    def keep_beat(self, now: int, line: Line) -> None:
        """Tells the band of a beat, and where it lies in the form."""
        harmonizer = self._harmony.harmonizer
        bearings = harmonizer.bearings(self._quantizer.step._replace(time=line.time))
        self._leader.keep_beat(now, harmonizer.feel, line, bearings, self._grid.offset)

    def reflect(self, now: int) -> None:
        self.reflection = NEVER
        self._leader.expect(now, self._harmony.harmonizer.reflect())

    def end(self) -> None:
        if self._step_counts:
            self._harmony.commit(self._quantizer.step, self._quantizer.step)
        self._quantizer.clear()
        self._figure = Figure()
        self.step.move(Move.END)
        self.reflection = NEVER

    @property
    def _step_counts(self) -> bool:
        by_onsets = self._harmony.harmonizer.resolution is Resolution.ONSET
        return self.is_playing and (not by_onsets or self._quantizer.step.struck)

    @property
    def _stroke_is_whole(self) -> int:
        """Returns when the left hand will have struck all the keys of its latest stroke."""
        keys = self._player.left_hand
        return self._figure.whole_at(keys) if keys else -NEVER

    def _position(self, line: Line, now: int) -> float:
        """Returns where the note that has just been heard began."""
        return line.position(now - self._player.onset.lag)

    def _hear_figure(self, now: int) -> None:
        if (keys := self._player.left_hand) and (line := self._grid.step):
            self._quantizer.hold_left(self._figure.hear(now, keys, line))

    def _choose(self, now: int) -> bool:
        """Returns whether the chord changed."""
        self.step.move(Move.CHOOSE)
        if self._player.left_hand and (now >= self._stroke_is_whole or not self._leader.chord):
            self._hear_figure(now)
        step, line = self._quantizer.step, self._grid.step
        choice = self._harmony.harmonizer.choose(step._replace(time=line.time) if line else step)  # It may have moved.
        still = self._timekeeper.player_stopped and now - self._player.onset.time > CLOSING * step.seconds * SECOND
        if still and not choice.in_form and self._leader.is_home:
            return False
        return self._leader.take_up(now, choice, line, step.left)
