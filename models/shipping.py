"""Rebuilds the models that come with Sideman from their public sources."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from sideman.engine.errors import SidemanError
from sideman.engine.harmony.style import Weights
from sideman.models import sources
from sideman.models.corpus import published
from sideman.models.corpus.folder import Songbook, read_songs, song_files
from sideman.models.grammar import training
from sideman.models.grammar.choruses import all_choruses, read_solos
from sideman.models.harmony.examples import prepare
from sideman.models.harmony.lessons import rehearsals
from sideman.models.harmony.recipe import Recipe
from sideman.models.sources import Source
from sideman.models.store import grammars, rhythms, styles
from sideman.models.store.archive import Card


class Plan(NamedTuple):
    about: str
    licence: str
    sources: tuple[Source, ...]
    read: Callable[[Path], Songbook]
    steps: int  # of training for its network, after the grounding
    boldness: float = 0.0  # enough to have a human's variety of chords


GROUNDING = 8000  # steps
PLANS = {
    "pop": Plan("pop songs and ballads", "MIT", sources.POP, published.pop909, 2000, 0.02),
    "jazz": Plan("standards and older popular songs", "MIT", (sources.OPENEWLD,), published.openewld, 800, 0.22),
    "folk": Plan("jigs, reels and waltzes", "GPL-3.0", (sources.NOTTINGHAM,), published.nottingham, 3000),
    "chorale": Plan("hymns, after Bach", sources.BACH.licence, (sources.BACH,), lambda _: published.chorales(), 500),
}


def rebuild(corpora: Path, folder: Path, only: Collection[str] | None = None) -> Iterator[str]:
    """Yields a line about each model as it is written."""
    if unknown := set(only or ()) - {*PLANS, styles.BLUES, "pulse"}:
        raise SidemanError(f"there is no model called {min(unknown)!r}; choose from {', '.join(PLANS)}, blues, pulse")
    names = [name for name in PLANS if not only or name in only]
    if names:
        yield from _rebuild_styles(corpora, folder, names)
    if only and styles.BLUES in only:
        yield _rebuild_blues(corpora, folder)
    if only and "pulse" in only:
        yield _rebuild_pulse(corpora, folder)


def _rebuild_styles(corpora: Path, folder: Path, names: list[str]) -> Iterator[str]:
    from sideman.models.harmony.teaching import teach  # needs torch
    from sideman.models.harmony.training import build_graph  # and pynini

    grounding = _grounding(corpora)
    for name in names:
        plan = PLANS[name]
        songs, refusals = plan.read(corpora)
        recipe = Recipe(network=plan.steps, boldness=plan.boldness)
        examples = prepare(songs, recipe)
        style = replace(build_graph(examples, recipe), network=grounding)
        credits = dict.fromkeys([*plan.sources, *sources.POP, sources.OPENEWLD])
        card: Card = {"about": plan.about, "licence": plan.licence, "settings": asdict(recipe)}
        card["sources"] = [source._asdict() for source in credits]
        styles.save(
            folder / "styles" / f"{name}.model", teach(style, examples + rehearsals(songs, recipe), plan.steps), card
        )
        left_out = Counter(refusal.reason for refusal in refusals).most_common()
        yield f"{name}: {len(songs)} songs" + "".join(f"\n  {count} left out: {why}" for why, count in left_out)


def _grounding(corpora: Path) -> Weights | None:
    """The network that every style's starts from. It learns from the corpora whose licences let any style use it."""
    from sideman.models.harmony.training import train

    songs, recipe = published.pop909(corpora).songs + published.openewld(corpora).songs, Recipe(network=GROUNDING)
    return train(prepare(songs, recipe), recipe, rehearsals(songs, recipe)).network


def _rebuild_pulse(corpora: Path, folder: Path) -> str:
    """It must not learn from the folk tunes, whose licence would then bind every style."""
    from sideman.models.rhythm.training import learn_rhythms

    solos = [read_songs(song_files([corpora / name]), needs_chords=False).songs for name in ("guitar", "weimar")]
    solos = [[song for song in songs if song.metres[0].beats <= 4] for songs in solos]
    learned = learn_rhythms(published.pop909(corpora).songs, published.openewld(corpora).songs, solos)
    credits = *sources.POP, sources.OPENEWLD, sources.GUITARSET, sources.WEIMAR
    card = {"about": "the beat tracker", "licence": "CC BY 4.0", "sources": [source._asdict() for source in credits]}
    rhythms.save(folder / rhythms.SHIPPED.name, learned, card)
    return f"pulse: {sum(map(len, solos))} solos, and the pop and jazz songs"


def _rebuild_blues(corpora: Path, folder: Path) -> str:
    """How many choruses of each form were collected says nothing of who will play, so the forms keep their chances."""
    written = grammars.load(grammars.UNTRAINED_BLUES).grammar
    choruses = all_choruses(read_solos([corpora / "blues", corpora / "jazz-blues"])[0], written)
    *_, (_, learned) = training.converge(written, choruses)
    rules = (old if old.symbol == written.start else new for old, new in zip(written.rules, learned.rules, strict=True))
    card = {"about": "twelve bars, from a transduction grammar", "licence": "CC BY 4.0"}
    credits = {"sources": [source._asdict() for source in sources.BLUES]}
    grammars.save(folder / "styles" / f"{styles.BLUES}.model", replace(learned, rules=tuple(rules)), card | credits)
    return f"{styles.BLUES}: {len(choruses)} choruses"
