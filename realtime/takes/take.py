"""The take format: a line of JSON with the settings, then one for each event and action as it happened."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import mido

from sideman.engine.errors import SidemanError
from sideman.engine.events import Action, Beat, Event, Harmony, Midi, Outlook, Sync
from sideman.engine.pulse.timeline import FASTEST, SLOWEST, Timeline
from sideman.engine.theory.metre import Metre
from sideman.models.corpus.midi import LONGEST

FORMAT = 1
SUFFIX = ".take"


class Take(NamedTuple):
    settings: dict[str, str]
    models: dict[str, str]  # their digests
    events: list[Event]
    sent: list[Midi]
    end: int


def header(settings: dict[str, str], models: dict[str, str]) -> str:
    return json.dumps({"sideman_take": FORMAT, "settings": settings, "models": models}) + "\n"


def event_line(event: Event) -> str:
    if isinstance(event, Midi):
        return f'[{event.time}, "in", {list(event.data)}]\n'
    if event.timeline is None:
        return f'[{event.time}, "sync"]\n'
    origin, period, metre, _ = event.timeline
    return f'[{event.time}, "sync", {origin!r}, {period!r}, "{metre}"]\n'


def action_lines(actions: Iterable[Action]) -> str:
    lines = []
    for action in actions:
        match action:
            case Midi(time, data):
                lines.append(f'[{time}, "out", {list(data)}]\n')
            case Beat(time, place, metre, tempo):
                lines.append(f'[{time}, "beat", {place}, "{metre}", {tempo:.1f}]\n')
            case Harmony(time, chord, key):
                label, symbol = (chord.label(key), chord.symbol(key)) if chord else ("N", "")
                lines.append(f'[{time}, "chord", "{label}", "{symbol}", "{key or ""}"]\n')
            case Outlook(time, chords, key):
                lines.append(
                    json.dumps([time, "next", {c.symbol(key): round(chance, 2) for c, chance in chords}]) + "\n"
                )
    return "".join(lines)


def stop_line(time: int) -> str:
    return f'[{time}, "stop"]\n'


def read_take(path: Path) -> Take:
    """A take that was cut off is read up to its last whole line."""
    events: list[Event] = []
    sent: list[Midi] = []
    number, end = 1, 0
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        try:
            head = json.loads(next(lines, ""))
            if head["sideman_take"] > FORMAT:
                raise SidemanError(f"it was made by a newer Sideman (take format {head['sideman_take']}); upgrade")
            settings, models = ({name: str(value) for name, value in head[part].items()} for part in _HEAD)
            for number, line in enumerate(lines, 2):  # noqa: B007 (the number goes into the error)
                if not line.strip() or not (line.endswith("\n") or line.rstrip().endswith(('"]', "]]"))):
                    continue
                time, kind, *rest = json.loads(line)
                if not isinstance(time, int) or time < end:
                    raise ValueError
                end = time
                if kind == "sync":
                    events.append(Sync(time, _timeline(*rest) if rest else None))
                elif kind in ("in", "out"):
                    (events if kind == "in" else sent).append(Midi(time, _message(*rest)))
        except SidemanError:
            raise
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise SidemanError(f"it is not a Sideman take, or is damaged at line {number}") from error
    if not any(isinstance(event, Midi) and event.is_note_on for event in events):
        raise SidemanError("it has no notes")
    if end > 100 * LONGEST:
        raise SidemanError("it claims to last for months")
    return Take(settings, models, events, sent, end)


_HEAD = "settings", "models"


def _timeline(origin: float, period: float, metre: str) -> Timeline:
    timeline = Timeline(float(origin), float(period), Metre.parse(metre))
    if not (period > 0 and SLOWEST / 10 <= timeline.tempo <= FASTEST * 2 and abs(origin) < 2**53):
        raise ValueError
    return timeline


def _message(data: list[int]) -> tuple[int, ...]:
    return tuple(mido.Message.from_bytes(data).bytes())
