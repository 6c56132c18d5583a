"""Rebuilds the shipped models: python -m sideman.models.shipping SETS, where SETS holds pop, folk and jazz."""

import sys
from dataclasses import asdict
from pathlib import Path

from sideman.models import sources
from sideman.models.corpus.labelled import read_labelled
from sideman.models.harmony.training import Recipe, train
from sideman.models.rhythm.training import learn_rhythms
from sideman.models.store import rhythms, styles
from sideman.models.store.archive import Card

STYLES = {
    "pop": ("pop songs and ballads", "MIT", sources.POP),
    "folk": ("jigs, reels and waltzes", "GPL-3.0", (sources.NOTTINGHAM,)),
    "jazz": ("standards and older popular songs", "MIT", (sources.OPENEWLD,)),
}


def rebuild(sets: Path) -> None:
    songs = {name: [read_labelled(path) for path in sorted((sets / name).glob("*.mid"))] for name in STYLES}
    recipe = Recipe(order=2)
    for name, (about, licence, credits) in STYLES.items():
        card: Card = {"about": about, "licence": licence, "sources": [source._asdict() for source in credits]}
        card |= {"songs": len(songs[name]), "settings": asdict(recipe)}
        styles.save(styles.SHIPPED / f"{name}.model", train(songs[name], recipe), card)
    card = {"licence": "MIT", "sources": [source._asdict() for source in (*sources.POP, sources.OPENEWLD)]}
    rhythms.save(rhythms.SHIPPED, learn_rhythms(songs["pop"] + songs["jazz"]), card)


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]))
