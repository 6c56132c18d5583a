"""Simulated instruments that can slur, which sampled ones cannot: bowed, blown, whistled, or a bare oscillator."""

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.models.sound.intonation import Intonation, pitch_path
from sideman.models.sound.synthesis import (
    FREQUENCIES,
    TICKS,
    TIMES,
    Solo,
    between,
    gain,
    harmonics,
    noise,
    ripple,
    shimmer,
    smoothed,
    span,
    wander,
)


def timbre(random: Generator) -> Array:
    """Returns the weights of some harmonics: from a sine to a sawtooth, and hollow now and then."""
    numbers = np.arange(1, random.choice([1, 3, 6, 60, 60, 60, 60, 60]) + 1)
    hollow = np.where(numbers % 2, 0, random.uniform(10, 40) * (random.random() < 0.2))
    uneven = random.normal(0, random.uniform(0, 4), len(numbers))
    return np.asarray(numbers ** -between(random, 0.5, 2.5) * gain(uneven - hollow))


def play(notes: Array, random: Generator) -> Solo:
    life = float(random.random() > 0.15)  # An oscillator has none.
    notes = notes + np.outer(life * random.normal(0, 0.07, len(notes)), (0, 0, 1))
    vibrato, unsteady = random.choice([0, 0.12, 0.25, 0.45]), life * between(random, 0.01, 0.07)
    manner = Intonation(between(random, 0.004, 0.06), 0, life * random.beta(0.5, 10), unsteady, vibrato)
    pitch, swing = pitch_path(notes, manner, random)

    shape, scrape = np.full(TICKS, -120.0), np.zeros(TICKS)
    slurs, attack, release = random.random(), between(random, 0.006, 0.08), between(random, 0.01, 0.08)
    for n, (start, end, key) in enumerate(notes):
        ringing = span(start, end + 0.5)
        since, joined = TIMES[ringing] - start, n and start - notes[n - 1, 1] < 0.04
        slurred = joined and abs(key - notes[n - 1, 2]) > 0.8 and random.random() < slurs
        dip = random.uniform(0, 6) * life if slurred else random.uniform(7, 24) if joined else 30
        arch = life * random.uniform(0, 5) * np.sin(np.pi * np.minimum(since / (end - start), 1)) * min(end - start, 1)
        fall = 8.7 * np.maximum(since - (end - start), 0) / release
        rise = dip * np.exp(-since / attack / between(random, 0.6, 1.6))
        shape[ringing] = life * random.normal(0, 2) + arch - fall - rise
        if joined:
            before = span(start - 0.2, start)
            shape[before] -= dip * np.exp((TIMES[before] - start) / between(random, 0.008, 0.05))
        scrape[ringing] += life * dip / 24 * random.random() * np.exp(-since / between(random, 0.015, 0.06))

    body = gain(random.uniform(0, 6) * ripple(random, FREQUENCIES, 60) + 3 * ripple(random, FREQUENCIES, 8))
    body *= 1 / (1 + (between(random, 30, 350) / (FREQUENCIES + 1)) ** 2) / (1 + (FREQUENCIES / 4000) ** 2)
    dull = life * (random.uniform(0, 0.3) * np.maximum(shape, -30) + wander(random, 0.2))
    envelope = body * gain(np.outer(dull, np.log2(1 + FREQUENCIES / 1000)).astype("f"))
    envelope *= shimmer(random, life * random.uniform(0, 3))
    flutter = random.uniform(0.2, 1.8) * wander(random, 0.12) + 0.2 * wander(random, 0.01) + swing * random.normal(0, 5)
    level = smoothed(gain(shape), 0.01) * gain(life * flutter)
    air = life * level * gain(random.uniform(-50, -20)) + scrape * gain(random.uniform(-36, -12))
    tone = harmonics(pitch, envelope, level, timbre(random), scrape * random.uniform(0, 0.5))
    return Solo(tone + noise(random, np.outer(air, body / np.sqrt(np.mean(body**2)))), notes, pitch)
