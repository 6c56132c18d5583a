"""Finds the tunes in a take without reading all of it, and cuts one out as a take of its own."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sideman.engine.theory.song import LEARNED
from sideman.engine.time.units import SECOND

PAUSE = 8 * SECOND  # If the band has stopped, and the player has rested for longer, the next note starts another tune.
BREATH, RECOGNISED = 3 * SECOND // 2, 24  # So does such a gap, within so many notes before a new song is named.
FEWEST_NOTES = 4  # Fewer are no tune.

_ROWS = (
    rb'in", \[1(?:4[4-9]|5\d), \d+, (?P<struck>[1-9])',
    rb'in", \[1(?:2[89]|[345]\d), (?P<released>\d)',
    rb'beat", \d+, "[^"\n]*", (?P<tempo>[\d.]+)\]',
    rb'chord", "(?P<rest>N)"',
    rb'chord", "[^"\n]*", "[^"\n]*", "(?P<key>[^"\n]*)"',
    rb'song", "(?:[^"\\\n]|\\.)*", .{0,2000}?"source": "(?P<learned>%b)"' % LEARNED.encode(),
    rb'song"(?P<title>\]|, "(?:[^"\\\n]|\\.)*")',
    rb'order", "(?P<ended>end|panic|song)"',
)
_ROW = re.compile(rb'\n\[(\d+), "(?:%b)' % b"|".join(_ROWS))
_CONTROL, _PROGRAM_OR_BEND = rb"1(?:7[6-9]|8\d|9[01]), \d+", rb"19[2-9]|20[0-7]|22[4-9]|23\d"
_SETTING = re.compile(
    rb'\n\[\d+, (("(?:in|out)", \[(?:%b|%b)|"order", "(?:solo|style)"), [^\n]*\])' % (_CONTROL, _PROGRAM_OR_BEND)
)
_TIME = re.compile(rb"\n\[(\d+), ")


class Tune(NamedTuple):
    start: int  # These two are the take's microseconds.
    end: int
    title: str  # This is the written song that was followed for longest, if any was.
    key: str
    tempo: int


@dataclass
class _Stretch:
    """Holds what was played from one stop of the band to the next, by its times."""

    start: int
    end: int
    notes: list[int] = field(default_factory=list)
    titles: list[tuple[int, str]] = field(default_factory=list)
    keys: list[tuple[int, str]] = field(default_factory=list)
    tempos: list[tuple[int, float]] = field(default_factory=list)
    was_ended: bool = False  # by an order

    def tunes(self) -> Iterator[Tune]:
        for start, stop in pairwise([self.start, *self._changes_of_song(), self.end + 1]):
            if bisect_left(self.notes, stop) - bisect_left(self.notes, start) >= FEWEST_NOTES:
                followed = Counter[str]()
                for (time, title), (until, _) in pairwise([*self.titles, (self.end, "")]):
                    followed[title] += max(min(until, stop) - max(time, start), 0) * bool(title)
                keys = Counter(key for time, key in self.keys if start <= time < stop)
                tempo = median([tempo for time, tempo in self.tempos if start <= time < stop] or [0])
                yield Tune(start, stop - 1, _commonest(+followed), _commonest(keys), round(tempo))

    def _changes_of_song(self) -> Iterator[int]:
        for (since, before), (time, title) in pairwise(named for named in self.titles if named[1]):
            latest = self.notes[bisect_left(self.notes, since) : bisect_left(self.notes, time)][-RECOGNISED:]
            gap, note = max(((b - a, b) for a, b in pairwise(latest)), default=(0, 0))
            if title != before and gap >= BREATH:
                yield note


def _commonest(counts: Counter[str]) -> str:
    return max(counts, key=counts.__getitem__, default="")


def tunes_in(take: bytes) -> list[Tune]:
    """Returns the tunes of a take, which may be unfinished."""
    found, is_playing, title, played = [now := _Stretch(0, 0, was_ended=True)], False, "", 0
    for row in _ROW.finditer(take):
        time, kind = int(row[1]), row.lastgroup or ""
        if kind in ("struck", "key") and not is_playing and (now.was_ended or time - played > PAUSE):
            played = time
            found.append(now := _Stretch(time, time, titles=[(time, title)]))
        match kind:
            case "struck":
                now.end = played = time
                now.notes.append(time)
            case "released" if not now.was_ended:
                now.end = played = time
            case "tempo" if is_playing:
                now.end = time
                now.tempos.append((time, float(row[kind])))
            case "key":
                now.end, is_playing = time, True
                now.keys.append((time, row[kind].decode(errors="replace")))
            case "rest":
                now.end, is_playing = time, False
            case "title" | "learned":
                title = json.loads(row[kind][1:] or '""') if kind == "title" else ""
                now.titles += [(time, title)] * (is_playing or time == now.end)
            case "ended":
                now.was_ended = True
    return [tune for stretch in found for tune in stretch.tunes()]


def excerpt(take: bytes, tune: Tune) -> bytes:
    """Returns a take of that tune alone, which starts with the instruments and controllers that had been set."""
    first = next(row.start() for row in _TIME.finditer(take) if int(row[1]) >= tune.start)
    last = next((row.start() for row in _TIME.finditer(take, first) if int(row[1]) > tune.end), take.rfind(b"\n"))
    settings: dict[bytes, bytes] = {}
    for line, name in _SETTING.findall(take, 0, first):
        settings.pop(name, None)
        settings[name] = b"\n[%d, %s" % (tune.start, line)
    return b"".join([take.partition(b"\n")[0], *settings.values(), take[first:last], b'\n[%d, "stop"]\n' % tune.end])


def first_note(take: bytes) -> int:
    return next((int(row[1]) for row in _ROW.finditer(take) if row["struck"]), 0)
