"""Finds the melody in keyboard playing, as a line of single notes.

The melody is the top voice, wherever on the keyboard it lies. Until there is proof of a left hand, every note is taken
for melody but one far under it. Proof is a note struck with a higher one, or one that shares time with a higher one for
longer than legato does. From then on a note goes to the hand that it is nearer to, until the proof is some seconds old.
"""

from collections import deque
from typing import NamedTuple

from sideman.engine.events import ALL_NOTES_OFF, ALL_SOUND_OFF, CONTROL, DRUMS, NOTE_OFF, NOTE_ON, SUSTAIN, Midi
from sideman.engine.pulse.timeline import MILLISECOND, NEVER, SECOND

TOGETHER = 35 * MILLISECOND  # notes this close are one onset
LEGATO = 150 * MILLISECOND  # keys of one line may overlap by this much, or by a quarter of the longer's length
PROOF_LASTS = 5 * SECOND
RECENT = 8  # notes that say where a hand lies
APART, FAR = 5, 15  # semitones: the least between the hands, and more than a melody leaps


class Onset(NamedTuple):
    time: int
    pitch: int
    velocity: int
    held_before: int  # how long the key of the melody note before was down


class Listener:
    def __init__(self, split: int | None = None) -> None:
        """Given a split, the notes under it are the left hand's and no others."""
        self._split = split
        self.pitch: int | None = None  # the melody note that sounds
        self.onset = Onset(-NEVER, 0, 0, 0)  # its own, or that of the first note struck with it
        self.recent: deque[int] = deque(maxlen=RECENT)
        self.loudness = 80.0  # a running mean of velocities
        self.left_hand: set[int] = set()  # its keys that are down
        self._left: deque[int] = deque(maxlen=RECENT)
        self._proved = self._released = -NEVER
        self._keys: dict[int, int] = {}  # when each that is down was struck
        self._pedal = False

    @property
    def is_silent(self) -> bool:
        return not self._keys and not self._pedal

    def has_left_hand(self, time: int) -> bool:
        return time - self._proved <= PROOF_LASTS

    def strike(self, message: Midi) -> bool:
        """Takes a note-on. Returns whether it is the melody."""
        time, (status, pitch, velocity) = message
        if status & 0x0F == DRUMS:
            return False
        self._keys[pitch] = time
        if time - self.onset.time > PROOF_LASTS and not self.has_left_hand(time) and len(self._keys) == 1:
            self.recent.clear()
        if self.recent and time - self.onset.time <= TOGETHER:
            lower, upper = sorted((pitch, self.recent[-1]))
            if self._split is None and upper - lower != 12:  # an octave is one hand's
                self._prove(lower, upper, time)
            if pitch == lower:
                return self._is_left(pitch, time) and self._give_left(pitch)
            self.recent.pop()
        elif self._is_left(pitch, time):
            return self._give_left(pitch)
        else:
            held = (self._released if self._released >= self.onset.time else time) - self.onset.time
            self.onset = Onset(time, pitch, velocity, min(held, PROOF_LASTS))
            self.loudness += (velocity - self.loudness) / (4 if self.recent else 1)
        self.recent.append(pitch)
        self.pitch = pitch
        return True

    def hear(self, message: Midi) -> bool:
        """Takes any other message. Returns whether it ends the melody note."""
        time, data = message
        kind = data[0] & 0xF0
        if kind in (NOTE_OFF, NOTE_ON) and data[0] & 0x0F != DRUMS and data[1] in self._keys:
            self._release(data[1], time)
        elif kind == CONTROL and data[1] == SUSTAIN:
            self._pedal = data[2] >= 64
        elif kind == CONTROL and data[1] in (ALL_SOUND_OFF, ALL_NOTES_OFF):
            self._keys.clear()
            self.left_hand.clear()
            self._pedal = False
        if self.pitch is None or self._pedal or self.pitch in self._keys:
            return False
        self.pitch = None
        return True

    def _release(self, pitch: int, time: int) -> None:
        struck = self._keys.pop(pitch)
        self.left_hand.discard(pitch)
        if pitch == self.pitch:
            self._released = time
        for other, other_struck in self._keys.items() if self._split is None else ():
            shared, longer = time - max(struck, other_struck), time - min(struck, other_struck)
            doubled = abs(other - pitch) == 12 and abs(other_struck - struck) <= TOGETHER
            if shared > max(LEGATO, longer / 4) and not doubled:
                self._prove(min(pitch, other), max(pitch, other), time)

    def _prove(self, lower: int, upper: int, time: int) -> None:
        """The lower of two notes that sound together is the left hand's, if they are not both in one hand."""
        if upper - lower < APART:
            return
        self._proved = time
        self._left.append(lower)
        if lower in self._keys:
            self.left_hand.add(lower)
        if upper in self.recent:  # what was taken for melody down there was not
            self.recent = deque((pitch for pitch in self.recent if pitch > lower + 1), RECENT)

    def _is_left(self, pitch: int, time: int) -> bool:
        if self._split is not None:
            self._proved = time if pitch < self._split else self._proved
            return pitch < self._split
        if not self.recent:
            return False
        last = self.recent[-1]
        if not self.has_left_hand(time):
            self._left.clear()
            return pitch <= min(self.recent) - FAR and time - self.onset.time < SECOND
        from_melody = (last - pitch + min(self.recent) - pitch) / 2
        return from_melody > max(pitch - max(self._left), 0) + 2 or (last in self._keys and last - pitch > 9)

    def _give_left(self, pitch: int) -> bool:
        self.left_hand.add(pitch)
        return False
