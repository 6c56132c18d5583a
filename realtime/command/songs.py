"""Implements `sideman songs`, `sideman songs add` and `sideman songs remove`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.corpus import ireal
from sideman.models.corpus.folder import MIDI, Corpus, Refusal, song_files, unread_symbols
from sideman.models.corpus.sequenced import SIDECARS, sidecar
from sideman.models.songs import library, own_songs, titles
from sideman.models.songs.reading import complete_all, read_files
from sideman.realtime.command.main import explain
from sideman.realtime.takes import take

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
    corpora = list(_read(options.sources))
    found, refusals = [s for c in corpora for s in c.songs], [r for c in corpora for r in c.refusals]
    for name, reason in [*refusals, *((song.name, unread_symbols(song)) for song in found if song.unread)]:
        print(f"sideman: {name}: {reason}", file=sys.stderr)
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


def _read(sources: list[str]) -> Iterator[Corpus]:
    """Yields the songs in some files, folders and links, and why the rest cannot be used."""
    files: list[Path] = []
    for source in sources:
        try:
            if source.strip().lower().startswith(("irealb://", "irealbook://")):
                yield _read_link(source)
            elif inside := list(song_files([Path(source)] if source else [])):
                files += inside
            else:
                raise SidemanError("it has no songs in it")
        except (SidemanError, OSError) as error:
            yield Corpus([], [Refusal(source[:200], explain(error))])
    midi = {str(path): path for path in files if path.suffix.lower() in MIDI}
    companions = {sidecar(path, suffix) for path in midi.values() for suffix in SIDECARS}
    played = dict.fromkeys(path for path in files if path.suffix.lower() == take.SUFFIX)
    found, refusals = read_files(path for path in files if path not in played and path not in companions)
    played |= dict.fromkeys(midi[name] for name, reason in refusals if name in midi and _is_free(midi[name], reason))
    yield Corpus(found, [refusal for refusal in refusals if midi.get(refusal.name) not in played])
    yield from map(_read_played, played)


def _is_free(path: Path, reason: str) -> bool:
    """Tells whether a MIDI file was refused only for having no click, and has no written chords to lose."""
    return "do not keep to its tempo map" in reason and not sidecar(path, ".lab")


def _read_link(link: str) -> Corpus:
    charts = ireal.read_playlist(link)
    found = [replace(song, name=f"the link ({title})") for title, song in charts if not isinstance(song, str)]
    refusals = [Refusal(f"the link ({title})", reason) for title, reason in charts if isinstance(reason, str)]
    return complete_all(Corpus(found, refusals))


def _read_played(path: Path) -> Corpus:
    from sideman.realtime.command.played_songs import read_played  # This imports the whole engine.

    try:
        return complete_all(Corpus([read_played(path)], []), [str(path)])
    except (SidemanError, OSError) as error:
        return Corpus([], [Refusal(str(path), explain(error))])
