"""Lays a song out as a chart. A song has its repeats played out, so they are found again and folded up."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile

import numpy as np

from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song
from sideman.engine.time.bearings import PICKUP
from sideman.models.corpus.symbols import Tones

ACROSS = 4  # bars in a row
LONGEST_ENDING = 4  # bars
SLACK = 0.01  # beats


@dataclass
class ChartBar:
    starts: list[int]  # the song's beat at its bar line, each time that it is played; in a pickup it may be negative
    beats: int
    metre: Metre
    chords: list[tuple[float, Tones | None]]  # by the beat of the bar, from 0; the first is the one that it opens with
    is_pickup: bool = False
    section: str | None = None  # the name, if any, of a section that starts here
    opens: bool = False  # a repeat
    closes: int = 0  # a repeat, which is played so many times in all
    endings: list[int] = field(default_factory=list)  # the numbers of an ending that starts here
    in_ending: bool = False  # whether an ending's bracket is over it
    column: int = 0


Section = list[ChartBar]


def lay_out(song: Song) -> list[list[ChartBar]]:
    """Returns rows of bars. A pickup comes before the first row's first column."""
    sections = _sections(song, bars := _bars(song))
    rows = [row for section in _folded(song, sections) for row in _rows(section)]
    if bars[0].is_pickup:
        bars[0].column = -1
        rows[0].insert(0, bars[0])
    return rows


def _bars(song: Song) -> list[ChartBar]:
    """Leaves out the silent bars before the song."""
    lines = [0, *(np.flatnonzero(np.diff(song.places) != 1) + 1).tolist(), len(song.places)]
    entry = min([*song.melody["start"][:1].tolist(), *(chord.start for chord in song.chords[:1])])
    bars = []
    for first, end in pairwise(lines):
        if end > entry + SLACK or end == lines[-1]:
            start, metre = first - int(song.places[first]) + 1, song.metres[first]
            beats = max(metre.beats, end - start) if end == lines[-1] else end - start
            bars.append(ChartBar([start], beats, metre, _chords(song, start, end)))
    bars[0].is_pickup = len(bars) > 1 and entry - bars[0].starts[0] >= PICKUP * bars[0].beats
    if not song.is_chart:
        _unmark_outer_rests(song, bars[0], bars[-1])
    return bars


def _unmark_outer_rests(song: Song, first: ChartBar, last: ChartBar) -> None:
    """The beats of a bar that come before a tune's first note, or after its last, are not written as "no chord"."""
    match first.chords:
        case [(_, None), (beat, chord), *rest] if not first.is_pickup:
            if first.starts[0] + beat <= song.melody["start"][0] + SLACK:
                first.chords = [(0.0, chord), *rest]
    match last.chords:
        case [_, *_, (beat, None)] if last.starts[0] + beat > song.melody["start"][-1] + SLACK:
            last.chords.pop()


def _chords(song: Song, start: int, end: int) -> list[tuple[float, Tones | None]]:
    """A gap of less than a beat between two chords is no silence."""
    first = max(bisect_right(song.chords, start + SLACK, key=lambda chord: chord.start) - 1, 0)
    stop = bisect_left(song.chords, end - SLACK, key=lambda chord: chord.start)
    changes: dict[float, Tones | None] = {0.0: None}
    for number, chord in enumerate(song.chords[first:stop], first):
        following = song.chords[number + 1].start if number + 1 < len(song.chords) else len(song.places)
        until = chord.end if following - chord.end >= 1 else following
        if until > start + SLACK:
            changes[round(max(chord.start - start, 0), 2)] = chord.root, tuple(sorted(chord.tones)), chord.bass
            changes |= {round(until - start, 2): None} if until < min(following, end) - SLACK else {}
    return [next(run) for _, run in groupby(changes.items(), key=lambda change: change[1])]


def _sections(song: Song, bars: list[ChartBar]) -> list[Section]:
    """A section that starts late in a bar has a pickup, and belongs to the next bar."""
    full = bars[bars[0].is_pickup :]
    limits = [bar.starts[0] + PICKUP * bar.beats for bar in full]
    names = {0: ""}
    for beat, name in song.sections:
        if (number := bisect_right(limits, beat)) < len(full):
            names[number] = name or names.get(number, "")
    for number, name in names.items():
        full[number].section = name
    return [full[first:end] for first, end in pairwise([*sorted(names), len(full)])]


def _folded(song: Song, sections: list[Section]) -> Iterator[Section]:
    while sections:
        first, *sections = sections
        passes = [first]
        while sections and _repeats(song, passes, sections[0]):
            passes.append(sections.pop(0))
        yield _fold(passes)


def _repeats(song: Song, passes: Sequence[Section], section: Section) -> bool:
    """Returns whether a section is one more pass. Only the last may have another ending, or go on from there."""
    first = passes[0]
    if section[0].section not in ("", first[0].section) or not _is_same(first, passes[-1]):
        return False
    shared = _shared(first, section)
    ending = len(first) - shared
    if not shared or ending > min(shared, LONGEST_ENDING) or (ending and shared == len(section)):
        return False
    alike = [_tune(song, a) == _tune(song, b) for a, b in zip(first[:shared], section, strict=False)]
    return 2 * sum(alike) >= shared


def _fold(passes: Sequence[Section]) -> Section:
    first, last = passes[0], passes[-1]
    if len(passes) == 1:
        return first
    shared = _shared(first, last)
    for other in passes[1:]:
        for bar, again in zip(first[:shared] if other is last else first, other, strict=False):
            bar.starts += again.starts
    first[0].opens, first[-1].closes = True, len(passes)
    if shared < len(first):
        first[shared].endings, last[shared].endings = list(range(1, len(passes))), [len(passes)]
        for bar in (*first[shared:], last[shared]):
            bar.in_ending = True
    return first + last[shared:]


def _rows(section: Section) -> Iterator[list[ChartBar]]:
    """A last ending stands under the first, unless it fits beside it."""
    row: list[ChartBar] = []
    column = first_ending = 0
    for number, bar in enumerate(section):
        if 1 in bar.endings:
            first_ending = column % ACROSS
        elif bar.endings and column + len(section) - number > ACROSS:
            yield row
            row, column = [], first_ending
        if column == ACROSS:
            yield row
            row, column = [], 0
        bar.column, column = column, column + 1
        row.append(bar)
    yield row


def _shared(first: Section, second: Section) -> int:
    """Returns how many bars they open with alike."""
    alike = ((a.metre, a.beats, a.chords) == (b.metre, b.beats, b.chords) for a, b in zip(first, second, strict=False))
    return len(list(takewhile(bool, alike)))


def _is_same(first: Section, second: Section) -> bool:
    return _shared(first, second) == len(first) == len(second)


def _tune(song: Song, bar: ChartBar) -> list[int]:
    first, stop = song.melody["start"].searchsorted([bar.starts[0] - SLACK, bar.starts[0] + bar.beats - SLACK])
    return list(song.melody["pitch"][first:stop])
