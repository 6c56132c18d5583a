"""Counts which gap follows which, at each tick of each metre."""

from collections.abc import Iterable, Iterator

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.pulse.guesses import BEATS, FIRST_PLACE, GAP_KINDS, KINDS, LONGEST_GAP, METRES, PLACES, TICKS
from sideman.engine.pulse.tracker import Rhythms
from sideman.models.corpus.song import Song

TWO, THREE, FOUR, JIG = range(len(METRES))


def readings(song: Song) -> Iterator[tuple[int, Array, float]]:
    """Ways to count a song, as a metre, onsets in beats from a downbeat, and a weight.

    Halving and swinging them stands in for the reels, jigs and shuffles that the songs lack.
    """
    metre = song.metres[0]
    beats = song.melody["start"] + song.places[0] - 1
    swung = np.floor(beats) + np.interp(beats % 1, [0, 0.5, 1], [0, 2 / 3, 1])
    if metre.compound:
        yield JIG, beats, 4.0
    elif metre.beats == 3:
        yield from ((THREE, beats, 1.0), (THREE, swung, 0.1), (JIG, beats / 3, 1.0))
    elif metre.beats == 2:
        yield from ((TWO, beats, 1.0), (FOUR, beats * 2, 1.0))
    elif metre.beats == 4:
        yield from ((FOUR, beats, 1.0), (FOUR, swung, 0.05))


def learn_rhythms(songs: Iterable[Song]) -> Rhythms:
    counts = np.zeros((PLACES * TICKS, KINDS, LONGEST_GAP + 1))
    for song in songs:
        for metre, beats, weight in readings(song):
            ticks = np.unique(np.round(beats * TICKS)).astype(int)
            gaps = np.minimum(np.diff(ticks), LONGEST_GAP)
            rows = FIRST_PLACE[metre] * TICKS + ticks[1:-1] % (BEATS[metre] * TICKS)
            np.add.at(counts, (rows, GAP_KINDS[gaps[:-1]], gaps[1:]), weight * min(1, 100 / len(ticks)))
    return Rhythms(_smoothed(counts).astype(np.float32))


def _smoothed(counts: Array) -> Array:
    """Backs off from the last gap, then from the place in the bar, and at last to the ticks that notes land on."""

    def lean(seen: Array, prior: Array, strength: float) -> Array:
        leaned: Array = (seen + strength * prior) / (seen.sum(-1, keepdims=True) + strength)
        return leaned

    chances = np.zeros_like(counts)
    gaps = np.arange(LONGEST_GAP + 1)
    for first, beats in zip(FIRST_PLACE * TICKS, BEATS, strict=True):
        seen = counts[first : first + beats * TICKS].reshape(beats, TICKS, KINDS, -1)
        landings = seen.sum((0, 2, 3)) + 0.002 * seen.sum()
        vague = landings[(np.arange(TICKS)[:, None] + gaps) % TICKS] * (gaps > 0) / (gaps + 6.0) ** 2
        in_beat = lean(seen.sum((0, 2)), vague / vague.sum(1, keepdims=True), 0.01 * seen.sum())
        in_bar = lean(seen.sum(2), in_beat, 100)
        chances[first : first + beats * TICKS] = lean(seen, in_bar[:, :, None], 100).reshape(-1, KINDS, len(gaps))
    return chances
