"""Styles in model files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.engine.errors import SidemanError
from sideman.engine.harmony.graph import FREE, Graph
from sideman.engine.harmony.scorer import FEATURES
from sideman.engine.harmony.style import Style, View
from sideman.engine.pulse.conductor import Resolution
from sideman.engine.theory.chords import QUALITIES
from sideman.models.store import archive
from sideman.models.store.archive import Card

SHIPPED = Path(__file__).parent / "shipped" / "styles"
DEFAULT = "pop"
TABLES = "codebook", "entry", "minor", "counts", "melody"


class Model(NamedTuple):
    style: Style
    card: Card
    digest: str


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.model"))


def shipped_path(name: str) -> Path:
    plain = name.strip().lower()
    if plain not in shipped_names():
        raise SidemanError(f"there is no style called {name!r}; choose from {', '.join(shipped_names())}")
    return SHIPPED / f"{plain}.model"


def read_card(path: Path) -> Card:
    return archive.read(path, "style", with_arrays=False).card


def save(path: Path, style: Style, card: Card) -> None:
    facts = {"kind": "style"} | {
        name: getattr(style, name) for name in ("qualities", "signatures", "view", "resolution")
    }
    tables = {name: getattr(style, name) for name in TABLES}
    archive.write(path, card | facts, style.graph._asdict() | tables)


def load(path: Path) -> Model:
    card, arrays, digest = archive.read(path, "style")
    try:
        style = Style(
            Graph(*(arrays[name] for name in Graph._fields)),
            tuple(card["qualities"]),
            **{name: arrays[name] for name in TABLES},
            signatures=card["signatures"],
            view=View(card["view"]),
            resolution=Resolution(card["resolution"]),
        )
        if not _is_consistent(style):
            raise ValueError("its arrays do not fit together")
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise archive.damaged(path, error) from error
    return Model(style, card, digest)


def _is_consistent(style: Style) -> bool:
    """The kernels check no bounds, so a file must."""
    first, first_step, label, target, cost, final = style.graph
    return bool(
        [array.dtype.str[1:] for array in style.graph] == ["i4", "i4", "i2", "i4", "f4", "f4"]
        and len(first) - 1 == len(first_step) == len(final)
        and first[0] == 0
        and first[-1] == len(label) == len(target) == len(cost)
        and np.all((first[:-1] <= first_step) & (first_step <= first[1:]))
        and np.array_equal(label == FREE, np.arange(len(label)) < first_step[style.graph.source])
        and np.all((target >= 0) & (target < len(final)) & (label >= FREE) & (label < len(style.label_key)))
        and np.all(np.isfinite(cost) & ((cost >= 0) | (label != FREE)))
        and set(style.qualities) <= set(QUALITIES)
        and style.codebook.shape == (len(style.chords), 12)
        and np.all((style.entry >= 0) & (style.entry < len(style.chords)))
        and style.minor.dtype == bool
        and style.melody.shape[::2] == (len(style.entry), FEATURES)
        and style.counts.shape == style.melody.shape
        and style.melody.dtype == np.float32
        and style.signatures in (1, 12)
        and np.isfinite(style.melody).all()
    )
