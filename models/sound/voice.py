"""A simulated singer: a glottal source under moving formants, with consonants, breaths, scoops and vibrato.

A note begins with its vowel. Its consonant comes before that, and takes its time from the note before.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.models.sound.intonation import Intonation, pitch_path
from sideman.models.sound.synthesis import (
    FREQUENCIES,
    TICKS,
    TIMES,
    Solo,
    between,
    gain,
    harmonics,
    noise,
    ripple,
    shimmer,
    smoothed,
    span,
    wander,
)

# A man's first three formants, after Peterson and Barney (1952).
VOWELS = np.array([
    (270, 2290, 3010), (390, 1990, 2550), (530, 1840, 2480), (660, 1720, 2410), (730, 1090, 2440), (800, 1300, 2500),
    (570, 840, 2410), (450, 800, 2600), (440, 1020, 2240), (300, 870, 2240), (640, 1190, 2390), (490, 1350, 1690),
])  # fmt: skip
NEUTRAL = np.arange(500, 9000, 1000)  # the formants of a plain tube


class Consonant(NamedTuple):
    share: float
    seconds: float
    voicing: tuple[float, float]  # the least and the most decibels, against a vowel
    muffling: float  # the most decibels that it takes from the upper harmonics
    hiss: float = 0.0  # the share of its time, at its end, that is noise
    formants: tuple[float, float, float] = (280, 1500, 2500)


NO_CONSONANT = Consonant(1.0, 0.0, (0, 0), 0)
CONSONANTS = (
    Consonant(1.5, 0.09, (-70, -40), 20, 0.15),  # p, t, k
    Consonant(0.7, 0.12, (-70, -40), 20, 0.6),  # the same with a puff, and ch
    Consonant(1.2, 0.07, (-24, -7), 30, 0.15),  # b, d, g
    Consonant(2.0, 0.13, (-70, -35), 15, 1.0),  # s, sh, f
    Consonant(0.5, 0.08, (-18, -6), 15, 1.0),  # z, v
    Consonant(1.6, 0.10, (-9, 0), 28, 0.0, (250, 1150, 2300)),  # m, n
    Consonant(1.6, 0.08, (-10, -2), 18, 0.0, (340, 1350, 2700)),  # l
    Consonant(0.9, 0.08, (-12, -2), 14, 0.0, (330, 1150, 1700)),  # r
    Consonant(0.3, 0.09, (-10, -3), 12, 0.0, (290, 650, 2200)),  # w
    Consonant(0.3, 0.09, (-10, -3), 8, 0.0, (260, 2100, 3000)),  # y
    Consonant(0.8, 0.07, (-28, -7), 8, 0.0, (500, 1400, 2500)),  # h, or a catch in the throat
)


class Mouth:
    """Holds the curves of the voice's parts, on which one sound after another is drawn."""

    def __init__(self, random: Generator) -> None:
        self._random = random
        self.formants = np.tile(VOWELS[4].astype(float), (TICKS, 1))
        self.voicing, self.muffling, self.breath = np.zeros((3, TICKS))
        self.hiss = np.zeros((TICKS, len(FREQUENCIES)), np.float32)
        self._hiss_level, self._sag = random.uniform(-26, -8), random.uniform(0, 7)

    def vowel(self, start: float, end: float, formants: Array, level: float, swell: float) -> None:
        random, held = self._random, span(start, end)
        since, length = TIMES[held] - start, end - start
        self.formants[span(start, end + 1)] = formants
        if random.random() < 0.3:  # a diphthong
            turn = np.clip((since / length - random.uniform(0.1, 0.7)) * length / random.uniform(0.12, 0.4), 0, 1)
            self.formants[held] += turn[:, None] * (VOWELS[random.integers(len(VOWELS))] - formants)
        sag = self._sag * random.exponential() * np.exp((since - length) / random.uniform(0.03, 0.15))
        shape = (
            random.normal(-1, 3) * since / max(length, 0.5) - sag - swell * np.exp(-since / between(random, 0.01, 0.12))
        )
        self.voicing[held], self.muffling[held] = gain(level + shape), -0.6 * shape

    def consonant(self, kind: Consonant, start: float, end: float, level: float) -> None:
        random, held = self._random, span(start, end)
        self.formants[held] = kind.formants * random.lognormal(0, 0.12, 3)
        self.voicing[held] = gain(level + random.uniform(*kind.voicing))
        self.muffling[held] = kind.muffling * random.uniform(0.35, 1)
        if kind.hiss:
            octaves = np.log2((FREQUENCIES + 100) / between(random, 1500, 8000)) / between(random, 0.4, 2.5)
            colour = np.exp(-(octaves**2)) + 0.03
            loudness = gain(level + self._hiss_level + random.normal(0, 6)) / np.sqrt(np.mean(colour**2))
            hissing = self.hiss[span(end - kind.hiss * (end - start), end)]
            hissing += np.outer(np.hanning(len(hissing) + 2)[1:-1] ** 0.5, loudness * colour)

    def breathe(self, start: float, end: float) -> None:
        breath = self.breath[span(start, end)]
        breath += np.hanning(len(breath)) * gain(self._random.uniform(-36, -10))


