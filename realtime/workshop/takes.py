"""Does the page's jobs on what has been played."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.engine.time.units import SECOND
from sideman.models.base.files import scratch_folder
from sideman.models.songs import own_songs, titles
from sideman.realtime.takes import history, tunes
from sideman.realtime.workshop import downloads
from sideman.realtime.workshop.jobs import Download

MOST_DELETED = 20  # So many deleted tunes are listed.


def listing(count: int) -> dict[str, object]:
    found = list(islice(history.latest(), min(max(count, 0), 10**6) + 1))
    return {"tunes": list(map(_described, found[:count])), "has_more": len(found) > count, **downloads.offer()}


def deleted() -> list[dict[str, object]]:
    return list(map(_described, islice(history.deleted(), MOST_DELETED)))


def delete(tune: str) -> None:
    history.delete(tune)


def bring_back(tune: str) -> None:
    history.bring_back(tune)


def messages(tune: str) -> list[tuple[float, tuple[int, ...]]]:
    """Returns what the player and the band played, by the seconds from the tune's start."""
    from sideman.realtime.workshop.played_songs import take_as_result  # This imports the whole engine.

    with _alone(played := history.find(tune)) as path:
        parts = take_as_result(path, on_heard_beats=False).parts.values()
    in_order = sorted((message for part in parts for message in part), key=lambda message: message.time)
    return [(round(max(time - played.tune.start, 0) / SECOND, 3), data) for time, data in in_order]


def keep(tune: str, title: str) -> dict[str, object]:
    """Writes a tune down, and adds it to the songbook."""
    from sideman.realtime.workshop.importing import read_sources

    if not titles.tidied(title):
        raise SidemanError("give the song a title")
    with _alone(played := history.find(tune)) as path:
        songs, refusals = read_sources([str(path)])
    if refusals:
        raise SidemanError(refusals[0].reason)
    [(kept, is_new)] = own_songs.add([replace(songs[0], title=titles.tidied(title), name=str(played.path))])
    return {"title": kept, "is_new": is_new}


def download(tune: str, ending: str, soundfont: Path | None) -> Download:
    from sideman.realtime.workshop.rendering import render_take

    played, suffix = history.find(tune), downloads.suffix(ending)
    title, date = titles.tidied(played.tune.title), datetime.fromtimestamp(played.date)
    with _alone(played) as path:
        content = render_take(path, suffix, title or f"Tune of {date.day} {date:%B %Y}", soundfont)
    return Download(f"{date:%Y-%m-%d %H-%M} {title}{suffix}", content)


def _described(played: history.Played) -> dict[str, object]:
    start, end, title, key, tempo = played.tune
    facts = {"date": played.date, "seconds": (end - start) / SECOND, "key": key, "tempo": tempo}
    return {"name": played.name, "title": titles.tidied(title), **facts}


@contextmanager
def _alone(played: history.Played) -> Iterator[Path]:
    with scratch_folder() as folder:
        (path := Path(folder, "tune.take")).write_bytes(tunes.excerpt(played.path.read_bytes(), played.tune))
        yield path
