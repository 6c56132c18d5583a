"""What the benchmarks share."""

import argparse
import sys
from pathlib import Path

import numpy as np

from sideman.realtime.example import EXAMPLE

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))


def arguments(about, most):
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("files", nargs="*", type=Path, default=[EXAMPLE], help="MIDI melodies (default: the example)")
    parser.add_argument("--most", type=int, default=most, help="use only this many, evenly spread")
    parser.add_argument("--style", default=None)
    return parser


def chosen(options):
    return options.files[:: max(1, len(options.files) // options.most)][: options.most]


def spread(microseconds):
    p50, p99, worst = np.percentile(microseconds, [50, 99, 100]) / 1000
    return f"p50 {p50:.3f} ms, p99 {p99:.3f} ms, worst {worst:.3f} ms (n = {len(microseconds)})"