def _articulated(notes: Array, random: Generator) -> tuple[Mouth, Array]:
    """Gives the notes syllables, and returns them as long as their vowels are."""
    mouth, notes, kinds = Mouth(random), notes.copy(), (NO_CONSONANT, *CONSONANTS)
    shares = random.dirichlet(np.array([kind.share for kind in kinds]) * between(random, 0.15, 3))
    vowels = VOWELS[random.integers(len(VOWELS), size=random.choice([1, 4, 12, 12]))]
    pace, uneven, vowel, level = between(random, 0.7, 1.3), random.uniform(1, 4), vowels[0], 0.0
    for n, (start, end, pitch) in enumerate(notes):
        began, ended, before = notes[n - 1] if n else (-1, -1, 0)
        kind, joined = kinds[random.choice(len(kinds), p=shares)], start - ended < 0.04
        if kind is NO_CONSONANT and joined and abs(pitch - before) < 0.8:
            kind = CONSONANTS[-1]
        slurred = kind is NO_CONSONANT and joined
        if not slurred:
            vowel = vowels[random.integers(len(vowels))] * random.lognormal(0, 0.06, 3)
        level = 0.5 * level + random.normal(0, uneven / (1 + slurred)) + 0.25 * (pitch - notes[:, 2].mean())
        early = min(kind.seconds * pace * random.lognormal(0, 0.3 if joined else 0.45), 0.45 * (start - began))
        mouth.vowel(start, end + 0.04 * (n + 1 < len(notes)), vowel, level, 0 if slurred else random.exponential(6))
        if early:
            mouth.consonant(kind, start - early, start, level)
            if n and kind.voicing[1] < -20:
                notes[n - 1, 1] = min(ended, start - early)
        if random.random() < 0.15 and end - start > 0.25:  # The syllable closes with a consonant.
            coda, late = CONSONANTS[random.choice([0, 3, 5, 5, 6])], random.uniform(0.05, 0.11)
            mouth.consonant(coda, end - late, end + 0.04, level - 3)
            notes[n, 1] -= late * (coda.voicing[1] < -20)
        if start - ended > 0.35 and random.random() < 0.7:
            mouth.breathe(max(ended + 0.08, start - random.uniform(0.3, 0.7)), start - random.uniform(0.03, 0.12))
    return mouth, notes


def _resonance(formants: Array, widths: Array) -> Array:
    """Returns the response of resonators in series, (..., FREQUENCIES), for formants (..., resonators)."""
    square, widths = formants[..., None].astype(np.float32) ** 2, widths[:, None].astype(np.float32)
    inverse = ((square - FREQUENCIES**2) ** 2 + (widths * FREQUENCIES) ** 2) / square**2
    return np.asarray(inverse.prod(-2) ** -0.5)


def sing(notes: Array, random: Generator) -> Solo:
    notes = notes + np.outer(random.normal(0, random.uniform(0.03, 0.3), len(notes)), (0, 0, 1))
    vibrato = random.choice([0.05, 0.15, 0.4, 0.9], p=[0.35, 0.25, 0.25, 0.15]) * random.uniform(0.6, 1.3)
    glide, lead, scoops = between(random, 0.05, 0.16), random.uniform(0.015, 0.05), random.beta(1.4, 3)
    pitch, swing = pitch_path(notes, Intonation(glide, lead, scoops, between(random, 0.07, 0.26), vibrato), random)
    mouth, notes = _articulated(notes, random)

    size = np.interp(notes[:, 2].mean(), (48, 68), (1.0, 1.18)) * random.lognormal(0, 0.06)
    slowness, widths = between(random, 0.025, 0.08), np.array([90, 120, 180]) * between(random, 0.8, 2.2)
    paths = [smoothed(curve, slowness) * (1 + 0.035 * wander(random, 0.12)) for curve in mouth.formants.T]
    upper = _resonance(NEUTRAL[3:] * random.lognormal(0, 0.04, 6) * size, np.full(6, 350))
    tract = _resonance(np.stack(paths, 1) * size, widths) * upper / _resonance(NEUTRAL * size, np.full(9, 900))
    tract *= gain(ripple(random, FREQUENCIES, 24) * 3)
    muffling = smoothed(mouth.muffling, slowness * 0.6) + random.uniform(0.5, 3) * wander(random, 0.15)
    source = (1 + (FREQUENCIES / 250) ** 2) ** -random.uniform(0.2, 0.95)
    height = np.clip(np.log2(FREQUENCIES / 350 + 0.1) / 1.6, 0, 1.2)
    envelope = tract * source * gain(-np.outer(muffling, height).astype(np.float32))
    envelope *= shimmer(random, random.uniform(0.5, 3.5))

    flutter = random.uniform(0.5, 2.2) * wander(random, 0.1) + between(random, 0.1, 0.8) * wander(random, 0.008)
    level = smoothed(mouth.voicing, between(random, 0.015, 0.06)) * gain(flutter + swing * random.normal(0, 2))
    rough = np.clip(wander(random, 0.1) - random.uniform(1.2, 4), 0, 0.6)
    weights = gain(random.normal(0, 1.5, 100) + np.r_[random.uniform(-4, 8), np.zeros(99)])
    air = tract * (1 + (FREQUENCIES / 2000) ** 2) ** -random.uniform(0.2, 1) * np.minimum(FREQUENCIES / 700, 1)
    air *= ((level * gain(random.uniform(-45, -15) - muffling / 2) + mouth.breath) / np.sqrt((air**2).mean(1)))[:, None]
    return Solo(harmonics(pitch, envelope, level, weights, rough) + noise(random, air + mouth.hiss), notes, pitch)
