"""Reads the JSON of the orders that concern a song. Whatever is wrong with one raises a SidemanError."""

import json
from collections.abc import Sequence
from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Order
from sideman.engine.songs.practice import Plan
from sideman.engine.theory.song import Song
from sideman.models.base.text_files import decimal, one_of
from sideman.models.songs import repertoire, song_file


def song(order: Order) -> Song:
    if not (found := song_file.from_json(_fields(order))).chords:
        raise SidemanError("the song has no chords")
    return found


def plan(order: Order, beats: int) -> Plan:
    fields = _fields(order)

    def beat(value: object) -> int:
        return int(decimal(str(value), "a beat of the song", 0, beats - 1))

    match fields.get("loop"):
        case None:
            loop = None
        case [first, last] if beat(first) <= beat(last):
            loop = beat(first), beat(last)
        case _:
            raise SidemanError("a loop goes from one bar to the same or a later one")
    start = None if fields.get("start") is None else beat(fields["start"])
    faster = decimal(str(fields.get("faster", 0)), "a change of tempo", -60, 60, "bpm")
    up = int(decimal(str(fields.get("up", 0)), "a number of semitones", -12, 12))
    return Plan(start, loop, faster, up, fields.get("tune") is True)


def own_settings(order: Order, patterns: Sequence[str]) -> dict[str, str]:
    own = {one_of("setting of a song", repertoire.SETTINGS, name): str(value) for name, value in _fields(order).items()}
    if "pattern" in own:
        one_of("pattern", patterns, own["pattern"])
    return own


def _fields(order: Order) -> dict[str, Any]:
    try:
        return dict(json.loads(order.value or "{}").items())
    except (AttributeError, RecursionError, ValueError):
        raise SidemanError(f"the order {order.name!r} is damaged") from None
