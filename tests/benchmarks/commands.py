"""The time of each command as a user meets it, and how `replay` grows with the length of its input."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, chosen
from studio import SIDEMAN, jack_server, playing

from sideman.models.corpus import smf
from sideman.models.corpus.midi import read_midi
from sideman.realtime.example import EXAMPLE
from sideman.realtime.replay.performance import perform


def medley(files, path, minutes):
    """The melodies in turn, for so long."""
    events, now = [], 0
    while now < minutes * 60e6:
        for file in map(read_midi, files):
            played = perform(file.melody(), file.tempo_map, with_clock=False).events
            events += [(now + event.time - played[0].time, event.data) for event in played]
            now = events[-1][0] + 1_000_000
    path.write_bytes(smf.write(500, [[(moment // 1000, data) for moment, data in events if moment < minutes * 60e6]]))
    return path


def timed(*words):
    """Seconds, and megabytes at the peak."""
    start = time.perf_counter()
    process = subprocess.Popen([*SIDEMAN, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def ready(page, **env):
    start = time.perf_counter()
    with playing(page=page, env=env):
        return time.perf_counter() - start


files = chosen(arguments(__doc__, most=30).parse_args())
with tempfile.TemporaryDirectory() as scratch, jack_server("sideman-benchmark", 256):
    os.environ |= {"XDG_CONFIG_HOME": scratch, "XDG_DATA_HOME": scratch}
    out = Path(scratch)
    print(f"play, the first time: {ready(True, NUMBA_CACHE_DIR=scratch):.1f} s")
    for page in (True, False):
        seconds = np.median([ready(page, NUMBA_CACHE_DIR=scratch) for _ in range(5)])
        print(f"play{' --no-page' * (not page)}: {seconds:.2f} s")
    small, large = medley(files, out / "small.mid", 6), medley(files, out / "large.mid", 60)
    base = min(timed("replay", EXAMPLE, "--out", out / "o") for _ in range(2))[0]
    for verb, path, minutes in (
        ("replay", small, 6),
        ("replay", large, 60),
        ("harmonize", small, 6),
        ("harmonize", large, 60),
    ):
        seconds, memory = timed(verb, path, "--out", out / "o")
        speed = minutes * 60 / (seconds - base)
        print(f"{verb}, {minutes} minutes: {seconds:.1f} s, {memory:.0f} MB; once started, {speed:.0f} times real time")
    for words in (
        ("styles",), ("ports",), ("replay", EXAMPLE), ("harmonize", EXAMPLE),
        *(("harmonize", path, option) for option in ("--sheet", "--picture", "--audio") for path in (EXAMPLE, small)),
        ("draw", EXAMPLE, "--out", out / "x.png"), ("transduce", EXAMPLE, "--out", out / "x.mid"),
    ):  # fmt: skip
        seconds = timed(*words, *["--out", out / "o"] * (words[0] in ("replay", "harmonize")))[0]
        print(*(getattr(word, "name", word) for word in words), f"{seconds:.2f} s")
