"""From songs to a style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.harmony.scorer import FEATURES, describe_all, feature_order
from sideman.engine.harmony.style import CHANGE, HOLD, Style, View, transposed
from sideman.engine.pulse.conductor import Resolution
from sideman.engine.theory.chords import QUALITIES
from sideman.models.corpus.song import Song
from sideman.models.harmony import transducers
from sideman.models.harmony.codebook import NO_CHORD, Codebook
from sideman.models.harmony.melody import learn_melody
from sideman.models.harmony.ngram import Ngram
from sideman.models.harmony.steps import cut
from sideman.models.harmony.tonality import local_keys

COMMON = 3  # songs that must have a chord, other than a plain triad, for the style to learn it
MODULATION = 0.03  # the chance of a change of key, once the n-gram has forgotten its context


@dataclass(frozen=True)
class Recipe:
    order: int = 3
    resolution: Resolution = Resolution.BEAT
    view: View = View.NOTES
    smoothing: float = 4.0
    least: int = 3


class Passage(NamedTuple):
    """Steps with chords, in one key, moved to C major or A minor."""

    song: int
    signature: int
    minor: bool
    entries: Array  # int (steps,)
    features: Array  # float32 (steps, FEATURES)


def passages(index: int, song: Song, codebook: Codebook, recipe: Recipe) -> Iterator[Passage]:
    edges, steps, melody, harmony, roots = cut(song, recipe.resolution)
    entries, features = codebook.quantize(harmony, roots), describe_all(steps, recipe.view)
    keys = np.where(entries == NO_CHORD, -1, local_keys(melody, harmony, len(steps) / (edges[-1] - edges[0])))
    for run in np.split(np.arange(len(keys)), np.flatnonzero(np.diff(keys)) + 1):
        if keys[run[0]] >= 0:
            signature, minor = divmod(int(keys[run[0]]), 2)
            moved = features[run][:, feature_order(signature)]
            yield Passage(index, signature, bool(minor), transposed(entries[run], -signature), moved)


def train(songs: Sequence[Song], recipe: Recipe) -> Style:
    codebook = Codebook.of_templates(list(QUALITIES)[:12])
    material = [passage for index, song in enumerate(songs) for passage in passages(index, song, codebook, recipe)]
    minor, entry, symbol_of = _vocabulary(material, codebook)
    counts = np.zeros((len(entry), 2, FEATURES))
    progressions = []
    for passage in material:
        symbols = symbol_of[int(passage.minor), passage.entries]
        moves = np.where(np.diff(symbols, prepend=-1), CHANGE, HOLD)
        np.add.at(counts, (symbols, moves), passage.features)
        progressions.append(symbols[moves == CHANGE].tolist())
    steps = counts[..., -4:].sum(-1)
    holds = (steps[:, HOLD] + 20 * steps[:, HOLD].sum() / steps.sum()) / (steps.sum(1) + 20)
    ngram = Ngram(progressions, len(entry), recipe.order, recipe.smoothing, recipe.least)
    graph = transducers.compose(
        transducers.keys(2 * len(entry), _modulations(material)),
        transducers.harmonic_rhythm(holds),
        transducers.progression(ngram),
    )
    melody = learn_melody(counts, entry, recipe.view)
    return Style(transducers.to_graph(graph), *codebook, entry, minor, melody, recipe.view, recipe.resolution)


def _vocabulary(material: Sequence[Passage], codebook: Codebook) -> tuple[Array, Array, Array]:
    """Each symbol's mode and entry, and the symbol that stands for each mode and entry."""
    uses = {(passage.song, int(passage.minor), entry) for passage in material for entry in passage.entries.tolist()}
    songs = np.zeros((2, len(codebook.vectors)))
    np.add.at(songs, tuple(np.array(list(uses))[:, 1:].T), 1)
    songs[:, :24] = COMMON
    minor, entry = np.nonzero(songs >= COMMON)
    distances = ((codebook.vectors[:, None] - codebook.vectors[entry]) ** 2).sum(-1)
    distances += 100 * (np.arange(len(codebook.vectors))[:, None] % 12 != entry % 12)
    return minor.astype(bool), entry, np.array([(distances + 1000 * (minor != mode)).argmin(1) for mode in (0, 1)])


def _modulations(material: Sequence[Passage]) -> Array:
    counts = np.full(12, 3.0)
    for before, after in pairwise(material):
        if before.song == after.song and before.signature != after.signature:
            counts[(after.signature - before.signature) % 12] += 1
    chances: Array = MODULATION * counts / counts.sum()
    return chances
