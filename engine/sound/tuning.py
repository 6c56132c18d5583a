"""Rounds a player's pitches to keys as a listener would: in the player's own tuning, and towards the tune's own notes.

The tuning is the mean of the pitches round a circle of one semitone. A pitch between two keys goes to the one that
the tune has used more, and the less exact the player is, the more that counts.
"""

import cmath
import math
from collections import deque

MEMORY = 0.93  # the share of the evidence for a tuning that outlasts a note
DOUBT = 0.8  # notes' worth of evidence for A = 440, which never fades
AGREED = 0.7  # how well the notes must agree on a tuning for it to count in full
FURTHEST = 0.7  # semitones: a player who drifts further has reached the next key
RECENT, STRANGE = 48, 0.4  # notes that tell the scale, and how many of them a key is credited with unheard
WIDTH = 0.3  # semitones within which a note speaks for a key
LEAST_ERROR, USUAL_ERROR, MOST_ERROR = 0.1, 0.3, 0.4  # semitones


class Tuning:
    def __init__(self) -> None:
        self.offset = 0.0  # semitones sharp
        self._sum, self._weight, self._angle = 0j, 0.0, 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=RECENT)  # pitches and weights
        self._variance = USUAL_ERROR**2

    def key(self, pitch: float) -> int:
        def likelihood(key: int) -> float:
            misses = ((math.remainder(other - self.offset - key, 12), weight) for other, weight in self._recent)
            uses = sum(weight * math.exp(-0.5 * (miss / WIDTH) ** 2) for miss, weight in misses)
            return (STRANGE + uses) * math.exp(-0.5 * (pitch - self.offset - key) ** 2 / self._variance)

        under = math.floor(pitch - self.offset)
        return max(under, under + 1, key=likelihood)

    def hear(self, first: float, settled: float, weight: float) -> None:
        """Takes a finished note's pitch as it seemed at first and as it settled, with a weight of up to 1."""
        kept = MEMORY**weight
        self._recent.append((settled, weight))
        self._sum = self._sum * kept + cmath.rect(weight, math.tau * settled)
        self._weight = self._weight * kept + weight
        self._angle += math.remainder(cmath.phase(self._sum) / math.tau - self._angle, 1)
        if abs(self._angle) > FURTHEST:
            self._angle = math.remainder(self._angle, 1)
        self.offset = self._angle * min(abs(self._sum) / (self._weight + DOUBT) / AGREED, 1)
        error = LEAST_ERROR**2 + (first - settled) ** 2 + math.remainder(settled - self.offset, 1) ** 2
        self._variance = min(kept * self._variance + (1 - kept) * error, MOST_ERROR**2)
