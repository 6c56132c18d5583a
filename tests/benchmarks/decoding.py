"""The beam search against pynini's compose and shortest path, on the same graph and melodies.

Sideman's time includes pricing the steps. pynini's leaves out pricing them and building their lattice.
"""

import time

import numpy as np
from common import arguments, chosen
from oracle import lattice, shortest_path

from sideman.engine.harmony.harmonizer import RehearsedHarmonizer, best_labels
from sideman.engine.harmony.scorer import TableScorer
from sideman.engine.harmony.search import Search
from sideman.models.corpus.midi import read_midi
from sideman.models.harmony.transducers import to_fst
from sideman.realtime.replay.performance import perform
from sideman.realtime.replay.virtual import replay
from sideman.realtime.settings import Settings

options = arguments(__doc__, most=6).parse_args()
settings = Settings(clock="file").changed(vars(options))
style = settings.load_model().style
scorer, search, fst = TableScorer(style), Search(style.graph), to_fst(style.graph).arcsort("ilabel")
ours = theirs = 0.0
same = []
for path in chosen(options):
    file, listener = read_midi(path), RehearsedHarmonizer(style)
    replay(perform(file.melody(), file.tempo_map, with_clock=True), settings.accompanist(listener))
    steps = listener.tunes[0]
    best_labels(steps[:2], scorer, search)  # loads the kernels
    melody = lattice(scorer.price_all(steps))
    start = time.perf_counter()
    labels = best_labels(steps, scorer, search)
    middle = time.perf_counter()
    exact = shortest_path(melody, fst)[1]
    ours, theirs = ours + middle - start, theirs + time.perf_counter() - middle
    same += (labels == exact).tolist()
print(
    f"{len(same)} steps: Sideman {ours / len(same) * 1e6:.0f} us a step, pynini {theirs / len(same) * 1e6:.0f} us; "
    f"{theirs / ours:.0f} times as fast, with the same path on {np.mean(same):.2%} of steps"
)
