"""Unpacks files that the page sends together: a line of JSON with their names and sizes, and then their bytes."""

import json
import operator
import re
from pathlib import Path, PureWindowsPath

from sideman.engine.base.errors import SidemanError
from sideman.models.base.files import unused

MOST_FILES, LONGEST_NAME = 1000, 200  # The second counts bytes.


def unpack(upload: Path, folder: Path) -> list[Path]:
    """Writes the files into an empty folder. A name gives only a title and an ending, and never a place."""
    paths = []
    with upload.open("rb") as file:
        try:
            listed = [(_plain(name), operator.index(size)) for name, size in json.loads(file.readline())]
        except (RecursionError, TypeError, ValueError):
            raise SidemanError("the upload cannot be read") from None
        rest = upload.stat().st_size - file.tell()
        if len(listed) > MOST_FILES or min(sizes := [0, *(size for _, size in listed)]) < 0 or sum(sizes) != rest:
            raise SidemanError(f"an upload should have at most {MOST_FILES} files, and all of each")
        for name, size in listed:
            paths.append(path := unused(folder / name))
            path.write_bytes(file.read(size))
    return paths


def _plain(name: str) -> str:
    safe = Path(re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', " ", name).strip(". ") or "song")
    stem = safe.stem.encode()[:LONGEST_NAME].decode(errors="ignore")
    return "_" * PureWindowsPath(safe.name).is_reserved() + stem + safe.suffix[:10]
