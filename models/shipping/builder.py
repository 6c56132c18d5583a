"""Rebuilds the models that come with Sideman from their public corpora."""

import math
from collections import Counter
from dataclasses import asdict, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.engine.base.errors import SidemanError
from sideman.engine.harmony.style import Style
from sideman.models.corpus import published, with_music21
from sideman.models.corpus.folder import Corpus, read_songs, song_files
from sideman.models.drums.training import learn
from sideman.models.grammar import training
from sideman.models.grammar.choruses import all_choruses, read_solos
from sideman.models.harmony.codebook import LEAD_SHEET, Codebook
from sideman.models.harmony.examples import prepare
from sideman.models.harmony.network_data import NetworkExample, augmented, network_example
from sideman.models.harmony.recipe import Recipe
from sideman.models.harmony.variations import in_another_mode
from sideman.models.shipping.sources import FLUID, UNCREDITED, sources_of
from sideman.models.store import archive, drummers, grammars, hearing, styles, trackers
from sideman.models.store.archive import Card
from sideman.models.tracker.repertoires import Corpora, repertoires


class StyleRecipe(NamedTuple):
    corpus: str
    steps: int  # of training for its networks, after the pretraining
    rate: float
    boldness: float = 0.0  # enough to have a human's variety of chords


STYLES = {
    "pop": StyleRecipe("pop909-cl", 2000, 1.5e-3, 0.02),
    "jazz": StyleRecipe("openewld", 200, 1e-3, 0.16),
    "folk": StyleRecipe("nottingham", 2000, 4e-3),
    "hymn": StyleRecipe("hymns", 250, 1e-3),
    "rock": StyleRecipe("rock", 100, 1e-3),
    "chorale": StyleRecipe("bach", 250, 2e-3),
}
# The licences of these corpora let any model learn from them. Each has this share of the pretraining.
SHARED = {"pop909-cl": 0.38, "openewld": 0.25, "hymns": 0.22, "rock": 0.15}
PRETRAINING, RATE = 5000, 7e-3  # steps, and their learning rate
REHEARSAL = 0.25  # how much the shared corpora count beside a style's own, so that it stays at home in other songs
VARIETY = 2400  # divided by the root of a corpus's beats, it is how many more versions each song gets
MODAL = 5  # one song in so many is also put in another mode for the graph
CODEBOOK = Codebook.of_templates(LEAD_SHEET)
PULSE = "pop909-cl", "openewld", "hymns", "rock", "fiddle", "quartets", "guitar", "weimar"  # in the order of Corpora
UNSTYLED = "pulse", "drums", "hearing"
HEARING = "hymns", "rock"


def shipped_file(name: str) -> Path:
    """Returns where a model lies, from the top of the shipped models' folder."""
    if name not in (names := [*STYLES, "blues", *UNSTYLED]):
        raise SidemanError(f"there is no model called {name!r}; choose from {', '.join(names)}")
    return Path("" if name in UNSTYLED else "styles", f"{name}.model")


