"""The melody model: prices the graph's labels by how well they explain a step.

It is the one-state melody transducer, applied while searching. Composed in advance it would add no state, and only
repeat every arc once for each thing that a melody can do.
"""

from collections.abc import Sequence

import numpy as np

from sideman.engine.compiled import Array, kernel
from sideman.engine.harmony.style import Style, View
from sideman.engine.pulse.quantizer import Step
from sideman.engine.theory.keys import KEYS, Key
from sideman.engine.theory.metre import STRENGTHS

# Where each group of features starts. The first three have one for each pitch class.
LATER, STRUCK, HELD, REST, STRENGTH = 0, 12, 24, 36, 37
FEATURES = STRENGTH + len(STRENGTHS)


def describe(step: Step, view: View, features: Array) -> None:
    """Adds a step to a row of features."""
    notes = step.notes
    if view is View.FIRST:
        features[STRUCK + notes[0].pitch % 12 if notes else REST] = 1.0
        return
    features[STRENGTH + step.strength] = 1.0
    if notes and not notes[0].start:
        features[(STRUCK if notes[0].struck else HELD) + notes[0].pitch % 12] = 1.0
        notes = notes[1:]
    else:
        features[REST] = 1.0
    for note in notes:
        features[LATER + note.pitch % 12] += note.length


def describe_all(steps: Sequence[Step], view: View) -> Array:
    """float32 (steps, FEATURES)"""
    features = np.zeros((len(steps), FEATURES), np.float32)
    for step, row in zip(steps, features, strict=True):
        describe(step, view, row)
    return features


def feature_order(signature: int) -> Array:
    """The order that moves features heard in a key signature to C major."""
    order = np.arange(FEATURES)
    order[:REST] += (order[:REST] + signature) % 12 - order[:REST] % 12
    return order


class TableScorer:
    def __init__(self, style: Style, key: Key | None = None) -> None:
        """Given a key, the labels of all others cost infinitely much."""
        self._view = style.view
        rows = style.melody.reshape(-1, FEATURES)
        self._table = np.concatenate([rows[:, feature_order(-signature)] for signature in range(style.signatures)])
        self._table = self._table.T.copy()
        self._base = np.zeros(len(style.label_key), np.float32)
        if key and style.signatures > 1:
            self._base[style.label_key // 2 != key.signature] = np.inf
            if len(set(style.entry)) < len(style.entry):  # major and minor were learned apart
                self._base[style.label_key != KEYS.index(key)] = np.inf
        self._features = np.zeros((1, FEATURES), np.float32)
        self._row = self._features[0]
        self._prices = np.zeros((1, len(self._base)), np.float32)

    def price(self, step: Step) -> Array:
        """float32 (1, labels), valid until the next call. The step need not be over. Real-time safe."""
        describe(step, self._view, self._row)
        _consume(self._features, self._table, self._base, self._prices)
        return self._prices

    def price_all(self, steps: Sequence[Step]) -> Array:
        """float32 (steps, labels)"""
        return self.price_features(describe_all(steps, self._view))

    def price_features(self, features: Array) -> Array:
        """The same from their features, which it uses up."""
        prices = np.empty((len(features), len(self._base)), np.float32)
        _consume(features, self._table, self._base, prices)
        return prices


@kernel
def _consume(features: Array, table: Array, base: Array, prices: Array) -> None:
    """Sets prices to base + features @ table, and the features back to zero."""
    for step in range(len(features)):
        for label in range(len(base)):
            prices[step, label] = base[label]
        for feature in range(FEATURES):
            amount = features[step, feature]
            if amount != 0:
                features[step, feature] = 0.0
                for label in range(len(base)):
                    prices[step, label] += amount * table[feature, label]
