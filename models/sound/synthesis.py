"""Makes sound from curves: harmonics and noise, each under a spectral envelope that moves."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array, kernel
from sideman.engine.sound.spectrum import RATE, hertz

SECONDS, TICK = 15, 80  # the length of every clip, and the samples from one point of a curve to the next
SAMPLES, TICKS = SECONDS * RATE, SECONDS * RATE // TICK
TIMES = np.arange(TICKS) * TICK / RATE
FREQUENCIES = np.linspace(0, RATE / 2, TICK + 1, dtype=np.float32)  # of an envelope's points


class Solo(NamedTuple):
    sound: Array
    notes: Array  # (notes, 3): start and end in seconds, and the pitch that is meant
    pitch: Array  # (TICKS,): the pitch that sounds


def span(start: float, end: float) -> slice:
    """Returns the ticks between two times."""
    return slice(max(round(start * RATE / TICK), 0), max(round(end * RATE / TICK), 0))


def gain(decibels: Array | float) -> Array:
    return np.asarray(np.exp(decibels * 0.11512925))


def between(random: Generator, least: float, most: float) -> float:
    """Draws a number whose logarithm is uniform."""
    return float(least * (most / least) ** random.random())


def smoothed(curve: Array, seconds: float) -> Array:
    half = max(round(seconds * RATE / TICK / 2), 1)
    window = np.hanning(2 * half + 3)[1:-1]
    return np.convolve(np.pad(curve, half, "edge"), window / window.sum(), "valid")


def wander(random: Generator, seconds: float) -> Array:
    """Returns a random curve with a deviation of 1, which takes about so long to change."""
    curve = smoothed(random.normal(size=2 * TICKS), 2 * seconds)
    return np.asarray(curve[TICKS // 2 : TICKS // 2 + TICKS] / curve.std())


def ripple(random: Generator, frequencies: Array, points: int) -> Array:
    """Returns a random curve over frequency, through so many points that are evenly spread in pitch."""
    return np.asarray(np.interp(np.log(frequencies + 150), np.linspace(5, 9, points), random.normal(size=points)))


def shimmer(random: Generator, decibels: float) -> Array:
    """Returns an envelope in which each part of the spectrum swells and fades on its own."""
    curves = np.array([wander(random, between(random, 0.03, 0.3)) for _ in range(6)], np.float32)
    shapes = np.array([ripple(random, FREQUENCIES, 20) for _ in curves], np.float32)
    return gain(curves.T @ shapes * (decibels / len(curves) ** 0.5))


def harmonics(pitch: Array, envelope: Array, level: Array, weights: Array, rough: Array) -> Array:
    """Returns a tone of about that level, with a weight for each harmonic. Where rough, every other cycle is weaker."""
    sound = np.zeros(SAMPLES, np.float32)
    _add_harmonics(hertz(pitch) / RATE, envelope.astype(np.float32), level, weights, rough, sound)
    return sound


def noise(random: Generator, envelope: Array) -> Array:
    """Returns noise whose level is the root mean square of the envelope, (TICKS, FREQUENCIES)."""
    white = random.standard_normal((TICKS, 2 * TICK + 2), np.float32).view(np.complex64)
    grains = np.fft.irfft(white * envelope.astype(np.float32)) * np.sqrt(TICK * np.hanning(2 * TICK))
    return np.asarray((grains[:, TICK:] + np.roll(grains[:, :TICK], -1, 0)).ravel(), np.float32)


@kernel
def _add_harmonics(cycles: Array, envelope: Array, level: Array, weights: Array, rough: Array, sound: Array) -> None:
    before, after, phase = np.zeros(len(weights)), np.zeros(len(weights)), 0.0
    turn, sine, last, total = np.empty(TICK), np.empty(TICK), np.empty(TICK), np.empty(TICK)
    ramp, sway = np.arange(TICK) / TICK, np.empty(TICK)
    for tick in range(1, TICKS):
        before[:], after[:] = after, 0
        count = min(int(0.49 / cycles[tick]), len(weights))
        for h in range(count):
            place = (h + 1) * cycles[tick] * 2 * TICK
            under, over = envelope[tick, int(place)], envelope[tick, int(place) + 1]
            after[h] = weights[h] * (under + (over - under) * (place % 1))
        after *= level[tick] * np.sqrt(2 / (np.sum(after**2) + 1e-20))
        if max(level[tick - 1], level[tick]) < 1e-4:
            continue
        for n in range(TICK):
            phase += np.pi * (cycles[tick - 1] + ramp[n] * (cycles[tick] - cycles[tick - 1]))
            cos, sin = np.cos(phase), np.sin(phase)
            turn[n], sine[n], last[n], total[n], sway[n] = 2 - 4 * sin * sin, 2 * sin * cos, 0, 0, cos
        for h in range(count):
            start, change = before[h], after[h] - before[h]
            for n in range(TICK):
                total[n] += (start + ramp[n] * change) * sine[n]
                sine[n], last[n] = turn[n] * sine[n] - last[n], sine[n]
        for n in range(TICK):
            sound[(tick - 1) * TICK + n] = total[n] * (1 + rough[tick] * sway[n])
