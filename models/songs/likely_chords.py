"""Suggests other chords for a stretch of a song: by its melody there, its key, the chords around, and its habits."""

import math
from collections import Counter

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.songs.form import chord_at, nearest_chord
from sideman.engine.theory.chords import QUALITIES, Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import Song

OTHERS = 6
# The usual seventh chords of a major and of a minor key, by semitones above the tonic, and how common each is.
_MAJOR = {(0, "maj7"): 30.0, (7, "7"): 22, (5, "maj7"): 14, (9, "min7"): 9, (2, "min7"): 9, (4, "min7"): 5}
_MAJOR |= {(2, "7"): 3, (4, "7"): 2, (9, "7"): 2, (5, "min7"): 1, (10, "7"): 1, (11, "hdim7"): 0.5, (7, "min7"): 0.5}
_MINOR = {(0, "min7"): 30.0, (7, "7"): 13, (5, "min7"): 13, (8, "maj7"): 12, (10, "7"): 12, (3, "maj7"): 10}
_MINOR |= {(7, "min7"): 7, (2, "hdim7"): 2, (5, "7"): 2, (0, "7"): 1, (2, "7"): 1}
RARE = 0.15
HABIT = 60  # what all of the song's own chords count for, beside those
# These are log odds: of a melody wholly in the chord; of leading on by a fifth or a semitone; of repeating a neighbour.
FITS, FIFTH, SEMITONE, SAME = 6.0, 1.0, 0.7, -1.0
_TRIADS = {"maj7": "maj", "7": "maj", "min7": "min", "hdim7": "dim"}
_COLOURS = {"maj": ("maj", "7", "maj7", "maj6", "sus4"), "min": ("min", "min7", "min6", "hdim7", "dim7")}


def likely_chords(song: Song, start: float, end: float) -> list[Chord]:
    """Returns chords on other triads, the likeliest first, and then other kinds and basses of the chord there."""
    present, before, after = (chord_at(song, beat) for beat in (start + 0.01, start - 0.01, end % len(song.places)))
    elsewhere = (chord for chord in song.chords if chord.end <= start or chord.start >= end)
    used = Counter(nearest_chord(*chord[2:])._replace(bass=0) for chord in elsewhere)
    melody, common = _melody(song, start, end), _common(song.key or Key(present.root), used)

    def odds(chord: Chord) -> float:
        fit = float(melody[list(chord.tones[:3])].sum() + melody[list(chord.tones[3:])].sum() / 2)
        leads = FIFTH * (((chord.root - after.root) % 12 == 7) + ((before.root - chord.root) % 12 == 7) / 2)
        leads += SEMITONE * (chord.quality == "7" and (chord.root - after.root) % 12 == 1)
        return math.log(common[chord]) + FITS * fit + leads + SAME * (chord.triad in (before.triad, after.triad))

    others = {chord.triad: chord for chord in sorted(common, key=odds) if chord.triad != present.triad}
    best = sorted(others.values(), key=odds, reverse=True)[:OTHERS]
    colours = [Chord(present.root, quality) for quality in _COLOURS[present.triad.quality]]
    inversions = [present._replace(bass=bass) for bass in QUALITIES[present.quality].intervals[:3]]
    return [chord for chord in dict.fromkeys(best + colours + inversions) if chord != present]


def _common(key: Key, used: Counter[Chord]) -> dict[Chord, float]:
    """Returns how common each chord is. It has sevenths if most of the song's chords do."""
    has_sevenths = 2 * sum(count for chord, count in used.items() if len(chord.tones) > 3) > used.total()
    usual = {(degree, quality): RARE for degree in range(12) for quality in ("7", "min7")}
    common: dict[Chord, float] = {}
    for (degree, quality), weight in (usual | (_MINOR if key.minor else _MAJOR)).items():
        common[Chord((key.tonic + degree) % 12, quality if has_sevenths else _TRIADS[quality])] = weight
    for chord, count in used.items():
        common[chord] = common.get(chord, 0) + HABIT * count / used.total()
    return common


def _melody(song: Song, start: float, end: float) -> Array:
    """Returns each pitch class's share of the melody. A note that starts with the chord counts for more."""
    notes, shares = song.melody, np.zeros(12)
    lengths = (np.minimum(notes["end"], end) - np.maximum(notes["start"], start)).clip(0)
    np.add.at(shares, notes["pitch"] % 12, lengths * (1 + (np.abs(notes["start"] - start) < 0.1) / 2))
    return shares / max(float(shares.sum()), 0.01)
