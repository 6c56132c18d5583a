"""Reads the note network's outputs."""

from typing import NamedTuple

import numpy as np

from sideman.engine.base.kernels import Array, kernel, subkernel
from sideman.engine.sound.model import AGES, GRAIN, NO_NOTE, OFFSETS, REACH, STATES
from sideman.engine.time.units import MILLISECOND

NEAR = 2  # classes each way that count as the same pitch
# Following itself is worse than missing a note, so this is added to the log odds of no note at or beside a band's key.
# It is more at first, while the network has yet to hear how the band sounds in the room.
CAUTION, FIRST_CAUTION, ARRIVING = 2.0, 7.0, 400 * MILLISECOND


class Opinion(NamedTuple):
    """What the network makes of one frame."""

    time: int
    ages: Array  # the chance that a note began in this frame, in the one before, and so on
    young: float  # their sum
    sounding: float  # the chance that there is a note, of any age
    pitch: float  # that the note is meant to have, without its scoop or vibrato
    sure: float  # the chance that this is about right
    shadow: float  # how far the band may be sounding at that pitch, from 0 to 1
    loudness: float  # in decibels


def opinions(times: Array, outputs: Array, pitches: Array, rolls: Array, loudness: Array) -> list[Opinion]:
    """Returns an opinion for each frame. The outputs are overwritten."""
    summary = np.empty((5, len(times)))
    _summarise(times, outputs, pitches, rolls, summary)
    return list(map(Opinion, times.tolist(), outputs[:, :AGES], *summary.tolist(), loudness.tolist()))


@subkernel
def _softmax(values: Array) -> None:
    most, whole = values[0], 0.0
    for value in values:
        most = max(most, value)
    for n in range(len(values)):
        values[n] = np.exp(values[n] - most)
        whole += values[n]
    for n in range(len(values)):
        values[n] /= whole


@kernel
def _summarise(times: Array, outputs: Array, pitches: Array, rolls: Array, summary: Array) -> None:
    for frame in range(len(outputs)):
        states, offsets = outputs[frame, :STATES], outputs[frame, STATES:]
        key, caution = round(pitches[frame]), CAUTION if times[frame] > ARRIVING else FIRST_CAUTION
        summary[4, frame] = max(rolls[frame, 0, key - 1], rolls[frame, 0, key], rolls[frame, 0, key + 1])
        states[NO_NOTE] += caution * summary[4, frame]
        _softmax(states)
        _softmax(offsets)
        young, most, way = 0.0, 0.0, 0.0
        for age in range(AGES):
            young += states[age]
        for middle in range(NEAR, OFFSETS - 1 - NEAR):
            chance, moment = 1e-9, 0.0
            for n in range(middle - NEAR, middle + NEAR + 1):
                chance, moment = chance + offsets[n], moment + offsets[n] * (n - REACH)
            if chance > most:
                most, way = chance, GRAIN * moment / chance
        summary[0, frame], summary[1, frame] = young, 1 - states[NO_NOTE]
        summary[2, frame], summary[3, frame] = pitches[frame] + way, most
