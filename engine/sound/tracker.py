"""Turns sound into the events of a keyboard. It finds the pitch by YIN, and starts a note where that settles."""

from collections import deque
from typing import NamedTuple

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.events import DRUMS, NOTE_OFF, NOTE_ON, Heard, Midi
from sideman.engine.time.units import MILLISECOND, SECOND

RATE, HOP, WINDOW, LONGEST = 16_000, 160, 320, 256  # samples
FRAME = HOP * SECOND // RATE
ECHO = 600 * MILLISECOND  # for which the band's note may be heard after its release


class HearingModel(NamedTuple):
    roughest: float = 0.25  # YIN's measure, above which a frame has no pitch
    settled: float = 0.6  # semitones within which the latest frames must lie
    frames: int = 6
    leap: float = 0.9  # semitones from the note at which another starts
    dip: float = 5.0  # decibels by which a repeated note rises out of a dip


def yin(samples: Array, roughest: float) -> float | None:
    """Returns the pitch of the latest samples (de Cheveigné and Kawahara, 2002)."""
    back = samples[::-1].astype(float)
    energy = np.r_[0, np.cumsum(back**2)]
    difference = energy[WINDOW] + energy[WINDOW:] - energy[:-WINDOW] - 2 * np.correlate(back, back[:WINDOW])
    rough = (difference * np.arange(LONGEST + 1) + 1e-9) / (np.cumsum(difference) + 1e-9)
    dips = np.flatnonzero((rough[3:-1] < max(rough[3:].min() + 0.05, 0.1)) & (rough[3:-1] <= rough[4:])) + 3
    if not len(dips) or rough[dips[0]] > roughest:
        return None
    before, at, after = difference[dips[0] - 1 : dips[0] + 2]
    period = dips[0] + np.clip((before - after) / (2 * (before - 2 * at + after) + 1e-12), -1, 1)
    return float(69 + 12 * np.log2(RATE / period / 440))


class NoteTracker:
    def __init__(self, model: HearingModel) -> None:
        self._model, self._time = model, 0
        self._samples = np.zeros(WINDOW + LONGEST - HOP, np.float32)
        self._pitches: deque[float] = deque(maxlen=model.frames)
        self._levels: deque[float] = deque(maxlen=20)
        self._key: int | None = None
        self._pitch, self._unpitched = 0.0, 0
        self._band: dict[int, int] = {}  # until when each of its keys may be heard

    def expect(self, message: Midi) -> None:
        """Takes note of what the band sends to the loudspeakers."""
        if message.data[0] & 0xF0 in (NOTE_ON, NOTE_OFF) and message.data[0] & 0x0F != DRUMS:
            self._band[message.data[1]] = message.time + (60 * SECOND if message.is_note_on else ECHO)

    def hear(self, block: Array) -> list[Heard | Midi]:
        """Takes mono samples at RATE. Events are stamped in microseconds from the first sample."""
        self._samples, events = np.r_[self._samples, block], []
        while len(self._samples) >= WINDOW + LONGEST:
            self._time += FRAME
            events += self._frame(self._samples[: WINDOW + LONGEST])
            self._samples = self._samples[HOP:]
        return events

    def finish(self) -> list[Heard | Midi]:
        """Releases the note that sounds."""
        key, self._key = self._key, None
        return [] if key is None else [Midi(self._time, (NOTE_OFF, key, 0))]

    def _frame(self, samples: Array) -> list[Heard | Midi]:
        model, pitch = self._model, yin(samples, self._model.roughest)
        self._levels.append(10 * np.log10(np.mean(samples[-WINDOW:] ** 2) + 1e-12))
        if pitch is None or pitch > 110:
            self._pitches.clear()
            self._unpitched += 1
            return self.finish() if self._unpitched > 2 else []
        self._pitches.append(pitch)
        self._unpitched = 0
        if len(self._pitches) < model.frames or max(self._pitches) - min(self._pitches) > model.settled:
            return []
        levels = np.array(self._levels)
        low = int(levels.argmin())
        again = min(levels[: low + 1].max(), levels[-1]) - levels[low] > model.dip
        if self._key is not None and abs(pitch - self._pitch) < model.leap and not again:
            self._pitch += (pitch - self._pitch) / 8
            return []
        key = round(pitch)
        if abs(pitch - key) < 0.06 and any(t > self._time and (k - key) % 12 == 0 for k, t in self._band.items()):
            return []
        events = self.finish()
        self._key, self._pitch = key, pitch
        self._levels.clear()
        return [*events, Heard(self._time, (NOTE_ON, key, 80), max(self._time - (model.frames + 2) * FRAME, 0))]
