"""Cuts a typed chart into words, and tells what kind of word each is."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.models.base import text_files
from sideman.models.corpus.chart_mistakes import Mistakes, WordError
from sideman.models.corpus.symbols import is_silence, parse_symbol

LONGEST, LONGEST_LINE = 50_000, 2000  # characters
SETTINGS = ("title", "key", "metre", "tempo")
_REMARKS = ("artist", "author", "by", "comment", "composer", "feel", "note", "notes", "source", "style", "subtitle")
_ORDER = "write each section's name again where it comes back"
_REFUSED = {"capo": "write the chords as they sound", "form": _ORDER, "order": _ORDER}
_PARTS = r"intro|verse|(?:pre-?)?chorus|refrain|bridge|middle[ ]\w+|interlude|solos?|head|tag|vamp|outro|ending"
_TIMES = r"(?:(?:(?:play|repeat)[ ])?(?:[x×][ ]?\d{1,9}|\d{1,9}[ ]?(?:[x×]|times))|repeat)(?!\w)"
_RESPELLINGS = {
    r"^k ?:": "key:",
    r"^m ?:": "metre:",
    r"^q ?:": "tempo:",
    r"^tempo ?[:=][a-z ]*$": "",  # words such as "Medium swing" give no number
    rf"^repeat (?=(?:{_PARTS})\b)": "",
    r"𝄆": "|:",
    r"𝄇": ":|",
    r"[│¦‖\U0001d100-\U0001d102]": "|",
    r"\|? ?:: ?\|?": ":|:",
    r"(?<=\w) (?=[#♯♭]\d|\((?:[#♯♭b+-]\d|add|alt|sus|maj|no ?\d|omit))": "",  # C7 (b9) is one chord
    r"(%%|𝄎) ?\|(?: ?\1 ?| )(?=:?\|)": r"\1 ",  # the sign for two bars may stand in both, or in the first
    r"(?<=\|)(?<![:|]\|) (?=\|(?!:))": " - ",  # the chord goes on through an empty bar
    rf"(\(?{_TIMES}\)?) ?(:\|+:?)": r"\2 \1",
    r"^\(([A-H]\d?)\)": r"[\1]",
}
_COMMENT = re.compile(r"^[\s|]*[=_*-]{2}[\s|=_*-]*$|^\s*(?://|;).*|(?<=\|)\s*//[^|]*$")
_WORD = re.compile(  # the first kind that fits is the word's
    rf"""(?:key\ ?[:=]\ ?|key\ (?:of\ )?(?=[A-G][\#♯b♭]?(?:m|\b)))
            (?P<key>[^\s,;|]*(?:\ (?:flat|sharp|\#m?|m|minor|major|min|maj)(?!\w))*)
      | (?:(?:time(?:\ ?sig(?:nature)?)?|metre|meter)(?:\ ?[:=]\ ?|\ (?=\d))|(?=\d+\ ?/\ ?\d))
            (?P<metre>\d+\ ?/\ ?\d+|C\|(?!\S)|[^\s,;|]*)
      | (?:(?:tempo|bpm)(?:\ ?[:=]\ ?|\ (?=\d))(?:[a-z\ ,.~]+(?=\d))?|(?=[♩♪]|\d[\d.]*\ ?bpm))
            (?P<tempo>(?:(?:[♩♪]\.?|1/4)\ ?=\ ?)?[^\s,;|]*(?:,\d+)?(?:\ bpm)?)
      | (?P<line>:*\[?\|+\]?:*)
      | (?P<times>{_TIMES})
      | (?P<direction>(?:d\.?[cs]\b\.?|d\.\ [cs]\.(?=\ al)|da\ capo|dal\ segno)
                      (?:\ al\ (?:fine|coda|[𝄌⊕]|\d\w*\.?\ end(?:ing|\.)?))?
          | (?:to\ )?(?:coda\b(?!:\s|:$)|[𝄌⊕])(?:\ ?[𝄌⊕])? | segno\b | 𝄋 | fine\b)
      | (?P<ending>\[?[1-9](?:\.?(?:,\ ?|-)[1-9])*(?:(?:st|nd|rd|th)(?:\ ending|\ time)?:?)?[.)\]]*(?![\d/]))
      | \[\ ?(?P<section>[^][|]{{1,40}}?)\ ?\]:?
      | ^(?P<label>(?:{_PARTS})(?:\ ?\d+)?(?=\ ?(?:$|[|:]|{_TIMES}))|\w[\w\ '-]{{0,40}}?(?=\ ?:(?:\ |$)))(?:\ ?:)?
      | (?P<echo>%%?|[𝄍𝄎]|\./\.|x(?!\w))
      | (?<=\ )/(?P<bass>[A-G][\#♯b♭]?)(?![^\s|:])
      | (?P<hold>[.\\·\u2013-]|(?<!\s)/|/(?!\w))
      | (?P<chord>n\.c\b\.?|no\ chord|(?:\([^()|]*\)|[/:](?=[\w\#])|[^\s|:,;/.])+|[^\s,;])""",
    re.VERBOSE | re.IGNORECASE,
)


class Word(NamedTuple):
    kind: str  # one of SETTINGS, or line, times, direction, ending, section, echo, hold, bass or chord
    text: str


Line = tuple[int, list[Word]]


def chart_lines(text: str, mistakes: Mistakes) -> Iterator[Line]:
    """Yields each line's number and words. Free text may come before the first bar, and its first line is the title."""
    if len(text) > LONGEST:
        raise SidemanError(f"it is longer than the limit of {LONGEST} characters")
    has_bar_lines = bool(re.search("[|│¦]", text))
    has_title = has_begun = False
    for number, line in text_files.lines(text, _uncommented):
        words = []
        with mistakes.at(number):
            if len(line) > LONGEST_LINE:
                raise SidemanError(f"it is longer than the limit of {LONGEST_LINE} characters")
            words = _line_words(re.sub(r"^\{(.*)\}$", r"\1", line), has_bar_lines, has_begun, has_title)
        has_title |= any(word.kind == "title" for word in words)
        has_begun |= any(word.kind in ("chord", "section") for word in words)
        yield number, words


def _uncommented(line: str) -> str:
    """Takes away a row of dashes, or a comment, which starts with #, or with // where that cannot be two beats."""
    return _COMMENT.sub("", text_files.uncommented(line[: LONGEST_LINE + 1]))


def _line_words(line: str, has_bar_lines: bool, has_begun: bool, has_title: bool) -> list[Word]:
    name, value = text_files.setting(line) or ("", "")
    if name in ("title", "song", "tune", "name", "t"):
        return [Word("title", value)]
    if has_bar_lines and re.fullmatch(r"\(?[A-H][12]?'*\)?", line):
        return [Word("section", line.strip("()"))]
    if has_bar_lines and not has_begun and re.fullmatch(r"[A-G][#♯b♭]?(?:m| major| minor)?", line):
        return [Word("key", line)]
    words = _words(line)
    settings = [word for word in words if word.kind in SETTINGS]
    if name in _REMARKS:
        return settings if name in ("feel", "style") else []
    if any(word.kind == "line" for word in words):
        return words
    if words and words[0].kind == "section":
        _refuse_setting(name)
    if has_begun or _is_music(words):
        return _with_bar_lines(words)
    is_title = not has_title and words[0] not in settings and any(map(str.isalnum, line))
    return settings + [Word("title", line)] * is_title


def _refuse_setting(name: str) -> None:
    """Raises an error for what would pass as a section's name, but is a misspelt setting or one that charts lack."""
    known = (*SETTINGS, "time")
    alike = difflib.get_close_matches(name, known, cutoff=0.75) or [it for it in known if sorted(it) == sorted(name)]
    if advice := f"did you mean {alike[0]!r}?" if alike else _REFUSED.get(name):
        raise WordError(f"a chart has no setting called {name!r}; {advice}", name)


def _words(line: str) -> list[Word]:
    for pattern, spelling in _RESPELLINGS.items():
        line = re.sub(pattern, spelling, line, flags=re.IGNORECASE)
    line = re.sub(r'(?<![^\s|:])(?:\(([^()|]*)\)|["\u201c][^"\u201d|]*["\u201d])', _unbracketed, line)
    found = ((word.lastgroup or "", word[word.lastgroup or 0]) for word in _WORD.finditer(" ".join(line.split())))
    return [Word("section" if kind == "label" else kind, text) for kind, text in found]


def _unbracketed(found: re.Match[str]) -> str:
    """Keeps what brackets hold if it is music, such as (G7) or (x3), and drops a remark."""
    words = _words(found[1] or "")
    return f" {found[1]} " if words and all(_is_chord(text) for kind, text in words if kind == "chord") else " "


def _is_chord(text: str) -> bool:
    return len(text) <= 40 and (is_silence(text) or bool(parse_symbol(text)))


def _is_music(words: list[Word]) -> bool:
    """Returns whether a line's words are chords and signs, with perhaps a slip among them."""
    chords = [_is_chord(text) for kind, text in words if kind == "chord"]
    return not chords or 2 * sum(chords) > len(chords)


def _with_bar_lines(words: list[Word]) -> list[Word]:
    """Gives a bar to each chord on a line that has no bar lines."""
    if hold := next((word for word in words if word.kind == "hold"), None):
        stray = next((text for kind, text in words if kind == "chord" and not _is_chord(text)), hold.text)
        raise WordError(f"{stray[:40]!r} is not in a bar; write bars like | C / G / |, and comments after #", stray)
    barred = []
    for word in words:
        barred += [word, Word("line", "|")] if word.kind in ("chord", "echo") else [word]
    return barred
