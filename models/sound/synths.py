"""Plays MIDI as a user's synth might: through FluidSynth, or on plain oscillators."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from sideman.engine.base.errors import SidemanError
from sideman.engine.base.kernels import Array
from sideman.engine.events import ALL_SOUND_OFF, CONTROL, DRUMS, Midi
from sideman.engine.sound.spectrum import RATE, hertz
from sideman.engine.time.units import MILLISECOND, SECOND
from sideman.models.corpus import midi_file
from sideman.models.sound.instruments import timbre
from sideman.models.sound.synthesis import SAMPLES, between

TABLE = 2048  # samples in a cycle
# FluidSynth aliases at a low rate, so it plays at twice ours, and this filter keeps the lower half of the spectrum.
HALVING = (0.47 * np.sinc(0.47 * np.arange(-32, 33)) * np.hanning(65)).astype(np.float32)


def sampled(clips: Sequence[Sequence[Midi]], seconds: int, soundfont: Path) -> Array:
    """Returns the sound of each clip, (clips, samples). One run of FluidSynth plays them all in turn."""
    if not shutil.which("fluidsynth") or not soundfont.is_file():
        raise SidemanError(f"rendering sound needs the program fluidsynth, and {soundfont}")
    slot, track = (seconds + 1) * SECOND, []
    for n, clip in enumerate(clips):
        hush = [Midi(slot - SECOND // 2, (CONTROL | channel, ALL_SOUND_OFF, 0)) for channel in range(16)]
        track += [((n * slot + time) // MILLISECOND, data) for time, data in [*clip, *hush] if time < slot]
    with tempfile.TemporaryDirectory() as folder:
        score, recording = Path(folder, "clips.mid"), Path(folder, "clips.wav")
        score.write_bytes(midi_file.write(500, [track]))
        options = f"-niq -R 0 -C 0 -r {2 * RATE} -O float -F".split()
        subprocess.run(["fluidsynth", *options, recording, soundfont, score], check=True, capture_output=True)
        sound = np.convolve(soundfile.read(recording, dtype="float32")[0].mean(1), HALVING, "same")[::2]
    return np.resize(sound, (len(clips), (seconds + 1) * RATE))[:, : seconds * RATE]


def oscillated(notes: Array, random: Generator) -> Array:
    """Returns the sound of a band's notes. Each part has a waveform and an envelope of its own."""
    sound = np.zeros(SAMPLES, np.float32)
    for part in np.unique(notes[:, 3]):
        weights, level = timbre(random), between(random, 0.5, 2)
        attack, release = between(random, 0.002, 0.15), between(random, 0.01, 0.25)
        decay, chorus = random.choice([between(random, 0.2, 2), 1e3]), random.choice([0, random.uniform(0, 0.006)])
        for start, end, key, _, velocity in notes[notes[:, 3] == part]:
            heard = sound[int(start * RATE) : int((end + 5 * release) * RATE)]
            time, frequency = np.arange(len(heard), dtype=np.float32) / RATE, float(hertz(key))
            if part == DRUMS:
                thud = np.sin(2 * np.pi * frequency * (time + 0.03 * (1 - np.exp(-time / 0.03))))
                heard += np.exp(-time / 0.06) * (thud if key < 37 else 0.3 * random.normal(size=len(time)))
                continue
            table = np.fft.irfft(np.r_[0, weights[: int(RATE / 2 / frequency)]] * TABLE / 2j, TABLE)
            places = np.outer((1 - chorus, 1 + chorus), time * frequency * TABLE)
            wave = table[places.astype(int) % TABLE].sum(0)
            shape = np.minimum(time / attack, 1) * np.exp(-time / decay - np.maximum(time - end + start, 0) / release)
            heard += wave * shape * level * velocity / 250
    return sound
