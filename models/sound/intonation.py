"""Draws the path that a performer's pitch takes through the notes."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.models.sound.synthesis import SECONDS, TICKS, TIMES, smoothed, span, wander


class Intonation(NamedTuple):
    glide: float  # seconds from one note to the next
    lead: float  # seconds by which the middle of that comes before the note
    scoops: float  # the share of notes that are reached from below
    unsteady: float  # semitones
    vibrato: float  # semitones each way


def pitch_path(notes: Array, manner: Intonation, random: Generator) -> tuple[Array, Array]:
    """Returns the pitch at each tick, and the vibrato's part of it."""
    path, depth, ended = np.full(TICKS, notes[0, 2]), np.zeros(TICKS), -1.0
    for before, (start, end, pitch) in zip(np.r_[notes[0, 2], notes[:-1, 2]], notes, strict=True):
        length, around = end - start, span(start - 0.5, end + 0.5)
        since, leap = TIMES[around] - start, pitch - before
        glide = min(manner.glide * random.lognormal(0, 0.35) * (0.8 + abs(leap) / 12), 0.8 * length) + 0.002
        middle = -max(min(manner.lead * random.normal(1, 0.6), 0.4 * length), min(0.5 * (start - ended), 0.2))
        path[around] += leap * (0.5 + 0.5 * np.tanh(2.5 * (since - middle) / glide))
        path[around.stop :] += leap
        reach = np.clip(1 + since / 0.08, 0, 1)  # An ornament must not disturb the note before.
        after = np.maximum(since, 0)
        if random.random() < manner.scoops:
            time = min(random.uniform(0.03, 0.16), 0.35 * length)
            lowest = random.choice([0, 0, 0.7 * time])  # Some start near the note, and dip first.
            scoop = reach * np.exp(-(((after - lowest) / time) ** 2))
            path[around] -= min(0.3 + random.exponential(0.7), 3.5) * scoop
        overshoot, settling = np.tanh(leap / 3) * random.exponential(2.5 * manner.unsteady), random.uniform(0.04, 0.1)
        path[around] += overshoot * np.exp(-(((since - middle - glide / 2 - settling / 2) / settling) ** 2))
        start_off, end_off = manner.unsteady * random.laplace((1.5, -1), (3.5, 3))
        path[around] += start_off * np.exp(-np.abs(since + 0.015) / np.where(since < -0.015, 0.02, settling / 2))
        path[around] += end_off * np.exp(-(((since - length) / min(random.uniform(0.03, 0.09), length / 4)) ** 2))
        delay, held = random.uniform(-0.15, 0.35), span(start, end)
        depth[held] = np.clip((TIMES[held] - start - delay) / 0.25, 0, 1) * random.uniform(0.5, 1.15)
        ended = end
    rate = random.uniform(4.3, 7.3) * (1 + 0.06 * wander(random, 0.4))
    vibrato = manner.vibrato * smoothed(depth, 0.08) * np.sin(2 * np.pi * np.cumsum(rate) * SECONDS / TICKS)
    drift = 0.8 * wander(random, 0.2) + 0.55 * wander(random, 0.05) + 0.3 * wander(random, 0.005)
    return np.clip(path + vibrato + manner.unsteady * drift, 28, 112), vibrato
