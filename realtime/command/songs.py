"""Implements `sideman songs`, `sideman songs add` and `sideman songs remove`."""

import sys
from argparse import Namespace
from dataclasses import replace

from sideman.engine.base.errors import SidemanError
from sideman.models.songs import library, own_songs, titles
from sideman.realtime.workshop.importing import problems, read_sources

WIDEST = 44  # A longer title pushes the rest of its line along.


def songs(options: Namespace) -> int:
    shelves, text = library.shelves(options.songbook), " ".join(options.words)
    owners = [*map(str, options.songbook), "yours", "shipped"]
    every = [(entry, owner) for shelf, owner in zip(shelves, owners, strict=True) for entry in shelf.entries]
    found = [every[index] for index in titles.matching(text, [entry.spaced for entry, _ in every])]
    width = min(max((len(entry.title) for entry, _ in found), default=0), WIDEST)
    for entry, owner in sorted(found, key=lambda pair: pair[0].spaced):
        kind = "chart" if entry.is_chart else "melody"
        print(f"{entry.title:<{width}}  {entry.key:<8}  {entry.metre:>4}  {entry.tempo:3} bpm  {kind:<6}  {owner}")
    if not found:
        none_fits = f"No title has {text[:80]!r} in it; `sideman songs` lists them all"
        print(none_fits if text else "There are no songs", file=sys.stderr)
    return 0


def add(options: Namespace) -> int:
    found, refusals = read_sources(options.sources)
    for problem in problems(found, refusals):
        print(f"sideman: {problem}", file=sys.stderr)
    if options.title is not None and found:
        if len(found) > 1 or not titles.tidied(options.title):
            raise SidemanError("--title takes a title, for one song at a time")
        found = [replace(found[0], title=titles.tidied(options.title))]
    for title, is_new in own_songs.add(found):
        print(f"Added {title}" if is_new else f"You already have {title}")
    return int(bool(refusals))


def remove(options: Namespace) -> int:
    title = library.locate(" ".join(options.words), allows_typos=False).title
    path = own_songs.remove(title)
    print(f"Removed {title}. To have it back, add {path}")
    return 0
