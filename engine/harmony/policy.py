"""Chooses the chord that sounds, from the beam's opinion and the chord that sounded last.

The beam splits its belief between keys, and between colours of one triad such as G and G7. So the vote is for a triad
first, and then for a colour of it. The sounding chord keeps its place until it is clearly outvoted.
"""

import numpy as np

from sideman.engine.compiled import Array, kernel
from sideman.engine.harmony.style import Style
from sideman.engine.theory.keys import KEYS

LOYALTY = (1.0, 1.6, 3.0, 4.0)  # what the sounding triad's votes count for, by the strength of the step
COLOUR_LOYALTY = 2.0  # and its colour's, on top of that
KEY_LOYALTY = 1.5


class Policy:
    def __init__(self, style: Style) -> None:
        self._label_entry, self._label_key = style.label_entry, style.label_key
        self._triad = np.array([2 * chord.root + (chord.triad.quality == "min") for chord in style.chords])
        self._votes = np.zeros(len(style.chords) + 24 + len(KEYS))
        self.restart()

    def restart(self) -> None:
        self._last = -1, -1

    def choose(self, forecast: Array, prices: Array, strength: int) -> tuple[int, int]:
        """Returns a codebook entry and an index in KEYS. Real-time safe."""
        self._last = _vote(
            forecast, prices, self._label_entry, self._label_key, self._triad, self._votes, *self._last,
            LOYALTY[strength],
        )  # fmt: skip
        return self._last


@kernel
def _vote(
    forecast: Array,
    prices: Array,
    label_entry: Array,
    label_key: Array,
    triad: Array,
    votes: Array,
    last_entry: int,
    last_key: int,
    loyalty: float,
) -> tuple[int, int]:
    votes[:] = 0.0
    entries, triads, keys = votes[: len(triad)], votes[len(triad) : len(triad) + 24], votes[len(triad) + 24 :]
    for label in range(len(forecast)):
        if forecast[label]:
            belief = forecast[label] * np.exp(-prices[0, label])
            entries[label_entry[label]] += belief
            keys[label_key[label]] += belief
    for entry in range(len(entries)):
        triads[triad[entry]] += entries[entry]
    if last_entry >= 0:
        triads[triad[last_entry]] *= loyalty
        entries[last_entry] *= loyalty * COLOUR_LOYALTY
        keys[last_key] *= KEY_LOYALTY
    winner = triads.argmax()
    for entry in range(len(entries)):
        if triad[entry] != winner:
            entries[entry] = -1.0
    return int(entries.argmax()), int(keys.argmax())
