"""Stages what a microphone might hear: a singer, a player or nobody, in some room, with or without the band."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.engine.events import BASS, CHORDS, CONTROL, MELODY, PROGRAM, Midi
from sideman.engine.midi.pitch_bend import bend_message
from sideman.engine.theory.song import Song
from sideman.models.base.parallel import progress
from sideman.models.sound import instruments, pieces, room, synths, voice
from sideman.models.sound.pieces import Piece
from sideman.models.sound.synthesis import SAMPLES, SECONDS, TICK, TICKS, Solo, between, gain, span

# General MIDI programs, from 0. Those that play the melody come with their lowest and highest keys.
SOLOISTS = {
    0: (45, 96), 4: (48, 88), 11: (55, 89), 21: (53, 89), 22: (60, 96), 24: (42, 84), 25: (42, 84), 26: (42, 84),
    40: (55, 100), 41: (48, 86), 42: (36, 76), 53: (48, 79), 56: (54, 86), 57: (40, 72), 59: (54, 82), 60: (41, 77),
    64: (56, 88), 65: (49, 81), 66: (44, 76), 67: (37, 69), 68: (58, 91), 69: (52, 81), 70: (36, 72), 71: (50, 91),
    72: (74, 108), 73: (60, 96), 74: (60, 98), 75: (60, 96), 77: (55, 88), 78: (70, 100), 79: (60, 96), 110: (55, 96),
}  # fmt: skip
FAVOURITES = 40, 40, 40, 41, 110, 73, 72, 65, 66, 71
ACCOMPANISTS = (*[0] * 8, *range(32), *range(44, 47), *range(48, 55), 61, 62, 73, 79, 80, 81, *range(88, 96), 105)
BASSES = (*range(32, 40), 32, 33, 0, 19, 42, 43, 58)
VOICES, INSTRUMENTS = ((36, 52), (40, 80), (45, 80), (50, 78)), ((36, 52), (38, 90), (55, 88), (55, 108))  # ranges
MODULATION = 1
QUICKEST_PLAYED, QUICKEST_SUNG = 0.075, 0.13  # seconds from note to note
AT_ONCE = 25  # pieces for each run of FluidSynth


class Rendered(NamedTuple):
    piece: Piece
    band: Array
    solo: Solo


class Scene(NamedTuple):
    solo: Solo  # Its sound is all that the microphone hears.
    band: list[Midi]


def _piece(songs: Sequence[Song], random: Generator) -> Piece:
    while len((piece := pieces.cut(songs[int(random.integers(len(songs)))], random)).melody) < 6:
        pass
    return piece


def render(songs: Sequence[Song], count: int, soundfont: Path, random: Generator) -> list[Rendered]:
    """Plays some pieces on synths. That is slow, so each serves many scenes."""
    rendered = []
    for _ in progress(range(0, count, AT_ONCE), "rendering"):
        chosen, clips, melodies = [_piece(songs, random) for _ in range(min(AT_ONCE, count))], [], []
        for piece in chosen:
            program, detuning = int(random.choice([*SOLOISTS, *FAVOURITES])), random.normal(0, 0.12)
            notes = pieces.performed(piece.melody, *SOLOISTS[program], QUICKEST_PLAYED, random)
            forces = np.clip(random.normal(random.uniform(60, 100), 8, len(notes)), 30, 127)
            wheel = CONTROL, MODULATION, int(random.integers(2) * random.integers(100))
            programs = (CHORDS, random.choice(ACCOMPANISTS)), (BASS, random.choice(BASSES))
            solo = [Midi(0, data) for data in ((PROGRAM, program), wheel, bend_message(MELODY, detuning))]
            clips.append([Midi(0, (PROGRAM | part, int(n))) for part, n in programs] + pieces.messages(piece.band))
            clips.append(solo + pieces.messages(np.c_[notes, np.full(len(notes), MELODY), forces]))
            melodies.append(notes + np.array([0.005, 0.005, detuning]))
        sounds = synths.sampled(clips, SECONDS, soundfont)
        for piece, notes, band, played in zip(chosen, melodies, sounds[::2], sounds[1::2], strict=True):
            band = synths.oscillated(piece.band, random) if random.random() < 0.3 else band
            rendered.append(Rendered(piece, band, _as_it_sounds(played, notes)))
    return rendered


def _as_it_sounds(sound: Array, notes: Array) -> Solo:
    """Ends each note where its sample has died away, and leaves out those that the instrument lacks."""
    audible = sound.reshape(-1, TICK).std(1) > room.loudness(sound) / 20
    pitch = np.zeros(TICKS)
    for note in notes:
        pitch[span(note[0], SECONDS)] = note[2]
        note[1] = note[0] + np.flatnonzero(np.r_[True, audible[span(*note[:2])]])[-1] * SECONDS / TICKS
    return Solo(sound, notes[notes[:, 1] - notes[:, 0] > 0.03], pitch)


def stage(songs: Sequence[Song], rendered: Sequence[Rendered], random: Generator) -> Scene:
    piece, band, solo = rendered[int(random.integers(len(rendered)))]
    player = random.choice(["voice", "model", "sample", "nobody"], p=[0.51, 0.19, 0.16, 0.14])
    has_band = random.random() < (0.8 if player == "nobody" else 0.5)
    melody = (piece if has_band else _piece(songs, random)).melody
    tuning = np.array([0, 0, random.normal(0, random.choice([0.02, 0.15, 0.4]))])
    if player == "voice":
        lowest, highest = random.choice(VOICES)
        solo = voice.sing(pieces.performed(melody, lowest, highest, QUICKEST_SUNG, random) + tuning, random)
    elif player == "model":
        lowest, highest = random.choice(INSTRUMENTS)
        solo = instruments.play(pieces.performed(melody, lowest, highest, QUICKEST_PLAYED, random) + tuning, random)
    elif player == "nobody":
        solo = Solo(np.zeros(SAMPLES, np.float32), np.zeros((0, 3)), np.zeros(TICKS))

    ringing, sound = between(random, 0.15, 1.2), solo.sound / room.loudness(solo.sound)
    if random.random() < 0.85:
        sound = room.echoed(sound, 0, ringing, random.uniform(-3, 20), random)
    if has_band and random.random() < 0.88:  # Otherwise it plays into headphones.
        if random.random() < 0.95:
            band = room.echoed(band, random.uniform(0.005, 0.32), ringing, random.triangular(-8, 0, 35), random)
        band = room.coloured(band, random.uniform(0, 5), between(random, 30, 400), random)
        sound = sound + band / room.loudness(band) * gain(random.triangular(-26, -9, 0) * (player != "nobody"))
    hums = random.random() < (0.6 if player == "nobody" and not has_band else 0.25)
    sound = room.recorded(sound + room.background(hums, random), random)
    return Scene(solo._replace(sound=sound), pieces.messages(piece.band) if has_band else [])
