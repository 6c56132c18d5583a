"""Fits the note tracker to sound as it comes: at any rate, in any number of channels, and perhaps damaged."""

import numpy as np

from sideman.engine.base.errors import SidemanError
from sideman.engine.base.kernels import Array
from sideman.engine.events import Heard, Midi
from sideman.engine.sound.tracker import RATE, NoteTracker
from sideman.models.store.hearing import shipped_hearing
from sideman.realtime.sound.lines import HIGHEST_RATE, LOWEST_RATE
from sideman.realtime.sound.resampler import Resampler

LOUDEST = 8.0  # A floating-point sample may be over full scale, but not by more than this.


class Hearing:
    def __init__(self, rate: int) -> None:
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise SidemanError(f"its rate of {rate:,} Hz is not between {LOWEST_RATE:,} and {HIGHEST_RATE:,}")
        self.tracker, self._resampler = NoteTracker(shipped_hearing()), Resampler(rate, RATE)

    def hear(self, block: Array) -> list[Heard | Midi]:
        """Takes float32 samples, shaped (frames, channels). Events are stamped from the first sample."""
        mono = np.where(np.abs(block) <= LOUDEST, block, 0).mean(1, dtype=np.float32)
        return self.tracker.hear(self._resampler.convert(mono))
