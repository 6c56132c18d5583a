"""How well notes are heard with the band in the room, and whether the band alone is taken for a melody.

Give a folder of recordings, each NAME.ogg with NAME.notes (start, end, pitch). The band accompanies what is heard in
the clean recording. FluidSynth plays it, and it reaches the microphone 10 to 300 ms late, through a room whose echo is
as loud as the direct sound. The default soundfont is one that the tracker has never heard.
"""

import argparse
from pathlib import Path

import mir_eval
import numpy as np
import soundfile
from common import some

from sideman.engine.events import MELODY, Heard, Midi
from sideman.engine.sound.tracker import RATE, NoteTracker
from sideman.engine.time.units import SECOND
from sideman.models.sound import room, synths
from sideman.models.store.hearing import shipped_hearing
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.sound.resampler import Resampler

PATTERNS = "auto", "block", "auto", "pad", "auto", "arpeggio"
RINGING = 0.5  # seconds


def read(path):
    sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return Resampler(rate, RATE).convert(sound.mean(1))


def heard(sound, band=()):
    tracker = NoteTracker(shipped_hearing())
    for message in band:
        tracker.expect(message)
    return tracker.hear(sound) + tracker.finish()


def scores(events, truth):
    """A note is right within a semitone, if it is known from 50 ms before its true start to 150 ms after."""
    ours = np.array([(e.time / SECOND, e.began / SECOND, e.data[1]) for e in events if type(e) is Heard]).reshape(-1, 3)
    notes = [
        (np.c_[starts, starts + 1], mir_eval.util.midi_to_hz(pitches))
        for starts, pitches in ((truth[:, 0] + 0.05, truth[:, 2]), (ours[:, 0], ours[:, 2]))
    ]
    pairs = mir_eval.transcription.match_notes(*notes[0], *notes[1], 0.1, 100, offset_ratio=None)
    late = np.array([ours[b, :2] - truth[a, 0] for a, b in pairs] or [(np.nan, np.nan)])
    return 2 * len(pairs) / (len(truth) + len(ours)), *1000 * np.median(np.abs(late), 0)


def accompaniment(sound, number, soundfont, decibels):
    """Returns the band's messages, and its sound at the microphone."""
    random, seconds = np.random.default_rng(number), len(sound) // RATE + 1
    rig = Rig(Settings(pattern=PATTERNS[number % len(PATTERNS)]))
    actions = replay(Performance(heard(sound), seconds * SECOND), rig)
    band = [action for action in actions if type(action) is Midi and action.data[0] & 0x0F != MELODY]
    played = synths.sampled([band], seconds, soundfont)[0, : len(sound)]
    played = room.echoed(played, random.uniform(0.01, 0.3), RINGING, 0, random)
    return band, played * room.loudness(sound) / room.loudness(played) * 10 ** (-decibels / 20)


def report(paths, soundfont, decibels):
    rows, phantoms, minutes = {"clean": [], "with the band": [], "the same, untold": []}, np.zeros(2), 0
    for number, path in enumerate(paths):
        sound, truth = read(path), np.loadtxt(path.with_suffix(".notes"))
        band, bleed = accompaniment(sound, number, soundfont, decibels)
        for row, given in zip(rows.values(), ([sound], [sound + bleed, band], [sound + bleed]), strict=True):
            row.append(scores(heard(*given), truth))
        phantoms += [sum(type(event) is Heard for event in heard(bleed, told)) for told in (band, ())]
        minutes += len(sound) / RATE / 60
    for name, row in rows.items():
        print("  {}: note_f {:.3f}, lag {:.0f} ms, beginnings within {:.0f} ms".format(name, *np.nanmean(row, 0)))
    print(f"  the band alone: {phantoms[0]:.0f} notes in {minutes:.0f} minutes; untold, {phantoms[1]:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most", type=int, default=100, help="use only this many, evenly spread")
    parser.add_argument("--down", type=float, default=10, help="decibels by which the band is under the player")
    parser.add_argument("--soundfont", type=Path, default=Path("/usr/share/sounds/sf2/TimGM6mb.sf2"))
    options = parser.parse_args()
    report(some(sorted(options.folder.glob("*.ogg")), options.most), options.soundfont, options.down)
