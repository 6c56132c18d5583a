"""Does the page's jobs on set lists."""

from sideman.models.songs import repertoire
from sideman.models.songs.catalogue import catalogue
from sideman.realtime.workshop.jobs import Folders
from sideman.realtime.workshop.songs import described


def listing() -> list[dict[str, object]]:
    sets = repertoire.set_lists()
    return [{"name": name, "titles": sets[name]} for name in sorted(sets, key=str.casefold)]


def read(name: str, folders: Folders) -> list[dict[str, object]] | None:
    """Returns a set list's songs, if there is such a list. A song that has left the songbook has only its title."""
    (remembered, sets), songs = repertoire.read(), catalogue(folders)
    if name not in sets:
        return None
    found = ((title, songs.find(title)) for title in sets[name])
    return [(described(*song, remembered) if song else {}) | {"title": title} for title, song in found]


def save(name: str, titles: list[str] | None, before: list[str] | None) -> str:
    return repertoire.save_set(name, titles, before)


def rename(name: str, to: str) -> str:
    return repertoire.rename_set(name, to)
