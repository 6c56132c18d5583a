"""Songs as a MIDI melody, with its beats in NAME.beats and its chords in NAME.lab."""

from functools import cache
from pathlib import Path

import mir_eval
import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.pulse.timeline import SECOND
from sideman.engine.theory.metre import Metre
from sideman.models.corpus.midi import read_midi
from sideman.models.corpus.song import Song, WrittenChord, single_line


@cache
def _chord(label: str) -> tuple[int, tuple[int, ...]]:
    root, shape, _ = mir_eval.chord.encode(label.split("/")[0], reduce_extended_chords=True)
    return root, tuple(int(root + interval) % 12 for interval in np.flatnonzero(shape > 0))


def read_labelled(path: Path) -> Song:
    file = read_midi(path)
    times, places = np.loadtxt(path.with_suffix(".beats"), ndmin=2).T
    times = np.append(times, 2 * times[-1] - times[-2])

    def beat_at(seconds: Array | float) -> Array:
        return np.asarray(np.interp(seconds, times, np.arange(len(times))))

    melody = file.melody().notes.copy()
    for edge in ("start", "end"):
        melody[edge] = beat_at(file.tempo_map.time_of(melody[edge]) / SECOND)
    lab = path.with_suffix(".lab")
    rows = [line.split() for line in lab.read_text().splitlines()] if lab.exists() else []
    chords = [
        WrittenChord(float(beat_at(float(start))), float(beat_at(float(end))), *_chord(label))
        for start, end, label in rows
        if label not in ("N", "X")
    ]
    metre = file.tempo_map.metres[0]
    if metre.beats != places.max():
        metre = Metre(int(places.max()))
    return Song(path.stem, single_line(melody), tuple(chords), places.astype(int), (metre,) * len(places), times)
