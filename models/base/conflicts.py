"""Keeps two tabs, or a tab and a command, from undoing each other's changes to what the user has stored."""

import hashlib
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.base.files import data_folder


class ConflictError(SidemanError):
    """Something was changed by somebody else since it was read."""


def changing() -> AbstractContextManager[object]:
    """Returns the lock to hold from reading anything in the data folder until changing it. It may be held twice."""
    data_folder().mkdir(parents=True, exist_ok=True)
    return _lock(data_folder() / ".lock")


@cache
def _lock(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # It is slow to import, and most processes change nothing.

    return FileLock(path)


def version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
