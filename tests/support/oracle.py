"""Decoding with pynini, to check the search against and to race it."""

import pynini

from sideman.models.harmony import transducers


def lattice(prices):
    """An acceptor with an arc for each label at each step."""
    arcs = ((t, n, n, t + 1, cost) for t, row in enumerate(prices.tolist()) for n, cost in enumerate(row, 1))
    return transducers.machine(0, arcs, [(len(prices), 0.0)])


def shortest_path(melody, graph):
    """The cost, and the output labels counted from 0."""
    paths = pynini.shortestpath(pynini.compose(melody, graph)).paths()
    return float(paths.weight()), [label - 1 for label in paths.olabels() if label]
