"""Knows which of the band's notes the microphone may be hearing.

Neither the delay nor the synth is known, so it says only how lately each key was struck and released.
"""

from collections import deque

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.events import CONTROL, DRUMS, NOTE_OFF, NOTE_ON, SILENCERS, Midi
from sideman.engine.time.units import MILLISECOND, NEVER

KEYS = 128
DRUM_KINDS = 3  # which follow the keys: drums with a pitch, cymbals, and the rest
PITCHED_DRUMS, CYMBALS = (35, 36, 41, 43, 45, 47, 48, 50), (42, 44, 46, 49, 51, 52, 53, 55, 57, 59)
DELAY, RINGING, FRESH = 350 * MILLISECOND, 1500 * MILLISECOND, 700 * MILLISECOND  # the longest of each
MOST_WAITING = 2**16  # messages


class Loudspeakers:
    def __init__(self) -> None:
        self._waiting: deque[Midi] = deque(maxlen=MOST_WAITING)
        self._down: set[tuple[int, int]] = set()  # channels and keys
        self._struck, self._released = np.full((2, KEYS + DRUM_KINDS), -float(NEVER))

    def expect(self, message: Midi) -> None:
        self._waiting.append(message)

    def at(self, times: Array) -> Array:
        """Returns (times, 2, KEYS + DRUM_KINDS): how far each key may still sound, and how fresh it is, from 0 to 1."""
        rolls, done = np.empty((len(times), 2, len(self._struck)), np.float32), 0
        while done < len(times):
            while self._waiting and self._waiting[0].time < times[done]:
                self._take(self._waiting.popleft())
            until = int(times.searchsorted(self._waiting[0].time, "right")) if self._waiting else len(times)
            now = times[done:until, None]
            rolls[done:until, 0] = 1 - (now - DELAY - self._released) / RINGING
            rolls[done:until, 1] = 1 - (now - self._struck) / FRESH
            done = until
        return rolls.clip(0, 1)

    def _take(self, message: Midi) -> None:
        time, data = message
        kind, channel = data[0] & 0xF0, data[0] & 0x0F
        if message.is_note_on and channel == DRUMS:
            self._struck[KEYS + (0 if data[1] in PITCHED_DRUMS else 1 if data[1] in CYMBALS else 2)] = time
        elif message.is_note_on:
            self._down.add((channel, data[1]))
            self._struck[data[1]], self._released[data[1]] = time, NEVER
        elif kind in (NOTE_ON, NOTE_OFF):
            self._release({(channel, data[1])}, time)
        elif kind == CONTROL and data[1] in SILENCERS:
            self._release({note for note in self._down if note[0] == channel}, time)

    def _release(self, notes: set[tuple[int, int]], time: int) -> None:
        keys = {key for _, key in notes & self._down}
        self._down -= notes
        self._released[list(keys - {key for _, key in self._down})] = time
