"""Spreads a chord under the melody: a bass note, and voices that move as little as they can."""

from enum import StrEnum
from functools import cache

import numpy as np

from sideman.engine.band import guitar, part_writing
from sideman.engine.base.kernels import Array, kernel
from sideman.engine.theory.chords import QUALITIES, Chord

LOWEST_BASS, LOWEST, HIGHEST = 33, 43, 74
HOME_BASS, HOME = 42, 58  # where the bass, and the middle of the voices, drift back to
MUDDY = 48  # a third or less blurs below this
LOW_TUNE = 59  # Under a melody that goes below this, as a man's voice does, there is no room for a chord.
VOICES, FIFTH, MINOR_NINTH = 4, 7, 13


class Voicing(StrEnum):
    CLOSE = "close"
    OPEN = "open"  # with the second voice from the top an octave lower
    SHELL = "shell"  # without the root and the fifth
    CHORAL = "choral"  # bass, tenor and alto under the melody
    GUITAR = "guitar"  # the strings of a shape


@cache
def _shapes(quality: str, voicing: Voicing) -> Array:
    """Returns rows of semitones above a root. The bass has that root, so a chord of five tones does without it."""
    tones = sorted(QUALITIES[quality].intervals[-VOICES:])
    if voicing is Voicing.SHELL and len(tones) > 3:
        tones = [tone for tone in tones if tone not in (0, FIFTH)]
    shapes = [tones[turn:] + [tone + 12 for tone in tones[:turn]] for turn in range(len(tones))]
    if voicing is Voicing.OPEN and len(tones) > 2:
        shapes = [sorted([*shape[:-2], shape[-2] - 12, shape[-1]]) for shape in shapes]
    return np.array(shapes)


class Voicer:
    def __init__(self) -> None:
        self._last = np.zeros(VOICES, np.int64)  # zeros before the first chord
        self._parts = np.zeros(4, np.int64)  # bass, tenor, alto and soprano
        self._bass = HOME_BASS

    def voice(
        self, chord: Chord, line: tuple[int, int, int], voicing: Voicing = Voicing.CLOSE, may_invert: bool = False
    ) -> tuple[int, tuple[int, ...]]:
        """Returns the bass and the voices, given the melody's note now, the one before, and its lowest of late.

        It is real-time safe. Part-writing may invert a chord, if allowed, to avoid parallels.
        """
        melody, before, lowest = line
        in_parts = voicing is Voicing.CHORAL and lowest >= LOW_TUNE
        if in_parts and (parts := part_writing.write(chord, self._parts, melody, before, may_invert)):
            return parts[0], parts[1:]
        self._parts[:] = 0
        if voicing is Voicing.GUITAR:
            strings = guitar.strummed(chord.root, chord.quality, melody)
            return self._under(chord, strings[0] + 5, melody), strings
        shapes = _shapes(chord.quality, Voicing.CLOSE if chord.bass and voicing is Voicing.SHELL else voicing)
        if not _smoothest(shapes, chord.root, self._last, melody, lowest):  # a wide one may not fit under the melody
            _smoothest(shapes := _shapes(chord.quality, Voicing.CLOSE), chord.root, self._last, melody, lowest)
        voices = self._last[: shapes.shape[1]].tolist()
        bass = self._under(chord, voices[0], melody)
        if (melody - chord.root) % 12 == FIFTH + 1 and len(voices) > 2:  # the fifth would rub, and is not missed
            voices = [pitch for pitch in voices if (pitch - chord.root) % 12 != FIFTH]
        return bass, tuple(voices)

    def _under(self, chord: Chord, lowest_voice: int, melody: int) -> int:
        near = (2 * self._bass + HOME_BASS) // 3
        bass = near + (chord.root + chord.bass - near + 6) % 12 - 6
        if bass < LOWEST_BASS:
            bass += 12
        if (bass > lowest_voice - 5 or melody - bass == MINOR_NINTH) and bass - 12 >= LOWEST_BASS - 5:
            bass -= 12
        self._bass = bass
        return bass


@kernel
def _smoothest(shapes: Array, root: int, last: Array, melody: int, lowest_melody: int) -> bool:
    """Puts the best into `last`, and returns whether it is clear of the melody. Over a low one it stays at home."""
    size = shapes.shape[1]
    best, best_base, best_cost, has_room = 0, 0, np.inf, lowest_melody >= LOW_TUNE
    for index in range(len(shapes)):
        for base in range(root + 24, HIGHEST + 12, 12):
            bottom, top = base + shapes[index, 0], base + shapes[index, size - 1]
            if bottom < LOWEST or top > HIGHEST:
                continue
            cost = 0.3 * abs((bottom + top) / 2 - HOME) + 0.5 * max(MUDDY + 2 - bottom, 0)
            if has_room and top >= melody:
                cost += 100.0
            elif has_room and top >= lowest_melody:
                cost += 2.0 + min(top - lowest_melody, 6)
            for voice in range(size):
                pitch, nearest = base + shapes[index, voice], 128
                cost += 60.0 * (melody - pitch == MINOR_NINTH or abs(melody - pitch) == 1)
                if voice + 1 < size and pitch < MUDDY and shapes[index, voice + 1] - shapes[index, voice] < 5:
                    cost += 12.0 + 2 * (MUDDY - pitch)
                for before in last:
                    nearest = min(nearest, abs(pitch - before))
                cost += (nearest + (nearest > 0)) * (last[0] > 0)
            cost += 0.5 * abs(top - last[VOICES - 1]) * (last[0] > 0)
            if cost < best_cost:
                best, best_base, best_cost = index, base, cost
    for voice in range(VOICES):
        last[voice] = best_base + shapes[best, min(voice, size - 1)]
    return bool(best_cost < 60)
