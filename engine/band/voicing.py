"""Spreads a chord under the melody: a bass note, and close voices that move as little as they can."""

from functools import cache

import numpy as np

from sideman.engine.compiled import Array, kernel
from sideman.engine.theory.chords import CHORDS, Chord

LOWEST_BASS, LOWEST, HIGHEST = 33, 43, 72
HOME_BASS, HOME = 42, 58  # where the bass, and the middle of the voices, drift back to
MUDDY = 50  # close voices below this blur
VOICES = 4


def close_voicings(chord: Chord) -> list[tuple[int, ...]]:
    """Every inversion in range. The bass has the root, so a chord of five tones does without it here."""
    tones = chord.tones[-VOICES:]
    pitches = [pitch for pitch in range(LOWEST, HIGHEST + 1) if pitch % 12 in tones]
    return [tuple(pitches[start : start + len(tones)]) for start in range(len(pitches) - len(tones) + 1)]


@cache
def _all_voicings() -> dict[tuple[int, str], tuple[list[tuple[int, ...]], Array]]:
    return {chord[:2]: (options := close_voicings(chord), np.array(options)) for chord in CHORDS}


class Voicer:
    def __init__(self) -> None:
        self._options = _all_voicings()
        self._last = np.zeros(VOICES, np.int64)  # zeros before the first chord
        self._bass = HOME_BASS

    def voice(self, chord: Chord, melody: int, lowest_melody: int) -> tuple[int, tuple[int, ...]]:
        """The bass and the voices, given the melody's note now and its lowest of late. Real-time safe."""
        options, table = self._options[chord[:2]]
        voices = options[_smoothest(table, self._last, melody, lowest_melody)]
        near = (2 * self._bass + HOME_BASS) // 3
        bass = near + (chord.root + chord.bass - near + 6) % 12 - 6
        if bass < LOWEST_BASS:
            bass += 12
        if bass > voices[0] - 5 and bass - 12 >= LOWEST_BASS - 5:
            bass -= 12
        self._bass = bass
        return bass, voices


@kernel
def _smoothest(options: Array, last: Array, melody: int, lowest_melody: int) -> int:
    """Picks a row of `options` and keeps it in `last`. Over a melody too low to get under, the voices stay at home."""
    size = options.shape[1]
    best, best_cost = 0, np.inf
    for index in range(len(options)):
        bottom, top = options[index, 0], options[index, size - 1]
        cost = 0.3 * abs((bottom + top) / 2 - HOME) + 1.5 * max(MUDDY - bottom, 0)
        if top >= melody:
            cost += 100.0
        elif top >= lowest_melody:
            cost += 2.0 + min(top - lowest_melody, 6)
        if last[0]:
            for voice in range(size):
                nearest = 128
                for before in last:
                    nearest = min(nearest, abs(options[index, voice] - before))
                cost += nearest
            cost += 0.5 * abs(top - last[VOICES - 1])
        if cost < best_cost:
            best, best_cost = index, cost
    for voice in range(VOICES):
        last[voice] = options[best, min(voice, size - 1)]
    return best
