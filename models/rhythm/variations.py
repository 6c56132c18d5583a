"""Variations on songs. They stand in for the reels, jigs and marches that the tracker has no licence to learn from."""

from dataclasses import replace

import numpy as np

from sideman.engine.theory.metre import Metre
from sideman.models.corpus.song import Song


def recounted(song: Song, ratio: int, metre: Metre, tempo: float) -> Song:
    """With `ratio` beats to the new beat."""
    melody = song.melody.copy()
    for edge in ("start", "end"):
        melody[edge] = (melody[edge] + song.places[0] - 1) / ratio
    count = int(melody["end"].max()) + 1
    places, times = np.arange(count) % metre.beats + 1, np.arange(count + 1) * 60 / tempo
    return Song(song.name, melody, (), places, (metre,) * count, times)


def running(song: Song, unit: float, share: float, random: np.random.Generator) -> Song:
    """Breaks a share of the longer notes into runs and arpeggios, alike wherever the same figure returns."""
    scale = np.flatnonzero(np.isin(np.arange(128) % 12, np.bincount(song.melody["pitch"] % 12).argsort()[-7:]))
    figures: dict[tuple[float, int, int], list[int]] = {}
    notes = []
    for (start, end, pitch, velocity), goal in zip(
        song.melody.tolist(), np.roll(song.melody["pitch"], -1), strict=True
    ):
        count = min(round((end - start) / unit), 6)
        figure = start % song.metres[0].beats, pitch, count
        if figure not in figures:
            onward = 1 if goal > pitch else -1
            moves = random.choice([onward, onward, -onward, 2, -2, 0, 3, -3], max(count - 1, 0))
            figures[figure] = np.cumsum(moves).tolist() if random.random() < share else []
        degrees = np.clip(np.searchsorted(scale, pitch) + np.array(figures[figure], int), 0, len(scale) - 1)
        pitches = [pitch, *scale[degrees]]
        ends = [*(start + unit * np.arange(1, len(pitches))), end]
        notes += [(start + unit * index, ends[index], tone, velocity) for index, tone in enumerate(pitches)]
    return replace(song, melody=np.array(notes, song.melody.dtype))


def dance(song: Song, random: np.random.Generator) -> Song:
    """A waltz becomes a jig, or stays a waltz. Other songs become reels, polkas or, in triplets, jigs."""
    metre, share = song.metres[0], random.uniform(0.5, 1)
    song = replace(song, melody=song.melody.copy())
    song.melody["end"][:-1] = song.melody["start"][1:]  # a dance has no rests
    if metre.compound:
        return running(song, 1 / 3, share, random)
    if metre.beats == 3 and random.random() < 0.65:
        return running(recounted(song, 3, Metre(6, 8), random.uniform(68, 120)), 1 / 3, share, random)
    if metre.beats == 3:
        return running(song, random.choice([0.5, 1]), share / 2, random)
    if metre.beats == 2:
        song = replace(song, places=song.places * 2 - 1)
        song.melody["start"] *= 2
        song.melody["end"] *= 2
    kind = random.random()
    if kind < 0.3:
        jig = recounted(song, 2, Metre(6, 8), random.uniform(68, 120))
        for edge in ("start", "end"):
            jig.melody[edge] = jig.melody[edge] // 1 + np.interp(jig.melody[edge] % 1, [0, 0.5, 1], [0, 2 / 3, 1])
        return running(jig, 1 / 3, share, random)
    if kind < 0.36:
        return running(recounted(song, 2, Metre(2, 4), random.uniform(85, 135)), 0.5, share, random)
    return running(recounted(song, 1, Metre(4, 4), random.uniform(105, 155)), 0.5, share, random)
