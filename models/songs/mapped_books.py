"""Hands songbooks to the live process in a file that it maps into memory, which takes no time however large they are.

The file starts with a line of JSON that gives each array's place and shape, and its type if it holds text.
"""

import json
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sideman.engine.songs.songbook import Songbook
from sideman.models.songs.splicing import NO_SONGS

ALIGNMENT = 64


def write(books: Sequence[Songbook], path: Path) -> None:
    places = iter(np.cumsum([0, *(_padded(array.nbytes) for book in books for array in book)]).tolist())
    layout = [[(next(places), a.shape, a.dtype.kind == "U" and a.dtype.str) for a in book] for book in books]
    with path.open("wb") as file:
        for content in json.dumps(layout).encode() + b"\n", *(array.tobytes() for book in books for array in book):
            file.write(content)
            file.write(bytes(_padded(len(content)) - len(content)))


def read(path: Path) -> list[Songbook]:
    """The arrays can be written to, though the file cannot, or else numba would compile its kernels again for them."""
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    start = _padded(len(line := memory.readline()))
    return [
        Songbook._make(
            np.ndarray(shape, text or like.dtype, memory, start + place)
            for (place, shape, text), like in zip(arrays, NO_SONGS, strict=True)
        )
        for arrays in json.loads(line)
    ]


def _padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