class Builder:
    def __init__(self, corpora: Path) -> None:
        self._corpora, self._read, self._versions = corpora, cache(self._read_corpus), cache(self._make_versions)

    def build(self, name: str) -> tuple[bytes, str]:
        """Returns a model's file, and a line about what it learned from."""
        if name == "drums":
            card = archive.read(drummers.SHIPPED, with_arrays=False).card
            return drummers.pack(learn(self._corpora / "groove"), card), "the Groove MIDI Dataset"
        others = {"pulse": self._pulse, "blues": self._blues, "hearing": self._hearing}
        return self._style(name) if name in STYLES else others[name]()

    def _read_corpus(self, corpus: str) -> Corpus:
        if corpus == "bach":
            return published.chorales()
        if corpus in with_music21.PATTERNS:
            return with_music21.read(corpus)
        readers = {"pop909-cl": published.pop909, "openewld": published.openewld, "nottingham": published.nottingham}
        if corpus in readers:
            return readers[corpus](self._corpora)
        return read_songs(song_files([self._corpora / corpus]), needs_chords=corpus in SHARED)

    def _card(self, name: str, *corpora: str) -> Card:
        """Returns the shipped model's card, with the credits of the songs that were really given."""
        card = archive.read(trackers.SHIPPED.parent / shipped_file(name), with_arrays=False).card
        sources = dict.fromkeys(source for corpus in corpora for source in sources_of(corpus, self._read(corpus).songs))
        if any(source[1:] == UNCREDITED for source in sources):
            card["licence"] = "that of each source"
        return card | {"sources": [source._asdict() for source in sources]}

    def _make_versions(self, corpus: str) -> list[NetworkExample]:
        """Returns a corpus's songs in many versions: the more, the smaller it is."""
        songs, recipe = self._read(corpus).songs, Recipe(network=PRETRAINING)
        rounds = min(round(VARIETY / 2 / math.sqrt(sum(len(song.places) for song in songs))), 10) or 1
        batches = chain([prepare(songs, recipe)], (augmented(songs, recipe, seed) for seed in range(rounds)))
        return [network_example(example, CODEBOOK, recipe.view) for batch in batches for example in batch]

    def _graph(self, corpus: str, recipe: Recipe) -> Style:
        from sideman.models.harmony.training import build_graph  # needs pynini

        songs, random = self._read(corpus).songs, np.random.default_rng(0)
        return build_graph(prepare([*songs, *(in_another_mode(s, random) for s in songs[::MODAL])], recipe), recipe)

    def _taught(self, style: Style, shares: dict[str, float], steps: int, rate: float) -> dict[str, Style]:
        """Trains a style's two networks on some corpora, and returns the style with them as they are for each."""
        from sideman.models.harmony.excerpts import Kind  # needs torch
        from sideman.models.harmony.key_training import train_key_networks
        from sideman.models.harmony.network_training import train_networks

        kinds = [Kind(self._versions(corpus), share) for corpus, share in shares.items()]
        networks = train_networks(style, kinds, steps, rate)
        key_networks = train_key_networks(kinds, steps // 2, rate, style.key_network)
        return {
            corpus: replace(style, network=network, key_network=key_network)
            for corpus, network, key_network in zip(shares, networks, key_networks, strict=True)
        }

    @cached_property
    def _pretrained(self) -> dict[str, Style]:
        """Trains the networks that every style's own start from."""
        return self._taught(self._graph("hymns", Recipe()), SHARED, PRETRAINING, RATE)

    def _style(self, name: str) -> tuple[bytes, str]:
        corpus, steps, rate, boldness = STYLES[name]
        (songs, refusals), recipe = self._read(corpus), Recipe(network=steps, boldness=boldness)
        start = self._pretrained[corpus if corpus in SHARED else "hymns"]
        style = replace(self._graph(corpus, recipe), network=start.network, key_network=start.key_network)
        shares = {other: REHEARSAL * share for other, share in SHARED.items()} | {corpus: 1.0}
        style = self._taught(style, shares, steps, rate)[corpus]
        left_out = Counter(refusal.reason for refusal in refusals).most_common()
        report = f"{len(songs)} songs" + "".join(f"\n  {count} left out: {why}" for why, count in left_out)
        return styles.pack(style, self._card(name, corpus, *SHARED) | {"settings": asdict(recipe)}), report

    def _pulse(self) -> tuple[bytes, str]:
        """Trains the beat tracker. It must not learn from the folk tunes, whose licence would then bind every style."""
        from sideman.models.tracker.training import train_tracker

        songs = Corpora(*(self._read(corpus).songs for corpus in PULSE))
        report = f"{sum(map(len, songs))} songs and solos"
        return trackers.pack(train_tracker(repertoires(songs)), self._card("pulse", *PULSE)), report

    def _hearing(self) -> tuple[bytes, str]:
        from sideman.models.sound import training  # needs torch

        songs, recipe = [song for corpus in HEARING for song in self._read(corpus).songs], training.Recipe()
        model = training.train_hearing(songs, self._corpora / "FluidR3_GM.sf2", recipe)
        card: Card = self._card("hearing", *HEARING) | {"settings": recipe._asdict()}
        card["sources"].append(FLUID._asdict())
        return hearing.pack(model, card), f"{len(songs)} songs, in {recipe.note_scenes} scenes"

    def _blues(self) -> tuple[bytes, str]:
        written, corpora = grammars.load(grammars.UNTRAINED_BLUES).grammar, ("blues", "jazz-blues")
        choruses = all_choruses(read_solos([self._corpora / corpus for corpus in corpora])[0], written)
        learned = training.for_any_player(written, choruses)
        return grammars.pack(learned, self._card("blues", *corpora)), f"{len(choruses)} choruses"
