"""Hides written chords behind wrong ones, and counts how often the suggestions have the written triad.

python tests/benchmarks/likely_chords.py FOLDER...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from sideman.engine.songs.form import nearest_chord
from sideman.models.corpus.symbols import transposed
from sideman.models.songs.likely_chords import OTHERS, likely_chords
from sideman.models.songs.reading import read_files

SONGS, EVERY = 40, 5


def ranks(song):
    for number, chord in list(enumerate(song.chords))[::EVERY]:
        wrong = chord._make((*chord[:2], *transposed(chord[2:], 6)))
        hidden = replace(song, chords=(*song.chords[:number], wrong, *song.chords[number + 1 :]))
        triads = [suggestion.triad for suggestion in likely_chords(hidden, *chord[:2])[:OTHERS]]
        yield [*triads, nearest_chord(*chord[2:]).triad].index(nearest_chord(*chord[2:]).triad)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        songs = read_files(sorted(folder.glob("*.mid"))[:SONGS]).songs
        found = np.array([rank for song in songs for rank in ranks(song)])
        print(folder.name, *(f"among {most}: {np.mean(found < most):.2f}" for most in (1, 3, OTHERS)), sep="   ")
