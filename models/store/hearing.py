"""Reads and writes the note tracker's model file."""

from functools import cache
from pathlib import Path

from sideman.engine.base.network import Layers
from sideman.engine.sound.model import HearingModel
from sideman.engine.sound.salience import SalienceLayers
from sideman.models.store import archive
from sideman.models.store.archive import Card

SHIPPED = Path(__file__).parent / "shipped" / "hearing.model"


def pack(model: HearingModel, card: Card) -> bytes:
    return archive.pack(card | {"kind": "hearing"}, model.salience._asdict() | model.notes._asdict())


def load(path: Path) -> HearingModel:
    arrays = archive.read(path, "hearing").arrays
    salience = SalienceLayers(*(arrays[name] for name in SalienceLayers._fields))
    return HearingModel(salience, Layers(*(arrays[name] for name in Layers._fields)))


@cache
def shipped_hearing() -> HearingModel:
    return load(SHIPPED)
