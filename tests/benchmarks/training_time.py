"""The time of `sideman train` on a tenth of a folder's MIDI songs and on all of them, with nothing cached."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import common  # noqa: F401 (finds the support folder)
from studio import SIDEMAN

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
files = sorted(parser.parse_args().folder.glob("*.mid"))
for start in ("pop", "nothing"):
    seconds = []
    for songs in (files[::10], files):
        with tempfile.TemporaryDirectory() as scratch:
            command, before = (
                [*SIDEMAN, "train", *songs, "--from", start, "--out", f"{scratch}/x.model"],
                time.perf_counter(),
            )
            subprocess.run(command, check=True, capture_output=True, env=os.environ | {"XDG_CACHE_HOME": scratch})
            seconds.append(time.perf_counter() - before)
    print(f"--from {start}: {len(files[::10])} songs {seconds[0]:.1f} s, {len(files)} songs {seconds[1]:.1f} s")
