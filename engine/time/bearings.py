"""Says where a beat lies in the tune, and what is known of the way ahead."""

import math
from typing import NamedTuple

from sideman.engine.theory.chords import Chord

PHRASE = 4  # bars
PICKUP = 0.4  # of a bar: a melody that starts later in it than this starts with a pickup
INTERLUDE = 2.5  # bars without a new note, after which the melody starts a phrase

Tune = tuple[tuple[float, float, int], ...]  # notes of one beat, each with its offset, its length and its pitch


class Bearings(NamedTuple):
    """Distances are in beats from this one. By ear, only the bar is known."""

    bar: int  # from 0, at the first full bar of the tune or of its section
    bars: float = math.inf  # that the section has
    verse: int = 0
    coming: Chord | None = None  # the next other chord
    change: float = math.inf  # how far off that is
    room: float | None = None  # how far off the melody's next note is
    ending: float = math.inf  # how far off the last chord is
    last: Chord | None = None  # that chord
    tune: Tune = ()  # for the band to play, in an introduction
    is_sure: bool = True  # whether the band may mark its phrases
    place: tuple[int, int] | None = None  # in a song: its beat, and the semitones up from its written key

    def closes(self, bars: int) -> bool:
        """Returns whether this is the last bar of the section, or of a phrase of so many bars within it."""
        return self.bar + 1 == self.bars or (self.bar % bars == bars - 1 and 0 < self.bar < self.bars - 3)
