"""Harmonizers: one that listens as the melody comes, and one that has seen all of it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.harmony.policy import Policy
from sideman.engine.harmony.scorer import TableScorer
from sideman.engine.harmony.search import DEPTH, Search
from sideman.engine.harmony.style import Style
from sideman.engine.pulse.conductor import Resolution
from sideman.engine.pulse.quantizer import Step
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import KEYS, Key


class Harmonizer(Protocol):
    resolution: Resolution
    chords: tuple[Chord, ...]  # all that it may choose
    listens: bool  # whether its choice is worth waiting for the player's note

    def choose(self, step: Step) -> tuple[Chord, Key | None]:
        """The harmony to sound for a step that has only begun. What it has learned of the melody does not change."""

    def commit(self, step: Step) -> None:
        """Learns from a step that is over."""

    def restart(self) -> None:
        """The tune is over."""


def _named_keys(style: Style, given: Key | None) -> Sequence[Key | None]:
    return [given] * len(KEYS) if given or style.signatures == 1 else KEYS


class LiveHarmonizer:
    listens = True

    def __init__(self, style: Style, key: Key | None = None) -> None:
        self.resolution, self.chords = style.resolution, style.chords
        self._scorer = TableScorer(style, key)
        self._search = Search(style.graph, depth=1)
        self._policy = Policy(style)
        self._forecast = np.zeros(len(style.label_key), np.float32)  # made at commit, so that choosing is quick
        self._keys = _named_keys(style, key)
        self.restart()

    def choose(self, step: Step) -> tuple[Chord, Key | None]:
        entry, key = self.vote(step)
        return self.chords[entry], self._keys[key]

    def vote(self, step: Step) -> tuple[int, int]:
        """The choice as a codebook entry and an index in KEYS."""
        return self._policy.choose(self._forecast, self._scorer.price(step), step.strength)

    def commit(self, step: Step) -> None:
        self._search.advance(self._scorer.price(step))
        self._search.forecast(self._forecast)

    def restart(self) -> None:
        self._policy.restart()
        self._search.restart()
        self._search.forecast(self._forecast)


def best_labels(steps: Sequence[Step], scorer: TableScorer, search: Search) -> Array:
    """The graph's labels for a whole melody."""
    size = DEPTH // 2
    return search.decode(scorer.price_all(steps[start : start + size]) for start in range(0, len(steps), size))


class RehearsedHarmonizer:
    """Takes down the melody on a first run through it. After `rehearse` it plays the best chords in hindsight."""

    listens = False

    def __init__(self, style: Style, key: Key | None = None) -> None:
        self.resolution, self.chords = style.resolution, style.chords
        self._style, self._keys = style, _named_keys(style, key)
        self._scorer, self._search = TableScorer(style, key), Search(style.graph)
        self.tunes: list[list[Step]] = [[]]
        self._plan: list[int] = []  # labels, last first

    def rehearse(self) -> None:
        tunes, self.tunes = self.tunes, [[]]
        self._plan = [label for steps in tunes for label in best_labels(steps, self._scorer, self._search)][::-1]

    def choose(self, step: Step) -> tuple[Chord, Key | None]:
        label = self._plan[-1] if self._plan else 0
        return self.chords[self._style.label_entry[label]], self._keys[self._style.label_key[label]]

    def commit(self, step: Step) -> None:
        if self._plan:
            self._plan.pop()
        else:
            self.tunes[-1].append(step)

    def restart(self) -> None:
        if self.tunes[-1]:
            self.tunes.append([])
