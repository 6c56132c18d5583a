"""The processor time of the whole note tracker, against that of librosa's `pyin` alone, on the same recordings.

pyin has its usual settings: 22,050 Hz, a frame every 23 ms, and the range C2 to C7, an octave less than the tracker's.
Give librosa an environment of its own: uv venv lr && uv pip install -p lr librosa
"""

import argparse
import subprocess
import time
from pathlib import Path

from common import some
from hearing import read

from sideman.engine.sound.tracker import RATE, NoteTracker
from sideman.models.store.hearing import shipped_hearing

THEIRS = """
import sys, time, librosa
sounds = [librosa.load(path)[0] for path in sys.argv[1:]]
librosa.pyin(sounds[0][:22050], fmin=65.4, fmax=2093)
start = time.process_time()
for sound in sounds:
    librosa.pyin(sound, fmin=65.4, fmax=2093)
print(time.process_time() - start)
"""


def seconds_to_hear(sounds, block):
    start = time.process_time()
    for sound in sounds:
        tracker = NoteTracker(shipped_hearing())
        for first in range(0, len(sound), block):
            tracker.hear(sound[first : first + block])
    return time.process_time() - start


def report(paths, python):
    sounds = [read(path) for path in paths]
    length = sum(map(len, sounds)) / RATE
    theirs = float(subprocess.run([python, "-c", THEIRS, *paths], capture_output=True, text=True, check=True).stdout)
    print(f"  pyin: {length / theirs:.0f} times real time")
    seconds_to_hear([sounds[0][:RATE]], RATE)
    for block in (RATE, RATE // 100):
        ours = seconds_to_hear(sounds, block)
        print(f"  {1000 * block // RATE} ms blocks: {length / ours:.0f} times real time, {theirs / ours:.1f} of pyin")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of .ogg recordings")
    parser.add_argument("--most", type=int, default=4, help="use only this many, evenly spread")
    parser.add_argument("--python", required=True, help="one that has librosa")
    options = parser.parse_args()
    report(some(sorted(options.folder.glob("*.ogg")), options.most), options.python)
