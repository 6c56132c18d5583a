"""Changes the rate of a stream of sound, with half a millisecond's delay.

soxr and its like filter by FFT, so they hold a stream back by 20 to 40 ms, which is half the time that a note takes
to be known. This is a plain windowed sinc, which needs no sample from the future.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sideman.engine.base.kernels import Array

CROSSINGS = 8  # of the sinc, on each side
PHASES = 512  # places between two samples that have a filter of their own
PASSED = 0.9  # the share of the narrower band that is kept


class Resampler:
    def __init__(self, source: int, target: int) -> None:
        self._source, self._target = source, target
        band = PASSED * min(target / source, 1)
        half = math.ceil(CROSSINGS / band)
        distances = np.arange(1 - half, half + 1) - np.arange(PHASES)[:, None] / PHASES
        filters = np.sinc(band * distances) * np.cos(np.pi / 2 * distances / half) ** 2
        self._filters = (filters / filters.sum(1, keepdims=True)).astype(np.float32)
        self._past = np.zeros(2 * half - 1, np.float32)
        self._taken = self._given = 0  # samples

    def convert(self, block: Array) -> Array:
        """Takes the next mono samples. What it returns does not depend on how the stream is cut into blocks."""
        if self._source == self._target or not len(block):
            return block
        samples, first = np.concatenate([self._past, block]), self._taken
        self._past, self._taken = samples[len(block) :], first + len(block)
        numbers = np.arange(self._given, -(-self._taken * self._target // self._source))
        self._given += len(numbers)
        latest, rest = np.divmod(numbers * self._source, self._target)
        windows = sliding_window_view(samples, self._filters.shape[1])[latest - first]
        converted: Array = np.einsum("ij,ij->i", windows, self._filters[rest * PHASES // self._target])
        return converted
