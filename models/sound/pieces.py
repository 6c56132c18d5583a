"""Cuts clips from songs, and writes for each what some band might play behind it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.engine.events import BASS, CHORDS, DRUMS, NOTE_OFF, NOTE_ON, Midi
from sideman.engine.theory.song import Song, WrittenChord
from sideman.engine.time.units import SECOND
from sideman.models.sound.synthesis import SECONDS, between

MANNERS = {CHORDS: (0.35, 0.35, 0.22, 0.08), BASS: (0.2, 0.33, 0.2, 0.27)}  # the shares of each
KIT = (36,), (38, 40, 37, 39), (42, 44, 46, 51, 53, 54, 70), (41, 43, 45, 47, 48, 50, 49, 56, 60, 63, 75, 76, 77, 81)


class Piece(NamedTuple):
    melody: Array  # (notes, 3): start and end in seconds, and key
    band: Array  # (notes, 5): the same, and then channel and velocity


def messages(notes: Array) -> list[Midi]:
    """Returns the messages of notes that are laid out as a band's are."""
    ends = [Midi(int(end * SECOND), (NOTE_OFF | int(part), int(key), 0)) for _, end, key, part, _ in notes]
    starts = [Midi(int(at * SECOND), (NOTE_ON | int(part), int(key), int(force))) for at, _, key, part, force in notes]
    return sorted(ends + starts)


def cut(song: Song, random: Generator) -> Piece:
    """Returns a clip in any key, at any pace from a dirge's to a reel's."""
    starts = song.melody["start"]
    pace = between(random, 0.1, 0.25) if random.random() < 0.15 else between(random, 0.25, 0.9)
    beat, up = pace / max(float(np.median(np.diff(starts))), 0.25), int(random.integers(-6, 6))
    first = random.choice(starts[: len(starts) * 2 // 3]) - random.choice([0, 0.3, 1, 2]) * random.random() / beat
    last, step = first + SECONDS / beat, 2.0 ** round(np.log2(between(random, 0.15, 0.5) / beat))
    chords = [chord for chord in song.chords if first <= chord.start < last]
    if chords and random.random() < 0.25:  # The band stays on one chord, as it does while it waits.
        *chords, held = chords[: random.integers(len(chords)) + 1]
        chords.append(held._replace(end=last))
    band = [note for part in MANNERS for note in _part(part, chords, step, up, random)] + _drums(last, step, random)
    melody = np.c_[starts, song.melody["end"], song.melody["pitch"] + up]
    return Piece(*(_within(notes, first, beat) for notes in (melody, np.array(band).reshape(-1, 5))))


def _within(notes: Array, first: float, beat: float) -> Array:
    """Turns beats into seconds from the first, and keeps the notes that start in the clip."""
    notes[:, :2] = (notes[:, :2] - first) * beat
    notes = notes[(notes[:, 0] >= 0) & (notes[:, 0] < SECONDS - 0.3)]
    notes[:, 1] = (notes[:, 1] - 0.002).clip(notes[:, 0] + 0.01, SECONDS - 0.1)
    return notes


def _part(part: int, chords: list[WrittenChord], step: float, up: int, random: Generator) -> list[list[float]]:
    """Returns the notes, in beats, of a part that holds, strikes in a rhythm, plays a single line, or rests."""
    manner = random.choice(["hold", "strike", "line", "rest"], p=MANNERS[part])
    bottom = int(random.integers(46, 66) if part == CHORDS else random.integers(28, 42))
    rhythm = random.random(8) < random.uniform(0.25, 1) * (manner != "hold")
    held = 1 if manner == "hold" else min(random.uniform(0.3, 1.5), 1)
    force, ties = random.uniform(55, 105), manner == "hold" and random.random() < 0.3
    notes: list[list[float]] = []
    for chord in chords if manner != "rest" else ():
        keys = [bottom + (tone + up - bottom) % 12 for tone in (chord.root, *sorted(set(chord.tones) - {chord.root}))]
        steps = [n * step for n in range(int(chord.start / step) + 1, int(chord.end / step)) if rhythm[n % 8]]
        for start, end in pairwise([chord.start, *steps, chord.end]):
            line = [int(random.choice(keys) + random.choice([0, 0, 0, 12, -1, 2]))]
            for key in line if manner == "line" else keys if part == CHORDS else keys[:1]:
                if ties and (tied := [note for note in notes[-8:] if note[1:3] == [start, key]]):
                    tied[0][1] = end
                else:
                    velocity = min(max(random.normal(force, 9), 20), 127)
                    notes.append([start, start + held * (end - start), key, part, velocity])
    return notes


def _drums(last: float, step: float, random: Generator) -> list[list[float]]:
    notes: list[list[float]] = []
    for drums in KIT if random.random() < 0.55 else ():
        rhythm = random.random(8) < random.uniform(0, 0.25 if drums is KIT[-1] else 0.8)
        keys, hits = random.choice(drums, 8), np.flatnonzero(np.resize(rhythm, int(last / step))).tolist()
        notes += [[n * step, (n + 0.5) * step, keys[n % 8], DRUMS, random.uniform(40, 110)] for n in hits]
    return notes


def performed(melody: Array, lowest: float, highest: float, shortest: float, random: Generator) -> Array:
    """Moves a melody by octaves into a range, and gives it loose timing, odd notes, gaps, and perhaps a long rest."""
    notes = melody.copy()
    notes[:, 2] += (random.random(len(notes)) < random.beta(0.7, 6)) * random.integers(-9, 10, len(notes))
    notes[:, 2] += 12 * np.round((random.uniform(lowest + 5, highest - 5) - notes[:, 2].mean()) / 12)
    notes[:, 2] += 12 * (notes[:, 2] < lowest) - 12 * (notes[:, 2] > highest)
    notes[:, 0] = np.maximum(notes[:, 0] + random.normal(0, 0.015, len(notes)), 0)
    kept = (np.diff(notes[:, 0], append=np.inf) > shortest) & (random.random(len(notes)) > 0.06)
    if random.random() < 0.35:
        kept &= np.abs(notes[:, 0] - random.uniform(0, SECONDS)) > random.uniform(1, 5)
    kept[random.integers(len(notes))] |= not kept.any()
    notes = notes[kept]
    following = np.r_[notes[1:, 0], SECONDS]
    ends = np.where(following - notes[:, 1] < 0.08, following, np.maximum(notes[:, 1], notes[:, 0] + 0.1))
    lengths = ends - notes[:, 0]
    detached = random.random(len(notes)) < random.beta(0.8, 2)
    gaps = detached * np.minimum(random.uniform(0.04, 0.35, len(notes)), lengths * random.uniform(0.2, 0.55))
    notes[:, 1] = np.minimum(ends - gaps, following)
    return notes
