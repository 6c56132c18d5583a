"""A song, whatever file it came from. Positions are in beats from the first."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.theory.metre import Metre

NOTE = np.dtype([("start", "f8"), ("end", "f8"), ("pitch", "i8"), ("velocity", "i8")])


class WrittenChord(NamedTuple):
    start: float
    end: float
    root: int
    tones: tuple[int, ...]  # pitch classes


@dataclass(frozen=True)
class Song:
    name: str
    melody: Array  # NOTE, in order
    chords: tuple[WrittenChord, ...]
    places: Array  # int (beats,): in the bar, from 1
    metres: tuple[Metre, ...]  # of each beat
    times: Array  # float (beats + 1,): seconds


def single_line(notes: Array) -> Array:
    """The top note of each onset, cut short where the next begins."""
    notes = notes[np.lexsort((-notes["pitch"], notes["start"]))]
    line: Array = notes[np.diff(notes["start"], prepend=-np.inf) > 0.02]
    line["end"][:-1] = np.minimum(line["end"][:-1], line["start"][1:])
    return line
