"""Makes a songbook of songs that other songbooks hold, without unpacking them or indexing them afresh."""

from collections.abc import Iterator, Sequence

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.songs.songbook import Songbook

NO_SONGS = Songbook.of([])


def spliced(picks: Sequence[tuple[Songbook, int]], titles: Sequence[str]) -> Songbook:
    """Returns a songbook of the songs with those numbers in those books, under those titles."""
    runs = [(NO_SONGS, 0, 0), *_runs(picks)]
    sizes = np.hstack([np.diff(book.firsts[:, first : last + 1]) for book, first, last in runs])
    firsts = np.hstack([np.zeros((3, 1), int), sizes.cumsum(axis=1)])
    keys = np.concatenate([book.keys[first:last] for book, first, last in runs])
    parts = [
        np.concatenate([book[3 + part][book.firsts[part, a] : book.firsts[part, b]] for book, a, b in runs])
        for part in range(3)
    ]
    books = {id(book): book for book, _, _ in runs}
    moved, place = {name: np.full(len(book.notes), -1, np.int32) for name, book in books.items()}, 0
    for book, first, last in runs:
        start, end = book.firsts[0, [first, last]]
        moved[id(book)][start:end] = np.arange(place, place := place + end - start)
    whole = _index([(book.contexts, moved[name][book.indexed]) for name, book in books.items()])
    openings = _index([(book.opening_contexts, moved[name][book.opening_indexed]) for name, book in books.items()])
    return Songbook._make([np.array(titles, str), keys, firsts, *parts, *whole, *openings])


def _runs(picks: Sequence[tuple[Songbook, int]]) -> Iterator[tuple[Songbook, int, int]]:
    """Yields each stretch of songs that follow one another in one book."""
    start = 0
    for index, (book, number) in enumerate(picks, 1):
        if index == len(picks) or picks[index][0] is not book or picks[index][1] != number + 1:
            yield book, picks[start][1], number + 1
            start = index


def _index(pieces: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Joins indexes, less the notes that have gone. Equal contexts are left in the order of their notes."""
    contexts, indexed = (np.concatenate(column) for column in zip(*pieces, strict=True))
    kept = np.flatnonzero(indexed >= 0)
    order = kept[contexts[kept].argsort(kind="stable")]  # This merges the sorted pieces, and so is quick.
    contexts, indexed = contexts[order], indexed[order]
    ranks = np.cumsum(np.diff(contexts, prepend=contexts[:1]) != 0)
    return contexts, np.sort(ranks << 32 | indexed, kind="stable").astype(np.int32)
