"""Text files that people type: grammars, patterns and settings."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from sideman.engine.errors import SidemanError

LARGEST = 2**20


def read_text(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(LARGEST + 1)
    if len(text) > LARGEST:
        raise SidemanError(f"{path} is larger than the limit of {LARGEST >> 20} MB")
    if "\0" in text:
        raise SidemanError(f"{path} is not UTF-8 text; save it as that")
    return text


def lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that say something, numbered, without spare space or comments, which F#m and 'Piano #2' are not."""
    for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        if plain := " ".join(
            re.split(r"^\s*#|\s#(?!\d| ?(?i:m|min|minor|maj|major)?\s*$)", line, maxsplit=1)[0].split()
        ):
            yield number, plain


def setting(line: str) -> tuple[str, str] | None:
    """From `Name: value` or `name = "value"`."""
    found = re.fullmatch(r"([A-Za-z][\w -]{0,40}?) ?[:=] ?(.*)", line)
    return found and (re.sub("[ -]", "_", found[1].lower()), found[2].strip("\"'\u201c\u201d"))


def file_path(text: str | Path) -> Path:
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib's fails on an unknown user)


def decimal(text: str, what: str, least: float, most: float, unit: str = "") -> float:
    try:
        number = float(text.lower().strip().removesuffix(unit).replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        number = float("nan")
    if not least <= number <= most:
        raise SidemanError(f"{text!r} is not {what}; give a number from {least} to {most} {unit}".rstrip())
    return number


@contextmanager
def at(name: object, number: int) -> Iterator[None]:
    """Says where an error is."""
    try:
        yield
    except SidemanError as error:
        raise SidemanError(f"{name}, line {number}: {error}") from None


def one_of(what: str, names: Collection[str], text: str) -> str:
    if text.strip().lower() not in names:
        raise SidemanError(f"there is no {what} called {text[:80]!r}; choose from {', '.join(names)}")
    return text.strip().lower()


def switch(text: object) -> bool:
    return one_of("answer", ("on", "off", "yes", "no", "true", "false"), str(text)) in ("on", "yes", "true")
