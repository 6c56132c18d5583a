"""How much the written chords surprise a style, summed exactly over every path through its graph."""

import numpy as np

from sideman.engine.compiled import Array, offline_kernel
from sideman.engine.harmony.graph import FREE, Graph

ROUNDS = 8  # of free arcs in a row; longer runs are several changes of key at once, and weigh nothing
LEAST = 1e-30


class Forward:
    """The forward algorithm, a step at a time."""

    def __init__(self, graph: Graph) -> None:
        free = graph.label == FREE
        source, chance = graph.source, np.exp(-graph.cost.astype(float))
        self._free = source[free], graph.target[free], chance[free]
        self._source, self._target, self._chance = source[~free], graph.target[~free], chance[~free]
        self._label, self._states = graph.label[~free], len(graph.final)
        self.restart()

    def restart(self) -> None:
        self._arrive(np.arange(self._states) == 0)

    def advance(self, likelihoods: Array) -> float:
        """Takes a step with these likelihoods of the labels, and returns its own in bits."""
        arrived = np.bincount(self._target, self._flow * likelihoods[self._label], self._states)
        total = max(arrived.sum(), LEAST**5)
        self._arrive(arrived / total)
        return float(np.log2(total))

    def _arrive(self, mass: Array) -> None:
        self._flow = _spread(mass.astype(float), *self._free)[self._source] * self._chance


@offline_kernel
def _spread(mass: Array, source: Array, target: Array, chance: Array) -> Array:
    moving = mass.copy()
    for _ in range(ROUNDS):
        moved = np.zeros(len(mass))
        for arc in range(len(source)):
            moved[target[arc]] += moving[source[arc]] * chance[arc]
        for state in range(len(mass)):
            mass[state] += moved[state]
        moving = moved
    return mass


def offline_bits(graph: Graph, prices: Array, right: Array) -> float:
    """-log2 P(all the chords | the whole melody)."""
    anything, written, bits = Forward(graph), Forward(graph), 0.0
    for row, allowed in zip(prices, right, strict=True):
        likelihoods = np.exp(row.min() - row.astype(float))
        bits += anything.advance(likelihoods) - written.advance(likelihoods * allowed)
    return bits
