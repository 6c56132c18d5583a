"""Cuts sound into frames, and gives each two spectra on a scale of pitch.

A long window tells a low voice's harmonics apart. It leans towards the present, so that it is not late. A short one
shows the moment at which something changes.
"""

import numpy as np

from sideman.engine.base.kernels import Array, kernel
from sideman.engine.time.units import SECOND

RATE, HOP = 16_000, 160  # samples in a second, and from one frame to the next
FRAME = HOP * SECOND // RATE
LONG, FALL, SHORT = 1024, 256, 400  # samples: the long window, its falling end, and the short window
LOWEST, FINENESS, BINS = 34, 3, 256  # the key of the first bin, the bins in a semitone, and all of them
FAINTEST = 1e-7  # of full scale

_WINDOWS = np.r_[np.hanning(2 * (LONG - FALL))[: LONG - FALL], np.hanning(2 * FALL)[FALL:]], np.hanning(SHORT)


def hertz(pitch: Array | float) -> Array:
    return np.asarray(440 * 2 ** ((pitch - 69) / 12))


class Spectra:
    def __init__(self) -> None:
        self._samples = np.zeros(LONG - HOP, np.float32)
        cycles = hertz(LOWEST + (np.arange(2 * BINS + 1) - 1) / 2 / FINENESS) / RATE  # at each bin's edges and middle
        self._ways = [
            ((2 * window / window.sum()).astype(np.float32), size, cycles * size)
            for window, size in zip(_WINDOWS, (2 * LONG, LONG), strict=True)
        ]

    def of(self, block: Array) -> Array:
        """Returns the magnitudes, (frames, 2, BINS), of the frames that these samples complete."""
        samples = np.concatenate((self._samples, block), dtype=np.float32)
        count = (len(samples) - LONG) // HOP + 1
        self._samples, spectra = samples[count * HOP :], np.empty((count, 2, BINS), np.float32)
        if count:
            frames = np.ndarray((count, LONG), np.float32, samples, strides=(4 * HOP, 4))
            for way, (window, size, places) in enumerate(self._ways):
                _by_pitch(np.abs(np.fft.rfft(frames[:, -len(window) :] * window, size)), places, spectra, way)
        return spectra


@kernel
def _by_pitch(magnitudes: Array, places: Array, spectra: Array, way: int) -> None:
    """Gives each bin the magnitude at its middle, or a greater one between its edges."""
    for frame in range(len(magnitudes)):
        row = magnitudes[frame]
        for n in range(BINS):
            under = int(places[2 * n + 1])
            most = row[under] + (places[2 * n + 1] - under) * (row[under + 1] - row[under])
            for line in range(int(places[2 * n]) + 1, int(places[2 * n + 2]) + 1):
                most = max(most, row[line])
            spectra[frame, way, n] = most + FAINTEST
