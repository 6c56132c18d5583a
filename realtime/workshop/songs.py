"""Does the page's jobs on the songbook."""

from pathlib import Path

from sideman.models.songs import library, mapped_books


def stock(path: str, folders: tuple[Path, ...]) -> None:
    """Writes the songbooks for the running band. This brings their cache up to date too, for the next start."""
    mapped_books.write(library.books(folders), Path(path))
