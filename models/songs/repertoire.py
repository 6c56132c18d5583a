"""Keeps the user's set lists, and the settings that each song remembers. Both know a song by its title."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.models.base.conflicts import ConflictError, changing
from sideman.models.base.files import data_folder, write_whole
from sideman.models.songs.titles import plain, tidied
from sideman.models.store import patterns

FORMAT = 1
SETTINGS = "pattern", "tempo", "key"
LONGEST_SET = 500  # songs


class Repertoire(NamedTuple):
    songs: dict[str, dict[str, str]]
    sets: dict[str, list[str]]


def path() -> Path:
    return data_folder() / "repertoire.json"


def read() -> Repertoire:
    """A file that cannot be read raises a SidemanError, and so is never written over."""
    try:
        fields = json.loads(path().read_bytes())
        is_newer, found = fields["sideman_repertoire"] > FORMAT, Repertoire(fields["songs"], fields["sets"])
        texts: list[Any] = [text for own in found.songs.values() for text in own.values()]
        texts += (title for titles in found.sets.values() for title in (titles if type(titles) is list else [None]))
        if not is_newer and all(type(text) is str for text in texts):
            return found
    except FileNotFoundError:
        return Repertoire({}, {})
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        pass
    raise SidemanError(f"the set lists and the songs' settings cannot be read. {path()} is damaged, or is too new")


def remembered(title: str) -> dict[str, str]:
    """Returns whichever of its pattern, tempo and key a song remembers, as they would be typed.

    A pattern that has since gone is left out.
    """
    own = read().songs.get(title, {})
    return {name: value for name, value in own.items() if name != "pattern" or value in patterns.paths()}


def remember(title: str, settings: dict[str, str], before: dict[str, str] | None = None) -> None:
    """Changes the settings that are named, unless one is no longer as it was `before`. An empty one is forgotten."""
    if not all(name in SETTINGS and type(value) is str for name, value in settings.items()):
        raise SidemanError("a song remembers only its pattern, tempo and key")
    with _changing() as (songs, _):
        if before is not None and any(songs.get(title, {}).get(name) != before.get(name) for name in settings):
            raise ConflictError(f'"{title}" has just been changed elsewhere. Look at it, and try again')
        if own := {name: value for name, value in (songs.pop(title, {}) | settings).items() if value}:
            songs[title] = own


def set_lists() -> dict[str, list[str]]:
    return read().sets


def save_set(name: str, titles: list[str] | None, before: list[str] | None) -> str:
    """Changes a set list, unless it is no longer as it was `before`. None stands for no list. Returns its name."""
    if len(titles or ()) > LONGEST_SET:
        raise SidemanError(f"a set list has at most {LONGEST_SET} songs")
    with _changing() as (_, sets):
        name = _free_name(name, sets) if before is None else name
        if sets.get(name) != before:
            raise ConflictError(f'"{name}" has just been changed elsewhere. Look at it, and try again')
        if titles is None:
            sets.pop(name, None)
        else:
            sets[name] = [tidied(title) for title in titles]
    return name


def rename_set(name: str, wanted: str) -> str:
    with _changing() as (_, sets):
        if name not in sets:
            raise ConflictError(f"there is no set list called {name[:80]!r}. It may have been renamed or removed")
        titles = sets.pop(name)
        sets[new := _free_name(wanted, sets)] = titles
    return new


@contextmanager
def renaming(old: str, new: str) -> Iterator[None]:
    """Gives a song's settings and its places in set lists its new title, and takes that back if the block fails."""
    with changing():
        before = read()
        with _changing() as (songs, sets):
            if old in songs:
                songs[new] = songs.pop(old)
            for titles in sets.values():
                titles[:] = [new if plain(title) == plain(old) else title for title in titles]
        try:
            yield
        except BaseException:
            _write(before)
            raise


def _free_name(wanted: str, sets: dict[str, list[str]]) -> str:
    if not (name := tidied(wanted)):
        raise SidemanError("give the set list a name")
    if name in sets:
        raise SidemanError(f'there is already a set list called "{name}"')
    return name


@contextmanager
def _changing() -> Iterator[Repertoire]:
    with changing():
        yield (found := read())
        _write(found)


def _write(repertoire: Repertoire) -> None:
    text = json.dumps({"sideman_repertoire": FORMAT, **repertoire._asdict()}, ensure_ascii=False, indent=1)
    write_whole(path(), f"{text}\n".encode(errors="backslashreplace"))
