"""Finds the tunes in a take without reading all of it, and cuts one out as a take of its own."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from sideman.engine.time.units import SECOND

PAUSE = 5 * SECOND  # When neither the band nor the player has played for longer, the next note starts another tune.
FEWEST_NOTES = 4  # Fewer are no tune.

_ROW = re.compile(
    rb'\n\[(\d+), "(?:in", \[(?:1(?:4[4-9]|5\d), \d+, (?=[1-9])()|1(?:2[89]|[345]\d), )'
    rb'|beat", \d+, "[^"\n]*", ([\d.]+)\]'
    rb'|chord", "([^"\n]*)", "[^"\n]*", "([^"\n]*)"'
    rb'|song", ("(?:[^"\\\n]|\\.)*"), (?:.{0,2000}?"source": "(learned by ear)")?'
    rb'|order", "(end|panic|song)")'
)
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
    start: int
    end: int
    notes: int = 0
    was_ended: bool = False  # by an order
    titles: list[tuple[int, str]] = field(default_factory=list)
    keys: Counter[str] = field(default_factory=Counter)
    tempos: list[float] = field(default_factory=list)

    def tune(self) -> Tune:
        followed, ends = Counter[str](), [*(time for time, _ in self.titles[1:]), self.end]
        for (time, title), end in zip(self.titles, ends, strict=False):
            followed[title] += end - time
        tempo = round(median(self.tempos or [0]))
        return Tune(self.start, self.end, _commonest(followed), _commonest(self.keys), tempo)


def _commonest(counts: Counter[str]) -> str:
    return max(counts, key=counts.__getitem__, default="")


def tunes_in(take: bytes) -> list[Tune]:
    """Returns the tunes of a take, which may be unfinished. A line that cannot be read is passed over."""
    found, is_playing, named = [now := _Stretch(-2 * PAUSE, -2 * PAUSE)], False, (0, "")
    for row in _ROW.finditer(take):
        time, (struck, tempo, label, key, title, is_learned, order) = int(row[1]), row.groups()[1:]
        if struck is not None or (label and label != b"N"):
            if not is_playing and (now.was_ended or time - now.end > PAUSE):
                found.append(now := _Stretch(time, time, titles=[named] * (named[0] == time and bool(named[1]))))
            now.end, now.notes, is_playing = time, now.notes + (not label), is_playing or bool(label)
            if key:
                now.keys[key.decode(errors="replace")] += 1
        elif tempo:
            if is_playing:
                now.end = time
                now.tempos.append(float(tempo))
        elif label:
            now.end, is_playing = time, False
        elif title:
            if not is_learned:
                named = time, json.loads(title)
                now.titles += [named] * (is_playing or time == now.end)
        elif order:
            now.was_ended = True
        elif not now.was_ended:  # A key was let go.
            now.end = time
    return [stretch.tune() for stretch in found if stretch.notes >= FEWEST_NOTES]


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
    return next((int(row[1]) for row in _ROW.finditer(take) if row[2] is not None), 0)
