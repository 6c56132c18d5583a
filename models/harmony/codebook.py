"""Codebooks: the harmonies that a style can tell apart, each in twelve transpositions."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.theory.chords import QUALITIES

NO_CHORD = -1


class Codebook(NamedTuple):
    qualities: tuple[str, ...]  # entry 12 q + r is played as quality q on root r
    vectors: Array  # float32 (entries, 12)

    @classmethod
    def of_templates(cls, qualities: Sequence[str]) -> Self:
        shapes = [np.isin(range(12), QUALITIES[quality].intervals) for quality in qualities]
        return cls(tuple(qualities), np.array([np.roll(s, root) for s in shapes for root in range(12)], np.float32))

    def quantize(self, chroma: Array, roots: Array) -> Array:
        """The entry nearest to each row of chroma, on the written root where there is one."""
        distances = (self.vectors**2).sum(1) - 2 * np.einsum("sp,ep->se", chroma, self.vectors)
        distances += 100 * ((roots[:, None] >= 0) & (roots[:, None] != np.arange(len(self.vectors)) % 12))
        return np.where(chroma.any(1), distances.round(6).argmin(1), NO_CHORD)
