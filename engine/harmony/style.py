"""All that the harmonizer knows of a style."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.harmony.graph import Graph
from sideman.engine.pulse.conductor import Resolution
from sideman.engine.theory.chords import Chord

CHANGE, HOLD = 0, 1  # the moves of a step: it brings a new chord, or keeps the last


class View(StrEnum):
    """What the melody table sees of a step."""

    NOTES = "notes"  # the note on the line, struck or held; the later notes; and the place in the bar
    FIRST = "first"  # only the pitch class that sounds first


@dataclass(frozen=True)
class Style:
    """A symbol is a codebook entry as it stands in C major or A minor, and which of those two it is in.

    The graph's labels count through key signatures, symbols and moves, the last fastest.
    """

    graph: Graph
    qualities: tuple[str, ...]  # entry 12 q + r of the codebook is played as quality q on root r
    codebook: Array  # float32 (entries, 12): chroma
    entry: Array  # int (symbols,)
    minor: Array  # bool (symbols,)
    counts: Array  # float32 (symbols, moves, features): how often each feature of a step was seen
    melody: Array  # and its cost
    signatures: int  # 12; or 1 in a style that knows no keys
    view: View
    resolution: Resolution

    @cached_property
    def chords(self) -> tuple[Chord, ...]:
        """What is played for each codebook entry."""
        return tuple(Chord(root, quality) for quality in self.qualities for root in range(12))

    @cached_property
    def _label_parts(self) -> Array:
        return np.indices((self.signatures, *self.melody.shape[:2])).reshape(3, -1)

    @cached_property
    def label_entry(self) -> Array:
        """The codebook entry of each label."""
        signature, symbol, _ = self._label_parts
        return transposed(self.entry[symbol], signature).astype(np.int16)

    @cached_property
    def label_key(self) -> Array:
        """Each label's index in KEYS."""
        signature, symbol, _ = self._label_parts
        keys: Array = 2 * signature + self.minor[symbol]
        return keys.astype(np.int8)


def transposed(entries: Array, semitones: Array | int) -> Array:
    moved: Array = entries - entries % 12 + (entries + semitones) % 12
    return moved
