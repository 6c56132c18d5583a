"""Finds the player's pitch in each frame.

One small network judges every candidate pitch alike, by what lies at that pitch's harmonics and between them: now, a
moment ago, in the background, and among the band's notes. This is the harmonic stacking of Bittner et al. (2017).
"""

from typing import NamedTuple

import numpy as np

from sideman.engine.base.kernels import Array, kernel, subkernel
from sideman.engine.sound.spectrum import BINS, FINENESS, LOWEST

CANDIDATES = 224  # the first bins, which reach a piccolo's top C
PLANES = LONG, SHORT, LATELY, BACKGROUND, SOUNDING, FRESH, HEIGHT = range(7)
MARGIN, WIDTH = 72, 420  # a plane's bins under the first, and in all
HARMONICS = {
    LONG: (1 / 3, 1 / 2, 2 / 3, 0.94, 0.98, 1, 1.02, 1.06, 4 / 3, 1.5, 1.96, 2, 2.04, 2.5, 2.94, 3, 3.06, 3.5, 4, 4.5,
           5, 6, 7, 8),
    SHORT: (1 / 2, 1, 1.5, 2, 3, 4, 5, 6),
    LATELY: (1, 2, 3, 4, 5),
    BACKGROUND: (1, 2, 3, 4),
    SOUNDING: (1 / 4, 1 / 3, 1 / 2, 1, 2, 3),
    FRESH: (1 / 3, 1 / 2, 1, 2),
    HEIGHT: (1,),
}  # fmt: skip
# Where each of the first candidate's inputs lies in the planes, when they are laid end to end. They come in fours.
TAPS = np.array(
    [plane * WIDTH + MARGIN + round(12 * FINENESS * np.log2(h)) for plane, those in HARMONICS.items() for h in those]
)
FADING = 0.15, 0.012  # the share of a frame in what was heard lately, and in the background


class SalienceLayers(NamedTuple):
    """Each is float32 (inputs + 1, outputs), with the bias in its last row."""

    first: Array
    second: Array
    last: Array  # gives the odds of a candidate against there being no player, as a logarithm


class Pitches(NamedTuple):
    """Describes the best candidate of each frame."""

    pitch: Array  # in semitones, between the bins
    chance: Array  # that the player is at that pitch
    grounds: Array  # (frames, many): its inputs, and what the second layer made of them


class Planes:
    def __init__(self) -> None:
        self._past = np.zeros((2, BINS), np.float32)

    def of(self, spectra: Array, rolls: Array) -> Array:
        """Returns (frames, planes * WIDTH). Magnitudes are measured against the frame's greatest."""
        planes = np.zeros((len(spectra), len(PLANES), WIDTH), np.float32)
        _fill(spectra, rolls, self._past, planes)
        return planes.reshape(len(spectra), len(PLANES) * WIDTH)


def best_pitches(layers: SalienceLayers, planes: Array) -> Pitches:
    found = np.empty((2, len(planes)), np.float32)
    grounds = np.empty((len(planes), len(TAPS) + layers.second.shape[1]), np.float32)
    _judge(*layers, TAPS, planes, found, grounds)
    return Pitches(found[0], found[1], grounds)


@kernel
def _fill(spectra: Array, rolls: Array, past: Array, planes: Array) -> None:
    for frame in range(len(spectra)):
        now, plane, most = spectra[frame], planes[frame], np.float32(0)
        for n in range(BINS):
            most = max(most, now[LONG, n], now[SHORT, n])
        for way in range(2):
            present, earlier, faded = plane[way, MARGIN:], plane[LATELY + way, MARGIN:], past[way]
            for n in range(BINS):
                present[n] = np.sqrt(np.sqrt(now[way, n] / most))
            for n in range(BINS):
                earlier[n] = min(np.sqrt(np.sqrt(faded[n] / most)), np.float32(1.5))
                faded[n] += np.float32(FADING[way]) * (now[LONG, n] - faded[n])
            for key in range(LOWEST - MARGIN // FINENESS + 1, LOWEST + BINS // FINENESS):
                place, value = MARGIN + (key - LOWEST) * FINENESS, rolls[frame, way, key]
                plane[SOUNDING + way, place] = value
                plane[SOUNDING + way, place - 1] = plane[SOUNDING + way, place + 1] = value / 2
        for n in range(CANDIDATES):
            plane[HEIGHT, MARGIN + n] = 1 - n / CANDIDATES


@subkernel
def _layer(inputs: Array, weights: Array, outputs: Array, least: np.float32) -> None:
    """Applies a layer to all the candidates side by side."""
    for unit in range(len(outputs)):
        for n in range(CANDIDATES):
            outputs[unit, n] = weights[-1, unit]
        for i in range(0, len(inputs), 4):
            a, b, c, d = weights[i, unit], weights[i + 1, unit], weights[i + 2, unit], weights[i + 3, unit]
            for n in range(CANDIDATES):
                outputs[unit, n] += (
                    a * inputs[i, n] + b * inputs[i + 1, n] + c * inputs[i + 2, n] + d * inputs[i + 3, n]
                )
        for n in range(CANDIDATES):
            outputs[unit, n] = max(outputs[unit, n], least)


@kernel
def _judge(first: Array, second: Array, last: Array, taps: Array, planes: Array, found: Array, grounds: Array) -> None:
    inputs, odds = np.empty((len(taps), CANDIDATES), np.float32), np.empty((1, CANDIDATES), np.float32)
    lower = np.empty((first.shape[1], CANDIDATES), np.float32)
    upper = np.empty((second.shape[1], CANDIDATES), np.float32)
    for frame in range(len(planes)):
        for i in range(len(taps)):
            tapped = planes[frame, taps[i] :]
            for n in range(CANDIDATES):
                inputs[i, n] = tapped[n]
        _layer(inputs, first, lower, np.float32(0))
        _layer(lower, second, upper, np.float32(0))
        _layer(upper, last, odds, np.float32(-50))
        best = 0
        for n in range(CANDIDATES):
            if odds[0, n] > odds[0, best]:
                best = n
        whole, near, middle = np.exp(-odds[0, best]), 0.0, 0.0
        for n in range(CANDIDATES):
            weight = np.exp(odds[0, n] - odds[0, best])
            whole += weight
            if abs(n - best) < FINENESS:
                near, middle = near + weight, middle + weight * n
        found[0, frame], found[1, frame] = LOWEST + middle / near / FINENESS, near / whole
        for i in range(len(taps)):
            grounds[frame, i] = inputs[i, best]
        for unit in range(len(upper)):
            grounds[frame, len(taps) + unit] = np.log1p(upper[unit, best])
