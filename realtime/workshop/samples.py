"""Has FluidSynth record an instrument a note at a time, for the page to play.

The page plays the samples itself, so that they keep its timing, and sound on a tablet and with no MIDI system.
An instrument is four bytes with the length of a header, the header in JSON, and then its notes' 16-bit mono samples.
"""

import io
import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from sideman.engine.base.errors import SidemanError
from sideman.engine.base.kernels import Array
from sideman.engine.events import ALL_SOUND_OFF, CONTROL, DRUMS, MELODY, NOTE_ON, PROGRAM
from sideman.models.corpus.midi_file import write
from sideman.realtime.system.fluidsynth import fluidsynth, rendered
from sideman.realtime.workshop.jobs import Download

PROGRAMS = 128  # The drum kits are numbered on from here.
PITCHES, KIT, VELOCITY = range(28, 101, 4), range(35, 82), 100
TICKS, SLOT, HELD = 10, 25, 24  # ticks in a second; from one note to the next; and for which each is held
LOOP, BLEND, LONGEST_PERIOD = 1.0, 0.3, 0.03  # seconds
FADED, SLOWEST_FADE = 0.5, 8.0  # A note under this share of its peak is fading, with this time constant at most.
AUDIBLE = 0.004  # of a note's peak
DRY = "-R", "0", "-C", "0", "-o", "synth.dynamic-sample-loading=1"


class Sample(NamedTuple):
    sound: Array
    loop: float = 0  # when its loop starts, if it has one; the loop goes to the end
    fade: float = 0  # the time constant with which it is to fade from then on, if it does


def font(soundfont: Path | None) -> str:
    """Returns the name of the sound font, or raises an error that says what to install."""
    return Path(fluidsynth(soundfont)[-1]).resolve().stem


@lru_cache(maxsize=12)
def instrument(number: int, soundfont: Path | None) -> Download:
    if not 0 <= number < 2 * PROGRAMS:
        raise SidemanError("there is no such instrument")
    channel, pitches = (DRUMS, KIT) if number >= PROGRAMS else (MELODY, PITCHES)
    events: list[tuple[int, tuple[int, ...]]] = [(0, (PROGRAM | channel, number % PROGRAMS))]
    for slot, pitch in enumerate(pitches):
        events.append((slot * SLOT, (NOTE_ON | channel, pitch, VELOCITY)))
        events.append((slot * SLOT + HELD, (CONTROL | channel, ALL_SOUND_OFF, 0)))
    sound, rate = soundfile.read(io.BytesIO(rendered(write(TICKS // 2, [events]), soundfont, *DRY)), dtype="float32")
    notes, parts = [], []
    for slot, pitch in enumerate(pitches):
        if (note := sound[slot * SLOT * rate // TICKS :][: (HELD * rate - rate // 4) // TICKS].mean(1)).any():
            samples, loop, fade = cut(note, rate, may_loop=channel != DRUMS)
            notes.append({"pitch": pitch, "length": len(samples), "loop": loop, "fade": fade})
            parts.append((samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes())
    header = json.dumps({"rate": rate, "notes": notes}).encode()
    header += b" " * (len(header) % 2)  # The samples must start at an even place.
    return Download("instrument.samples", b"".join([len(header).to_bytes(4, "little"), header, *parts]))


def cut(note: Array, rate: int, may_loop: bool) -> Sample:
    """Returns a note from its first sound: with a loop if it still rings at its end, or else as far as it lasts."""
    first, last = np.flatnonzero(np.abs(note) >= AUDIBLE * np.abs(note).max())[[0, -1]]
    if may_loop and last > len(note) - LONGEST_PERIOD * rate and first < (1 - BLEND) * rate:
        return _looped(note[first:], rate)
    note = note[first : last + 1]
    return Sample(note * np.minimum(np.linspace(8, 0, len(note)), 1))


def _looped(note: Array, rate: int) -> Sample:
    """Levels a note's last second, and blends its end into what comes before that second, in phase."""
    blend, start = round(BLEND * rate), len(note) - round(LOOP * rate)
    peak = max(part.std() for part in np.array_split(note, 24))
    early, late = (part.std() + 1e-9 for part in np.array_split(note[start:], 2))
    fade = LOOP / 2 / max(np.log(early / late), LOOP / 2 / SLOWEST_FADE) if late < FADED * peak else 0
    if fade:
        note = note * np.exp(np.maximum(np.arange(len(note)) - start, 0) / rate / fade)
    fits = np.correlate(note[start - blend : start + round(LONGEST_PERIOD * rate)], end := note[-blend:])
    before = note[(start := start + int(fits.argmax())) - blend : start]
    rise = np.linspace(0, 1, blend)
    likeness = max(np.dot(before, end) / (np.linalg.norm(before) * np.linalg.norm(end) + 1e-12), 0)
    blended = (end * (1 - rise) + before * rise) / np.sqrt(1 - 2 * rise * (1 - rise) * (1 - likeness))
    return Sample(np.concatenate([note[:-blend], blended]), start / rate, float(fade))
