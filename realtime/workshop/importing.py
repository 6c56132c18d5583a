"""Reads the songs that a user wants to add: those of files, folders, links and things that were played."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sideman.engine.base.errors import SidemanError, explain
from sideman.engine.theory.song import Song
from sideman.models.corpus import ireal
from sideman.models.corpus.folder import MIDI, Corpus, Refusal, song_files, unread_symbols
from sideman.models.corpus.sequenced import SIDECARS, sidecar
from sideman.models.songs.reading import complete_all, read_files
from sideman.realtime.takes import take


def is_link(text: str) -> bool:
    return text.strip().lower().startswith(("irealb://", "irealbook://"))


def read_sources(sources: Sequence[str]) -> Corpus:
    """Returns the songs in some files, folders and links, and why the rest cannot be used."""
    corpora = list(_read(sources))
    return Corpus([song for c in corpora for song in c.songs], [refusal for c in corpora for refusal in c.refusals])


def problems(songs: Sequence[Song], refusals: Sequence[Refusal]) -> list[str]:
    """Returns a line for each thing that was refused, and for each song with chords that could not be read."""
    return [*map(": ".join, refusals), *(f"{song.name}: {unread_symbols(song)}" for song in songs if song.unread)]


def _read(sources: Sequence[str]) -> Iterator[Corpus]:
    files: list[Path] = []
    for source in sources:
        try:
            if is_link(source):
                yield _read_link(source)
            elif inside := list(song_files([Path(source)] if source else [])):
                files += inside
            else:
                raise SidemanError("it has no songs in it")
        except (SidemanError, OSError) as error:
            yield Corpus([], [Refusal(source[:200], explain(error))])
    midi = {str(path): path for path in files if path.suffix.lower() in MIDI}
    sidecars = {sidecar(path, suffix) for path in midi.values() for suffix in SIDECARS}
    played = dict.fromkeys(path for path in files if path.suffix.lower() == take.SUFFIX)
    found, refusals = read_files(path for path in files if path not in played and path not in sidecars)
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
    from sideman.realtime.workshop.played_songs import read_played  # This imports the whole engine.

    try:
        return complete_all(Corpus([read_played(path)], []), [str(path)])
    except (SidemanError, OSError) as error:
        return Corpus([], [Refusal(str(path), explain(error))])
