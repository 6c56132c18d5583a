"""Writes and moves files so that an interruption never leaves half of one, and no other is lost."""

import os
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs


def data_folder() -> Path:
    """Returns where the user's songs, set lists and takes are kept."""
    return platformdirs.user_data_path("sideman")


def as_folders(setting: str) -> tuple[Path, ...]:
    """Returns the folders that a setting such as `songbook` names."""
    return tuple(Path(name) for name in setting.split(" | ") if name)


def scratch_folder() -> TemporaryDirectory[str]:
    """Makes a temporary folder. Windows will not delete a file that is open, which is no reason to fail."""
    return TemporaryDirectory(prefix="sideman-", ignore_cleanup_errors=True)


def write_whole(path: Path, content: bytes) -> None:
    """Writes a draft and renames it. A file that is replaced keeps its mode, and a link to it stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".sideman-{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if is_replaced := path.exists():  # A power cut must not leave an empty file in the old one's place.
                file.flush()
                os.fsync(file.fileno())
        if is_replaced:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unused(path: Path) -> Path:
    """Returns the path, or else the first of x-2, x-3 and so on that is free."""
    paths = (path.with_stem(path.stem + f"-{copy}" * (copy > 1)) for copy in count(1))
    return next(path for path in paths if not path.exists())


def move_aside(path: Path, folder: Path, sidecars: Iterable[Path] = ()) -> Path:
    """Moves a file into a folder, with any that share its stem, and returns where it now is."""
    folder.mkdir(parents=True, exist_ok=True)
    target = unused(folder / path.name)
    for file in path, *sidecars:
        shutil.move(file, target.with_suffix(file.suffix))
    return target
