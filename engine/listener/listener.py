"""Finds the melody in keyboard playing, as a line of single notes.

The melody is the top voice, wherever on the keyboard it lies. Until there are signs of a left hand, every note is
taken for melody but one far under it. A sign is a note struck with a higher one, or one that shares time with a higher
one as legato does not. One sign may be a slip of the finger. After two, a note goes to the hand that it is nearer to,
until the last sign is some seconds old. A note that was made out in sound is always the melody's.
"""

from collections import deque

from sideman.engine.events import CONTROL, NOTE_OFF, NOTE_ON, RESET_CONTROLLERS, SILENCERS, SUSTAIN, Heard, Midi
from sideman.engine.listener.player import Onset
from sideman.engine.midi.pitch_bend import Bends, Scoop
from sideman.engine.time.units import MILLISECOND, NEVER, SECOND

TOGETHER = 35 * MILLISECOND  # notes this close are one onset
LEGATO, SHARING = 250 * MILLISECOND, 100 * MILLISECOND  # overlaps that are signs: of keys in turn, or one in another
SIGNS_LAST = LONGEST_IDLE = 5 * SECOND
LONGEST_KEY, LONGEST_PEDAL = 30 * SECOND, 60 * SECOND  # after which their release is taken to have been lost
RECENT = 8  # notes that say where a hand lies
APART, FAR = 5, 15  # semitones: the least between the hands, and more than a melody leaps


