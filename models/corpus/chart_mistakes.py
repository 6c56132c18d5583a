"""Collects the mistakes in a typed chart, each with its line and column."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sideman.engine.base.errors import SidemanError

MOST = 20  # mistakes, after which the reading stops


class Mistake(NamedTuple):
    line: int  # from 1
    column: int  # from 1, in characters
    length: int
    text: str


class ChartError(SidemanError):
    """Tells of the first mistake, and holds them all."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__(mistakes)
        self.mistakes = mistakes

    def __str__(self) -> str:
        first, more = self.mistakes[0], len(self.mistakes) - 1
        return f"line {first.line}, column {first.column}: {first.text}" + f" (and {more} more)" * bool(more)


class WordError(SidemanError):
    """Blames one word of a line that could not be cut into words."""

    def __init__(self, text: str, word: str) -> None:
        super().__init__(text)
        self.word = word


class Mistakes:
    def __init__(self, text: str) -> None:
        self._lines, self._found = text.splitlines(), list[Mistake]()

    @contextmanager
    def at(self, line: int, word: str = "", earlier: int = 0) -> Iterator[None]:
        """Notes an error that is raised inside, and goes on. The same word may stand so many times `earlier`."""
        try:
            yield
        except SidemanError as error:
            start, end = _span(self._lines[line - 1], error.word if isinstance(error, WordError) else word, earlier)
            self._found.append(Mistake(line, start + 1, end - start, str(error)))
            if len(self._found) == MOST:
                self.check()

    def check(self) -> None:
        if self._found:
            raise ChartError(sorted(self._found))


def _span(line: str, word: str, earlier: int) -> tuple[int, int]:
    """Finds a word as it was typed, which may be with more spaces. Failing that, the whole line is at fault."""
    letters = r"\s*".join(map(re.escape, word.replace(" ", "")))
    for pattern in (rf"(?<![\w#♯♭/]){letters}(?![\w#♯♭/])", letters, f"(?i){letters}") if word else ():
        if spans := [found.span() for found in re.finditer(pattern, line)]:
            return spans[min(earlier, len(spans) - 1)]
    return len(line) - len(line.lstrip()), len(line.rstrip())
