"""Reads a chord chart that someone has typed. Its bars alone are a whole chart: `| Ebmaj7 | C7 | Fm7 Bb7 | Ab |`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song
from sideman.models.base import text_files
from sideman.models.corpus.chart_bars import ChartBars
from sideman.models.corpus.chart_mistakes import Mistakes
from sideman.models.corpus.chart_text import Line, Word, chart_lines
from sideman.models.corpus.chord_words import read_words
from sideman.models.corpus.form import Bar, ending_numbers, mark_of

SLOWEST, FASTEST = 20, 400  # beats a minute
_NOTES = {"♩": 1.0, "♩.": 1.5, "♪": 0.5}  # in quarter notes


def read_chart(name: str, text: str) -> Song:
    """Returns the chart's song, or raises a ChartError with each of its mistakes.

    With no metre given, it is in 3/4 if its slashes count in threes, and else in 4/4.
    """
    lines = list(chart_lines(text, mistakes := Mistakes(text)))
    chart = _Chart(lines, Metre(), mistakes)
    if chart.slashed == {3} and not any(kind == "metre" for _, words in lines for kind, _ in words):
        chart = _Chart(lines, Metre(3), mistakes)
    return chart.song(name, chart.title, chart.key)


def _with_recalls(lines: Sequence[Line]) -> list[Line]:
    """Gives the kind "recall" to each section's name that has no bars after it."""
    marked, has_bars = [(number, list(words)) for number, words in lines], False
    for _, words in reversed(marked):
        for place, (kind, text) in reversed(list(enumerate(words))):
            if kind == "section" and not has_bars:
                words[place] = Word("recall", text)
            has_bars = kind in ("chord", "hold", "echo") or (has_bars and kind != "section")
    return marked


def _times(text: str) -> int:
    if not 1 <= (times := int(re.sub(r"\D", "", text) or 2)) <= 99:
        raise SidemanError(f"{text[:40]!r} is not a number of times from 1 to 99")
    return times


class _Chart(ChartBars):
    def __init__(self, lines: Sequence[Line], metre: Metre, mistakes: Mistakes) -> None:
        super().__init__()
        self.title, self.bar.metre = "", metre
        self.key: Key | None = None
        self.slashed: set[int] = set()  # the widths of the bars that have slashes
        self._has_slash = False
        self._chords, unread = read_words(text for _, words in lines for kind, text in words if kind == "chord")
        self._chords = {text: chord for text, chord in self._chords.items() if text not in unread}
        self._tempo = 0.0, 0.0  # beats a minute, and the quarter notes in a beat if the chart says so
        self._sections: dict[str, list[Bar]] = {}
        self._section, self._section_start, self._section_times = "", 0, 1
        self._line_start = 0
        for number, words in _with_recalls(lines):
            if any(kind == "line" for kind, _ in words):
                self._line_start = len(self.bars)
            for place, word in enumerate(words):
                with mistakes.at(number, word.text, words[:place].count(word)):
                    if word.kind == "times" and (self.width or self.echoed) and place + 1 < len(words):
                        raise SidemanError(f"{word.text!r} is inside a bar; put it after the bar line")
                    self._take(word)
            with mistakes.at(number):
                self.end_bar()
        mistakes.check()
        self._end_section()

    def _take(self, word: Word) -> None:
        kind, text = word
        if kind == "chord" and text in self._chords:
            self.add_chord(self._chords[text])
        elif kind == "chord":
            self.add_chord(None)  # It keeps its bar, so that the signs after it are no mistakes.
            raise SidemanError(f"{text[:40]!r} is not a chord; write one like Bb, F#m7b5 or C/E")
        elif kind == "bass":
            self.add_bass(text)
        elif kind == "hold" or (kind == "echo" and self.width):
            self._has_slash |= text != "-"
            self.hold()
        elif kind == "echo":
            self.echo(2 if text in ("%%", "𝄎") else 1)
        elif kind == "line":
            self._bar_line(text)
        elif kind == "ending":
            self._ending(text)
        elif kind == "times":
            self._repeat(_times(text))
        elif kind == "direction":
            if mark_of(text) == "dalsegno" and "segno" not in self.marks | self.bar.marks:
                raise SidemanError(f"{text!r} has no sign to go back to; write Segno before the bar that it means")
            self.direct(text)
        elif kind == "section":
            self._start_section(text)
        elif kind == "recall":
            self._recall(text)
        else:
            self._set(kind, text)

    def _set(self, name: str, text: str) -> None:
        if name == "title":
            self.title = text
        elif name == "key":
            key = Key.parse(text[:40])
            self.key = self.key if self.bars and self.key else key
        elif name == "metre":
            self.bar.metre = Metre.parse(text[:40])
        elif name == "tempo":
            note, _, rate = text[:40].rpartition("=")
            self._tempo = text_files.decimal(rate, "a tempo", SLOWEST, FASTEST, "bpm"), _NOTES.get(note.strip(), 0)

    def end_bar(self) -> None:
        if self._has_slash and self.width > 1:
            self.slashed.add(self.width)
        if len(self.cells) < self.width:  # each slash is a beat, and the last chord has any that are left
            self.width = max(self.width, self.bar.metre.beats)
        rate, quarters = self._tempo
        self.bar.tempo, self._has_slash = rate * (quarters or self.bar.metre.quarters), False
        super().end_bar()

    def _bar_line(self, line: str) -> None:
        self.end_bar()
        if line.startswith(":"):
            self.close_repeat()
        self.bar.opens |= line.endswith(":")
        if "||" in line:
            self.bar.section = self.bar.section or ""

    def _ending(self, text: str) -> None:
        numbers = ending_numbers(text)
        if self.width or not numbers or not (1 in numbers or self.ending):
            raise SidemanError(f"{text[:40]!r} is not a chord; endings start after a bar line, and count from 1")
        self.start_ending(numbers)

    def _repeat(self, times: int) -> None:
        """Takes a count such as x3, which comes after a section's name, a repeat sign or a line of bars."""
        self.end_bar()
        if self._section and len(self.bars) == self._section_start:
            self._section_times = times
        elif self.bars and self.bars[-1].closes:
            self.bars[-1].closes = times
        elif bars := self.bars[self._line_start :]:
            bars[0].section = bars[0].section or ""
            self.extend(bars * (times - 1))
        else:
            raise SidemanError(f"'x{times}' has nothing to repeat; put it after a line of bars or a section's name")
        self._line_start = len(self.bars)

    def _start_section(self, name: str) -> None:
        self._end_section()
        self._section, self._section_start, self._section_times = name, len(self.bars), 1
        self.bar.section, self._line_start = name, len(self.bars)
        self.direct(name)

    def _end_section(self) -> None:
        self.end_bar()
        bars = self._sections[self._section.casefold()] = self.bars[self._section_start :]
        self.extend(bars * (self._section_times - 1))

    def _recall(self, name: str) -> None:
        """Plays an earlier section again. Verse 2 is the first verse, unless it has been written out."""
        self._start_section("")
        plain = re.sub(r" ?\d+$", "", name.casefold())
        known = next(filter(self._sections.get, (name.casefold(), plain, f"{plain} 1", f"{plain}1")), None)
        if not known:
            raise SidemanError(f"{name!r} has no bars, and no earlier section has that name")
        first, *others = self._sections[known]
        self.extend([replace(first, section=name), *others])