class Listener:
    """Keeps up to date all that `Player` describes."""

    def __init__(self, split: int | None = None) -> None:
        """Given a split, the notes under it are the left hand's and no others."""
        self._split = split
        self.pitch: int | None = None
        self.onset = self.struck = Onset(-NEVER, 0, 0, 0)  # The second is the latest of either hand.
        self.recent: deque[int] = deque(maxlen=RECENT)
        self.loudness, self.interval, self.lag = 80.0, float(SECOND), 0
        self.left_hand: dict[int, int] = {}
        self._left: deque[int] = deque(maxlen=RECENT)  # the pitches of the latest signs
        self._last_sign = self._released = -NEVER
        self._keys: dict[int, int] = {}  # when each that is down was struck
        self._pedal, self._pedalled = False, 0  # whether it is down, and when it last moved
        self._bends, self._channel = Bends(), 0  # that of the melody note
        self._scoop = Scoop()

    @property
    def exact_pitch(self) -> float | None:
        """Returns the pitch of the melody note, with its bend."""
        if self.pitch is None:
            return None
        bent = self.pitch + self._scoop.bend
        return min(max(bent, 1), 127)

    @property
    def is_silent(self) -> bool:
        return not self._keys and not self._pedal

    @property
    def overdue(self) -> int:
        """Returns when a key, or the pedal with no new note, will have been down for longer than anyone means."""
        pedal = max(self._pedalled, self.onset.time) + LONGEST_PEDAL if self._pedal else NEVER
        return min(min(self._keys.values()) + LONGEST_KEY, pedal) if self._keys else pedal

    def lost_release(self, now: int) -> Midi:
        """Returns the message that is overdue."""
        key = next((key for key, struck in self._keys.items() if struck + LONGEST_KEY <= now), None)
        return Midi(now, (CONTROL, SUSTAIN, 0) if key is None else (NOTE_OFF, key, 0))

    def restart(self) -> None:
        """Forgets where the hands lay."""
        self.recent.clear()
        self._left.clear()

    def has_left_hand(self, time: int) -> bool:
        return len(self._left) > 1 and time - self._last_sign <= SIGNS_LAST

    def strike(self, message: Midi | Heard) -> bool:
        """Takes a note-on. Returns whether it is the melody."""
        time, (status, pitch, velocity), lag = message.time, message.data, 0
        if isinstance(message, Heard):
            time = min(max(message.began, self.struck.time + TOGETHER + 1), time)
            lag = message.time - time
        if self._bends.is_drum(status):
            return False
        if time - self._last_sign > SIGNS_LAST:
            self._left.clear()
            if time - self.onset.time > SIGNS_LAST and not self._keys:
                self.recent.clear()
        self._keys[pitch] = time
        idle = min(max(time - self._released, 0), LONGEST_IDLE)
        self.struck = Onset(time, pitch, velocity, idle, len(self._keys) - 1, False, lag)
        if self.recent and time - self.onset.time <= TOGETHER and not (lag or self.onset.lag):
            under = pitch <= self.recent[-1]
            if not under:
                self.recent[-1] = self.pitch = pitch
                self.onset = self.struck = self.onset._replace(pitch=pitch)
                self._channel = status & 0x0F
                self._scoop.strike(time, self._bends.of(self._channel))
            self._sort_together(time)
            return not under
        if not lag and self._is_left(pitch, time):
            self.left_hand[pitch] = time
            return False
        self.interval += (min(time - self.onset.time, SECOND) - self.interval) / 2
        self.onset = self.struck = self.struck._replace(is_melody=True)
        self.lag = (3 * self.lag + lag) // 4 if self.lag and lag else lag
        self.loudness += (velocity - self.loudness) / (4 if self.recent else 1)
        self.recent.append(pitch)
        self.pitch, self._channel = pitch, status & 0x0F
        self._scoop.strike(time, self._bends.of(self._channel))
        return True

    def hear(self, message: Midi) -> None:
        """Takes any other message."""
        time, data = message
        kind = data[0] & 0xF0
        self._bends.hear(data)
        self._scoop.follow(time, self._bends.of(self._channel))
        if kind in (NOTE_OFF, NOTE_ON) and not self._bends.is_drum(data[0]) and data[1] in self._keys:
            self._release(data[1], time)
        elif kind == CONTROL and data[1] in (SUSTAIN, RESET_CONTROLLERS):
            self._pedal = data[1] == SUSTAIN and data[2] >= 64
            self._pedalled = time
        elif kind == CONTROL and data[1] in SILENCERS:
            self.let_go()
        if not self._pedal and self.pitch not in self._keys:
            self.pitch = None

    def let_go(self) -> None:
        self._keys.clear()
        self.left_hand.clear()
        self._pedal, self.pitch = False, None

    def _sort_together(self, time: int) -> None:
        """Gives the left hand its share of the latest onset. A bare octave is one hand's."""
        top = self.recent[-1]
        under = [key for key, struck in self._keys.items() if struck >= self.onset.time and key < top]
        if under != [top - 12] or self._split is not None:
            for key in under:
                if key not in self.left_hand:
                    self._note_sign(key, top, time)

    def _release(self, pitch: int, time: int) -> None:
        struck = self._keys.pop(pitch)
        self.left_hand.pop(pitch, None)
        self._released = time - self.lag
        for other, other_struck in self._keys.items():
            in_turn, together = other_struck - struck > TOGETHER, abs(other_struck - struck) <= TOGETHER
            enough = max(LEGATO, 0.45 * (time - struck)) if in_turn else SHARING
            if time - max(struck, other_struck) > enough and not (together and abs(other - pitch) == 12):
                self._note_sign(min(pitch, other), max(pitch, other), time)

    def _note_sign(self, lower: int, upper: int, time: int) -> None:
        """The lower of two notes that sound together is the left hand's, unless they are both in one hand."""
        if upper - lower < APART if self._split is None else lower >= self._split:
            return
        self._last_sign = time
        self._left.append(lower)
        if lower in self._keys:
            self.left_hand[lower] = self._keys[lower]
        if upper in self.recent and len(self._left) > 1:  # what was taken for melody down there was not
            self.recent = deque((pitch for pitch in self.recent if pitch > lower + 1 or pitch == upper), RECENT)

    def _is_left(self, pitch: int, time: int) -> bool:
        if self._split is not None:
            if pitch < self._split:
                self._note_sign(pitch, 128, time)
            return pitch < self._split
        if not self.recent:
            return False
        last, lowest = self.recent[-1], min(self.recent)
        if not self._left or (len(self._left) == 1 and not (self.left_hand and last in self._keys)):
            return pitch <= lowest - FAR and time - self.onset.time < SECOND
        from_melody = (last + lowest) / 2 - pitch
        return from_melody > max(pitch - max(self._left), 0) + 2 or (last in self._keys and last - pitch > 9)
