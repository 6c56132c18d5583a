"""Matches titles as people type them, and tells namesakes apart."""

import difflib
import re
import unicodedata
from collections.abc import Container, Sequence
from functools import cache
from itertools import count

from sideman.engine.base.errors import SidemanError
from sideman.models.songs.song_file import LONGEST_TITLE

LETTERS_TO_A_SLIP, MOST_SLIPS = 5, 2
MOST_LISTED = 12
_ARTICLE = "(?:the|an?|l[ae]s?|los|el|il|der|die|das)"
_ARTICLES = re.compile(rf"^\W*{_ARTICLE}\s+(?=\S)|,\s*{_ARTICLE}(?=\s*(?:\(.*)?$)")
_MARKS = re.compile(r"\d+|\b[b-g]b?\b|\b[iv]+$")  # Another number or key means another song, and is no typo.
_SPELLINGS = {"&": " and ", "#": " sharp ", "♯": " sharp ", "♭": "b", "ø": "o", "ł": "l", "æ": "ae", "œ": "oe"}
_PLAINER = str.maketrans(_SPELLINGS | dict.fromkeys([*"'\u2019`", *map(chr, range(0x300, 0x370))], ""))


def tidied(title: str) -> str:
    """Returns a title on one line, with nothing that a terminal would obey, and with room left for a number."""
    printable = "".join(letter for letter in title if letter.isprintable() or letter.isspace())
    return " ".join(printable.split())[: LONGEST_TITLE - 10].rstrip()


def words_of(title: str) -> list[str]:
    """Returns a title's words, with no case, accents, punctuation, or article at either end."""
    text = _ARTICLES.sub("", unicodedata.normalize("NFKD", title).casefold().replace("_", " "))
    text = re.sub(r"#(?=\s*\d)", " ", text).translate(_PLAINER)
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split() or text.split()


def spaced(title: str) -> str:
    return " ".join(words_of(title))


def plain(title: str) -> str:
    """Returns the text that namesakes have in common. It has a space only between two numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced(title))


def unnumbered(title: str) -> str:
    return re.sub(r" \(\d{1,3}\)$", "", title)


def distinct(title: str, taken: Container[str]) -> str:
    """Returns the title, or else the first of "Title (2)", "Title (3)" and so on whose plain form is not taken."""
    if plain(title) not in taken:
        return title
    stem = plain(f"{unnumbered(title)} (0)").removesuffix("0")
    return next(f"{unnumbered(title)} ({number})" for number in count(2) if f"{stem}{number}" not in taken)


def matching(text: str, spaced_titles: Sequence[str]) -> list[int]:
    """Returns the indexes of the titles that hold the text's words, or else of those that it may be a slip for."""
    return _containing(text, spaced_titles) or _mistyped(text, spaced_titles)


def _containing(text: str, spaced_titles: Sequence[str]) -> list[int]:
    """Returns the indexes of the titles that hold each of the text's words, if only as part of a word."""
    found = list(range(len(spaced_titles)))
    for word in words_of(text):
        found = [index for index in found if word in spaced_titles[index]]
    return found


def _mistyped(text: str, spaced_titles: Sequence[str]) -> list[int]:
    """Returns the indexes of the titles that are, or begin with, the text but for a slip or two of the finger."""
    wanted = words_of(text)
    letters, marks = "".join(wanted), _MARKS.findall(" ".join(wanted))
    most, kinds = min(len(letters) // LETTERS_TO_A_SLIP, MOST_SLIPS), set(letters)

    @cache
    def is_near(other: str) -> bool:
        joined = other.replace(" ", "")
        may_be = abs(len(joined) - len(letters)) <= most and len(kinds.symmetric_difference(joined)) <= 2 * most
        return may_be and _within_slips(letters, joined, most) and marks == _MARKS.findall(other)

    def start(title: str) -> str:
        return " ".join(title.split(" ")[: len(wanted)])

    return [index for index, title in enumerate(spaced_titles) if is_near(title) or is_near(start(title))]


def _within_slips(a: str, b: str, most: int) -> bool:
    """Tells whether two texts differ by at most so many wrong, missing, extra or swapped letters."""
    if a == b or not most or abs(len(a) - len(b)) > most:
        return a == b
    at = next((n for n, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b)))
    skips = [(1, 1), (1, 0), (0, 1)] + [(2, 2)] * (a[at : at + 2] == b[at : at + 2][::-1])
    return any(_within_slips(a[at + i :], b[at + j :], most - 1) for i, j in skips)


def choose(text: str, titles: Sequence[str], allows_typos: bool = True) -> int:
    """Returns the index of the one title that the text means. Of namesakes, it is the first."""
    if not (wanted := plain(text)):
        raise SidemanError("give a song's title")
    if wanted in (plains := list(map(plain, titles))):
        return plains.index(wanted)
    parts = _containing(text, spaced_titles := list(map(spaced, titles)))
    phrase = " ".join(["", *words_of(text), ""])
    found = [index for index in parts if phrase in f" {spaced_titles[index]} "]
    found = found or [index for index in parts if _starts_words(text, titles[index])]
    found = found or _mistyped(text, spaced_titles if allows_typos else ())
    if len({plains[index] for index in found}) == 1:
        return min(found)
    if found:
        raise SidemanError(f"{text[:80]!r} could mean {_listed(found, titles)}; give more of the title")
    near = parts or [plains.index(other) for other in difflib.get_close_matches(wanted[:LONGEST_TITLE], plains)]
    advice = f"did you mean {_listed(near, titles)}?" if near else "`sideman songs` lists them"
    raise SidemanError(f"there is no song called {text[:80]!r}; {advice}")


def _starts_words(text: str, title: str) -> bool:
    """Tells whether each of the text's words starts a word of the title. A number must be there whole."""
    words = words_of(title)
    return all(
        any(word == part if part.isdigit() else word.startswith(part) for word in words) for part in words_of(text)
    )


def _listed(indexes: Sequence[int], titles: Sequence[str]) -> str:
    names = list(dict.fromkeys(f'"{titles[index]}"' for index in indexes))
    if len(names) > MOST_LISTED:
        names[MOST_LISTED - 1 :] = [f"{len(names) - MOST_LISTED + 1} others"]
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
