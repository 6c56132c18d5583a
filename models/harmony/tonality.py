"""Finds the keys of a song from its chords and melody."""

from itertools import pairwise

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.theory.keys import KEYS

# How much at home each degree is, from the tonic. Minor has both sevenths.
MAJOR = np.array([0.3, -1.5, 0, -1.2, 0.15, 0, -1.0, 0.1, -1.2, 0, -1.0, -0.05])
MINOR = np.array([0.3, -1.5, 0, 0.15, -1.2, 0, -1.5, 0.1, -0.05, -0.9, -0.05, -0.7])
PROFILES = np.array([np.roll(MINOR if key.minor else MAJOR, key.tonic) for key in KEYS])
TONICS = np.array([np.roll(np.isin(range(12), (0, 4 - key.minor, 7)), key.tonic) for key in KEYS])
MODULATION = 22.0  # the evidence that a change of key needs, in beats of notes out of key
CADENCE = 6.0  # what ending on the tonic counts for


def local_keys(melody: Array, harmony: Array, steps_per_beat: float) -> Array:
    """Each step's index in KEYS, given the chroma (steps, 12) of both parts."""
    at_home = (harmony > 0.5) @ TONICS.T.astype(int) == 3
    scores = ((melody + harmony) @ PROFILES.T + 0.15 * at_home) / steps_per_beat
    sounding = np.flatnonzero(harmony.any(1))
    scores[sounding[-1]] += CADENCE * at_home[sounding[-1]]
    scores[sounding[0]] += CADENCE / 3 * at_home[sounding[0]]
    for before, now in pairwise(scores):
        now += np.maximum(before, before.max() - MODULATION)
    path = [scores[-1].argmax()]
    for row in scores[-2::-1]:
        path.append(path[-1] if row[path[-1]] >= row.max() - MODULATION else row.argmax())
    return np.array(path[::-1])
