"""Cuts a song into the steps that the engine would hear."""

from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.pulse.conductor import EARLY, Resolution
from sideman.engine.pulse.quantizer import Quantizer, Step
from sideman.models.corpus.song import Song


class Cut(NamedTuple):
    edges: Array  # float (steps + 1,): in beats
    steps: list[Step]
    melody: Array  # float (steps, 12): chroma
    harmony: Array  # float (steps, 12): chroma, scaled to a peak of 1; all zero where there is none
    roots: Array  # int (steps,): of the written chord, else -1


def chroma(starts: Array, ends: Array, pitches: Array, edges: Array) -> Array:
    """The share of each step, (steps, 12), for which each pitch class sounds."""
    shares = np.zeros((len(edges) - 1, 12))
    for pitch in range(12):
        chosen = pitches % 12 == pitch
        moments = np.concatenate([starts[chosen], ends[chosen]])
        if len(moments):
            order = np.argsort(moments, kind="stable")
            sounding = np.cumsum(np.repeat([1, -1], chosen.sum())[order])
            so_far = np.concatenate([[0], np.cumsum(sounding[:-1] * np.diff(moments[order]))])
            shares[:, pitch] = np.diff(np.interp(edges, moments[order], so_far)) / np.diff(edges)
    return shares.round(6)


def cut(song: Song, resolution: Resolution) -> Cut:
    """From the step of the first note to that of the last one's end."""
    lines, strengths = [], []
    for beat, (place, metre) in enumerate(zip(song.places, song.metres, strict=True)):
        per_beat = resolution.steps_per_beat(metre)
        lines += [beat + part / per_beat for part in range(per_beat)]
        strengths += [metre.strength(place - 1 + part / per_beat) for part in range(per_beat)]
    edges = np.array([*lines, len(song.places)])
    steps = _quantize(song.melody, edges, strengths)
    heard = [i for i, step in enumerate(steps) if (step.struck if resolution is Resolution.ONSET else step.notes)]
    last = max(index for index, step in enumerate(steps) if step.notes)
    kept = heard if resolution is Resolution.ONSET else list(range(heard[0], last + 1))
    edges = edges[[*kept, last + 1]]
    melody = chroma(song.melody["start"], song.melody["end"], song.melody["pitch"], edges)
    return Cut(edges, [steps[index] for index in kept], melody, *_harmony(song, edges))


def _quantize(melody: Array, edges: Array, strengths: list[int]) -> list[Step]:
    """Plays the melody into the engine's own quantizer."""
    events: list[tuple[float, int | None]] = []
    for start, end, pitch, _ in melody.tolist():
        events += [(start, pitch), (end, None)]
    events.reverse()
    quantizer, steps = Quantizer(), []
    for line, following, strength in zip(edges.tolist(), edges[1:].tolist(), strengths, strict=False):
        quantizer.open(strength)
        span = following - line
        while events and events[-1][0] < following - min(EARLY - 1e-3, 0.45 * span):
            beat, pitch = events.pop()
            if pitch is None:
                quantizer.release((beat - line) / span)
            else:
                quantizer.strike(pitch, (beat - line) / span)
        steps.append(quantizer.step)
    return steps


def _harmony(song: Song, edges: Array) -> tuple[Array, Array]:
    """The chord written just before the middle of each step."""
    harmony, roots = np.zeros((len(edges) - 1, 12)), np.full(len(edges) - 1, -1)
    middles = edges[:-1] + 0.45 * np.diff(edges)
    for start, end, root, tones in song.chords:
        span = slice(*np.searchsorted(middles, [start, end]))
        harmony[span], roots[span] = 0, root
        harmony[span, tones] = 1
    return harmony, roots
