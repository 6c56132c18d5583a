"""A song, wherever it came from, with its repeats played out. Positions are in beats from its first beat."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre

if TYPE_CHECKING:  # The page's server knows of songs, and starts sooner without numba.
    from sideman.engine.base.kernels import Array

NOTE = np.dtype([("start", "f8"), ("end", "f8"), ("pitch", "i8"), ("velocity", "i8")])
LEARNED = "learned by ear"  # the name of a song that was not read from anywhere


class WrittenChord(NamedTuple):
    start: float
    end: float
    root: int
    tones: tuple[int, ...]  # pitch classes
    bass: int = 0  # its interval above the root


@dataclass(frozen=True)
class Song:
    """A song with no melody is a chart."""

    name: str  # of the place that it was read from
    melody: Array  # NOTE, in order
    chords: tuple[WrittenChord, ...]
    places: Array  # int (beats,): in the bar, from 1
    metres: tuple[Metre, ...]  # of each beat
    times: Array  # float (beats + 1,): seconds, at its usual tempo
    voices: tuple[Array, ...] = ()  # NOTE: whatever else is written out
    title: str = ""
    unread: tuple[str, ...] = ()  # the chord symbols that could not be read
    key: Key | None = None  # that it is written in
    sections: tuple[tuple[int, str], ...] = ()  # the beat on which each section or repeat starts, and any name it has

    @property
    def is_chart(self) -> bool:
        return not len(self.melody)

    @property
    def is_learned(self) -> bool:
        return self.name == LEARNED

    @property
    def tempo(self) -> float:
        return 60 / float(np.median(np.diff(self.times)))
