"""Finds the song that the latest notes come from.

The index is sorted by the intervals before each note. So the notes whose past is most like the player's lie side by
side, and are found by bisection. Each of those few is then compared with the playing, backwards, in pitch and rhythm.
"""

import math
from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np

from sideman.engine.base.kernels import Array, kernel, subkernel
from sideman.engine.harmony.harmonizer import MOMENT
from sideman.engine.listener.player import Onset
from sideman.engine.songs.songbook import Songbook, contexts_of
from sideman.engine.theory.song import Song
from sideman.engine.time.units import SECOND

FEWEST, NEIGHBOURS = 5, 6  # notes that can name a song; and entries of the index on either side that are compared
# How surprising each interval, in semitones up, is in an unknown melody; and one in a figure that is repeated.
SURPRISES = -np.log([0.2, 0.06, 0.16, 0.06, 0.03, 0.05, 0.01, 0.05, 0.035, 0.075, 0.19, 0.08])
EXPECTED = 1.1
MISTAKE, IN_RHYTHM, OUT_OF_RHYTHM = 4.0, 0.7, 2.0  # These, like all that follow, are log odds.
TOP = 7.0  # how much likelier a song's top is than any one other place
JOINING = 12.0, 8.0  # how unlikely it is to go straight from other notes into a song's middle, and into its top
PAUSE = 2.5  # seconds from one note to the next, after which the player may start anything
DOUBT = 11.0  # the evidence that is needed, beyond what the size of the songbooks accounts for
MARGIN, ENOUGH = 2.5, 9.0  # the lead that is needed over any other song, until there is this much evidence to spare


class Recogniser(Protocol):
    def name(self, onsets: Sequence[Onset], refused: Collection[str]) -> Song | None:
        """Returns the song that some onsets end in, if that is clear, and its title has not been refused."""


class Recalled(dict[int, Song]):
    """Names the songs that a take followed, at the times that it did."""

    def name(self, onsets: Sequence[Onset], refused: Collection[str]) -> Song | None:
        return self.get(onsets[-1].heard + MOMENT)


class IndexRecogniser:
    def __init__(self, books: Sequence[Songbook], doubt: float = DOUBT) -> None:
        self._doubt = doubt
        self.use_books(books)

    def use_books(self, books: Sequence[Songbook]) -> None:
        """Of songs that are the same so far, the one in the earliest book wins."""
        self._books = [book for book in books if len(book.notes)]
        self._needed = self._doubt + math.log(sum(len(book.indexed) for book in books) + 1)

    def name(self, onsets: Sequence[Onset], refused: Collection[str]) -> Song | None:
        found = self._find(onsets, refused)
        return found[0].song(found[1]) if found else None

    def title(self, onsets: Sequence[Onset], refused: Collection[str]) -> str:
        found = self._find(onsets, refused)
        return str(found[0].titles[found[1]]) if found else ""

    def _find(self, onsets: Sequence[Onset], refused: Collection[str]) -> tuple[Songbook, int] | None:
        if len(onsets) < FEWEST:
            return None
        pitches, seconds = [onset.pitch for onset in onsets], [onset.time / SECOND for onset in onsets]
        heard = contexts_of(pitches)[-1], np.array(pitches), np.array(seconds)
        least = self._needed - MARGIN
        found: dict[tuple[int, int], float] = {}
        for order, book in enumerate(self._books):
            for contexts, indexed in ((book.contexts, book.indexed), (book.opening_contexts, book.opening_indexed)):
                for song, score in _nearest(contexts, indexed, book.notes, book.firsts, *heard, least):
                    if book.titles[song] not in refused:
                        found[order, song] = max(score, found.get((order, song), 0))
        if not found:
            return None
        ranked = sorted(found, key=lambda entry: (found[entry] < max(found.values()) - MARGIN, entry[0], -found[entry]))
        if (best := found[ranked[0]]) < self._needed:
            return None
        titles = {self._books[order].titles[song] for (order, song), score in found.items() if score > best - MARGIN}
        order, song = ranked[0]
        return (self._books[order], song) if len(titles) == 1 or best > self._needed + ENOUGH else None


@subkernel
def _agree(notes: Array, pitches: Array, shift: int, written: int, played: int) -> bool:
    """Returns whether the notes so far back from the last of each are the same, or are from before the first."""
    if written >= len(notes) or played >= len(pitches):
        return True
    return bool((pitches[-1 - played] - notes[-1 - written]["pitch"] - shift) % 12 == 0)


@subkernel
def _step_back(notes: Array, pitches: Array, shift: int) -> tuple[int, int]:
    """Returns how far back the song and the playing next agree: at once, or past a wrong, extra or missing note."""
    if _agree(notes, pitches, shift, 1, 1):
        return 1, 1
    for written, played in ((2, 2), (1, 2), (2, 1)):
        exist = written < len(notes) and played < len(pitches)
        again = _agree(notes, pitches, shift, written + 1, played + 1)
        if exist and again and _agree(notes, pitches, shift, written, played):
            return written, played
    return 0, 0


@subkernel
def _surprise(pitches: Array, back: int) -> float:
    """Returns what the last note would cost in an unknown melody. A figure that comes again is no surprise."""
    surprise = SURPRISES[(pitches[-1] - pitches[-1 - back]) % 12]
    for lag in range(1, min(len(pitches) - 1, 5)):
        if pitches[-1] == pitches[-1 - lag] and pitches[-2] == pitches[-2 - lag]:
            return float(min(surprise, EXPECTED))
    return float(surprise)


@subkernel
def _evidence(notes: Array, pitches: Array, times: Array) -> float:
    """Returns the log odds that the playing ends as some notes do, from the best place for it to have joined them."""
    shift, total, best, tempo, weight = pitches[-1] - notes[-1]["pitch"], 0.0, 0.0, 0.0, 0.0
    while len(notes) > 1 and len(pitches) > 1:
        written, played = _step_back(notes, pitches, shift)
        if not written:
            break
        total += _surprise(pitches, played) - MISTAKE * (written + played > 2)
        gap = max(times[-1] - times[-1 - played], 0.01)
        ratio = math.log(gap / max(notes[-1]["start"] - notes[-1 - written]["start"], 0.02))
        if weight:
            misfit = (ratio - tempo) ** 2 / (0.15**2 * (1 + 1 / weight) + (0.04 / gap) ** 2) / 2
            total += max(IN_RHYTHM - misfit, -OUT_OF_RHYTHM)
        if weight < 2 or abs(ratio - tempo) < 0.4:
            weight += 1
            tempo += (ratio - tempo) / min(weight, 6.0)
        notes, pitches, times = notes[:-written], pitches[:-played], times[:-played]
        is_top, is_start = int(len(notes) == 1), len(pitches) == 1 or times[-1] - times[-2] > PAUSE
        best = max(best, total + TOP * is_top - (0.0 if is_start else JOINING[is_top]))
    return best


@kernel
def _nearest(
    contexts: Array,
    indexed: Array,
    notes: Array,
    firsts: Array,
    context: int,
    pitches: Array,
    times: Array,
    least: float,
) -> list[tuple[int, float]]:
    """Returns the song and the evidence of each entry near a context in the index, if that is over the least."""
    found = []
    middle = np.searchsorted(contexts, context)
    for note in indexed[max(middle - NEIGHBOURS, 0) : middle + NEIGHBOURS]:
        song = np.searchsorted(firsts[0], note + 1) - 1
        evidence = _evidence(notes[firsts[0, song] : note + 1], pitches, times)
        if evidence > least:
            found.append((int(song), evidence))
    return found
