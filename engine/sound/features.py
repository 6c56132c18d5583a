"""Describes each frame to the network that finds notes: how the pitch moves, and how the loudness and the vowel do.

Levels are measured against the loudest that has been heard of late, so the microphone's gain does not matter.
"""

import numpy as np

from sideman.engine.base.kernels import Array, kernel
from sideman.engine.sound.loudspeakers import DRUM_KINDS, KEYS
from sideman.engine.sound.salience import LONG, SHORT, Pitches
from sideman.engine.sound.spectrum import BINS, FAINTEST, FINENESS, LOWEST

EDGES = (0, 40, 64, 82, 97, 110, 122, 133, 144, 154, 164, 174, 184, 194, 204, 214, 224, 234, 244, BINS)  # of the bands
PARTIALS = tuple(round(12 * FINENESS * np.log2(harmonic)) for harmonic in range(1, 7))  # in bins above the pitch
MAINS = tuple(69 + 12 * np.log2(hum / 440) for hum in (60, 100, 120, 150, 180))
PACES = 1.0, 0.4, 0.15, 0.05  # at which the running means of the pitch follow it
FORGETTING, RISING = 0.015, 0.06  # decibels a frame by which the loudest level falls, and the quietest rises
SPAN, STEP = 30.0, 8.0  # decibels: the units of a level, and of a change in one
LEVELS = len(EDGES) - 1 + len(PARTIALS) + 2
FEATURES = 2 * LEVELS + 2 * len(PACES) + DRUM_KINDS + 12
SILENCE = 20 * np.log10(FAINTEST)
LOUDEST, QUIETEST, PITCH, MEANS = range(4)  # places in the state


class Features:
    def __init__(self) -> None:
        self._state = np.array([SILENCE, 0.0, *[60.0] * (1 + len(PACES))])
        self._earlier = np.full((2, BINS), FAINTEST, np.float32)  # the short spectra of the last two frames

    def of(self, spectra: Array, rolls: Array, pitches: Pitches) -> tuple[Array, Array]:
        """Returns the network's inputs, (frames, many), and the decibels of each frame's pitch with its harmonics."""
        own, loudness = np.empty((len(spectra), FEATURES), np.float32), np.empty(len(spectra))
        _describe(spectra, rolls, pitches.pitch, pitches.chance, self._state, self._earlier, own, loudness)
        return np.concatenate((own, pitches.grounds), axis=1), loudness


@kernel
def _describe(
    spectra: Array, rolls: Array, pitches: Array, chances: Array, state: Array, earlier: Array, features: Array,
    loudness: Array,
) -> None:  # fmt: skip
    levels = np.empty((2, LEVELS))  # now, and two frames ago: each band, each partial, all partials, and all bands
    for frame in range(len(spectra)):
        pitch, chance, row = pitches[frame], chances[frame], features[frame]
        place = round((pitch - LOWEST) * FINENESS)
        for when in range(2):
            spectrum, power = earlier[0] if when else spectra[frame, SHORT], levels[when]
            power[:] = FAINTEST**2
            for band in range(len(EDGES) - 1):
                for n in range(EDGES[band], EDGES[band + 1]):
                    power[band] += spectrum[n] ** 2 / (EDGES[band + 1] - EDGES[band])
                power[-1] += power[band]
            for partial, above in enumerate(PARTIALS):
                if place + above < BINS:
                    power[len(EDGES) - 1 + partial] += spectrum[place + above] ** 2
                    power[-2] += spectrum[place + above] ** 2
            for n in range(LEVELS):
                power[n] = 10 * np.log10(power[n])
        for n in range(BINS):
            earlier[0, n], earlier[1, n] = earlier[1, n], spectra[frame, SHORT, n]

        level = loudness[frame] = levels[0, -2]
        state[LOUDEST] = max(state[LOUDEST] - FORGETTING, state[LOUDEST] + 0.3 * (level - state[LOUDEST]), level - 6)
        state[QUIETEST] = max(min(state[QUIETEST] + RISING, levels[0, -1]), state[LOUDEST] - 2 * SPAN)
        for n in range(LEVELS):
            row[2 * n] = max((levels[0, n] - state[LOUDEST]) / SPAN + 1, -1.2)
            row[2 * n + 1] = np.tanh((levels[0, n] - levels[1, n]) / STEP) * min(row[2 * n] + 1.2, 1)
        at = 2 * LEVELS
        for n, pace in enumerate(PACES):
            away = pitch - state[MEANS + n]
            row[at], row[at + 1] = chance * np.tanh(away * (1 + 3 * pace)), chance * np.tanh(away / 4)
            state[MEANS + n] += chance * away * (pace if abs(away) < 2.5 else max(pace, 0.5))
            at += 2
        for kind in range(DRUM_KINDS):
            row[at + kind] = rolls[frame, 1, KEYS + kind]
        sounding, freshest, hum, key = 0.0, 0.0, 0.0, round(pitch)
        for other in range(KEYS):
            sounding, freshest = sounding + rolls[frame, 0, other], max(freshest, rolls[frame, 1, other])
        for mains in MAINS:
            hum = max(hum, 1 - abs(pitch - mains) / 0.25)
        in_tune = max(1 - abs(pitch - key) / 0.25, 0.0)
        summary = (
            1.0 * chance, np.log(chance + 1e-4) / 5, np.log(1.001 - chance) / 5, np.tanh(abs(pitch - state[PITCH]) * 4),
            (levels[0, -1] - state[QUIETEST]) / SPAN, np.tanh(sounding / 6), freshest, hum,
            in_tune * rolls[frame, 0, key], in_tune * min(sounding, 1.0), 1.0 * rolls[frame, 1, key],
            np.tanh(np.log(spectra[frame, SHORT, place] / spectra[frame, LONG, place])) * 1.0,
        )  # fmt: skip
        for n, value in enumerate(summary):
            row[at + DRUM_KINDS + n] = value
        state[PITCH] = pitch
