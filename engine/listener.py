"""Reduces what the player does to a line of single notes."""

from collections import deque

from sideman.engine.events import ALL_NOTES_OFF, ALL_SOUND_OFF, CONTROL, NOTE_OFF, NOTE_ON, SUSTAIN, Midi
from sideman.engine.pulse.timeline import MILLISECOND, NEVER

TOGETHER = 35 * MILLISECOND  # notes this close are one onset, and the top one is the melody
RECENT = 8  # notes that say how low the melody lies


class Listener:
    def __init__(self) -> None:
        self.pitch: int | None = None  # the melody note that sounds
        self.onset = -NEVER  # when it was struck, or the first note struck with it
        self.recent: deque[int] = deque(maxlen=RECENT)
        self.loudness = 80.0  # a running mean of velocities
        self._keys: set[tuple[int, int]] = set()  # channel and pitch
        self._pedal = False

    @property
    def is_silent(self) -> bool:
        return not self._keys and not self._pedal

    def strike(self, message: Midi) -> bool:
        """Takes a note-on. Returns whether it is the melody."""
        time, (status, pitch, velocity) = message
        self._keys.add((status & 0x0F, pitch))
        if time - self.onset > TOGETHER:
            self.onset = time
            self.loudness += (velocity - self.loudness) / (4 if self.recent else 1)
            self.recent.append(pitch)
        elif pitch > self.recent[-1]:
            self.recent[-1] = pitch
        else:
            return False
        self.pitch = pitch
        return True

    def hear(self, message: Midi) -> bool:
        """Takes any other message. Returns whether it ends the melody note."""
        kind, channel = message.data[0] & 0xF0, message.data[0] & 0x0F
        if kind in (NOTE_OFF, NOTE_ON):
            self._keys.discard((channel, message.data[1]))
        elif kind == CONTROL and message.data[1] == SUSTAIN:
            self._pedal = message.data[2] >= 64
        elif kind == CONTROL and message.data[1] in (ALL_SOUND_OFF, ALL_NOTES_OFF):
            self._keys.clear()
            self._pedal = False
        if self.pitch is None or self._pedal or any(pitch == self.pitch for _, pitch in self._keys):
            return False
        self.pitch = None
        return True
