"""Decides from the network's opinions when a key goes down, how it bends, and when it comes up.

A note is struck as soon as both its beginning and its pitch are sure, so a clean one is early and a scoop waits.
Keys and bends are in the player's own tuning. A bend follows the note's centre, and not its vibrato.
"""

from dataclasses import dataclass

import numpy as np

from sideman.engine.events import MELODY, NOTE_OFF, NOTE_ON, Heard, Midi
from sideman.engine.midi.pitch_bend import bend_message
from sideman.engine.sound.model import AGES
from sideman.engine.sound.opinions import Opinion
from sideman.engine.sound.spectrum import FRAME
from sideman.engine.sound.tuning import Tuning
from sideman.engine.time.units import NEVER

# Chances.
BEGUN, REPEATED, HASTY = 0.6, 0.8, 0.98  # that a note needs: any, one on the same pitch, and one that is soon as well
SURE, CLEAR, GONE = 0.8, 0.7, 0.3  # of a pitch that can be struck, of a note that can be followed, and of one that ends
GROWTH = 0.25  # the most that the chance of a pitch is taken to grow in a frame
# Frames.
SOONEST, IMPATIENT, LATEST = 5.0, 9, 13  # ages: a note may be struck, needs less and less of its pitch, and needs none
APART, SOON = 6, 20  # from one beginning to the next
FADING, UNANNOUNCED = 3, 12  # before a note is released, and before one is struck whose beginning was missed
REST = 100  # with no note, after which a faint one on a key of the band's is taken for the band's
LONG = 25  # of a note that tells the tuning all that one can
# Semitones.
SAME, LEAP, FINEST = 0.8, 1.5, 0.15  # from a note to its repeat, to one that is more than a bend, and the least bend
RISING = 0.12  # in a frame, when a scoop is still on its way

FAINT = 5.0  # decibels under the player's usual loudness
FOLLOWING = 0.12  # the share of the way to the network's pitch that a note goes in a frame
USUAL_VELOCITY, PER_DECIBEL, RECENT = 80, 2.5, 40  # The usual velocity is that of the mean of so many notes.

_MIDDLES = np.arange(AGES) + 0.5


@dataclass
class Note:
    key: int
    first: float  # its pitch when it was struck
    pitch: float
    frames: int = 0


class Keyboard:
    def __init__(self) -> None:
        self._tuning = Tuning()
        self._note: Note | None = None
        self._began, self._bend = -NEVER, 0.0
        self._pitch = self._sure = 0.0  # in the last frame
        self._fading = self._astray = 0  # frames on end with no note, and with one that has not been struck
        self._resting = 0  # frames since a key was down
        self._count, self._usual = 0, 0.0  # of the notes, and their loudness

    def follow(self, now: Opinion) -> list[Heard | Midi]:
        note, is_clear = self._note, min(now.sounding, now.sure) > CLEAR
        away = abs(now.pitch - note.pitch) if note else np.inf
        self._fading = self._fading + 1 if now.sounding < GONE else 0
        self._astray = self._astray + 1 if is_clear and away >= LEAP else 0
        age = self._new_age(now, away < SAME)
        self._sure = min(now.sure, self._sure + GROWTH)
        is_rising, self._pitch = now.pitch - self._pitch > RISING, now.pitch
        self._resting = 0 if note else self._resting + 1
        if self._count and self._resting > REST and now.shadow and now.loudness < self._usual - FAINT:
            self._astray = 0
            return []
        is_settled = not is_rising and self._sure > SURE * min((LATEST - age) / (LATEST - IMPATIENT), 1)
        if age >= (SOONEST if is_settled else LATEST):
            return self._strike(now, age)
        if self._astray >= UNANNOUNCED:
            return self._strike(now, UNANNOUNCED)
        if self._fading >= FADING:
            return self.release(now.time)
        if not note or not is_clear or age or away >= LEAP:
            return []
        note.frames += 1
        note.pitch += FOLLOWING * (now.pitch - note.pitch)
        bend = note.pitch - self._tuning.offset - note.key
        if abs(bend) > LEAP:  # It has slid to another note.
            return self._strike(now, 0)
        return self._bent(now.time, bend) if abs(bend - self._bend) > FINEST else []

    def release(self, time: int) -> list[Heard | Midi]:
        note, self._note = self._note, None
        if note is None:
            return []
        self._tuning.hear(note.first, note.pitch, min(note.frames / LONG, 1))
        return [Midi(time, (NOTE_OFF | MELODY, note.key, 0))]

    def _new_age(self, now: Opinion, is_repeat: bool) -> float:
        """Returns the age in frames of a note that has begun since the last, or 0 if there is none."""
        if now.young < BEGUN:
            return 0
        since = (now.time - self._began) // FRAME
        ages = now.ages[: max(since - APART, 0)]
        chance = float(ages.sum())
        age = float(ages @ _MIDDLES[: len(ages)]) / (chance + 1e-9)
        needed = BEGUN if not is_repeat else HASTY if since - age < SOON else REPEATED
        return age if chance > needed else 0

    def _strike(self, now: Opinion, age: float) -> list[Heard | Midi]:
        events = self.release(now.time) + (self._bent(now.time, 0) if self._bend else [])
        self._note = Note(self._tuning.key(now.pitch), now.pitch, now.pitch)
        self._began, self._astray = max(now.time - round(age * FRAME), self._began + FRAME, 0), 0
        self._count = min(self._count + 1, RECENT)
        self._usual += (now.loudness - self._usual) / self._count
        velocity = min(max(round(USUAL_VELOCITY + PER_DECIBEL * (now.loudness - self._usual)), 20), 127)
        return [*events, Heard(now.time, (NOTE_ON | MELODY, self._note.key, velocity), self._began)]

    def _bent(self, time: int, bend: float) -> list[Heard | Midi]:
        self._bend = bend
        return [Midi(time, bend_message(MELODY, bend))]
