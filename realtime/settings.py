"""The musical options, and the engine that they ask for."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from sideman.engine.accompanist import Accompanist
from sideman.engine.band.patterns import PATTERNS
from sideman.engine.errors import SidemanError
from sideman.engine.events import CONTROL, NOTE_ON, Midi
from sideman.engine.harmony.harmonizer import Harmonizer, LiveHarmonizer
from sideman.engine.harmony.style import Style
from sideman.engine.harmony.taste import Pace, Richness, Taste
from sideman.engine.pulse.clocks import Clock, FixedClock
from sideman.engine.pulse.taps import SOFT_PEDAL, Trigger
from sideman.engine.pulse.timekeeper import Timing
from sideman.engine.pulse.timeline import FASTEST, MILLISECOND, SECOND, SLOWEST
from sideman.engine.pulse.tracker import Tracker
from sideman.engine.theory.keys import NOTE_NAME, Key, note_number
from sideman.engine.theory.metre import Metre
from sideman.models.store import rhythms, styles

CLOCKS = "auto", "follow", "fixed", "midi", "link", "file"
USUAL_TEMPO = 120.0

_load_style, _load_rhythms = cache(styles.load), cache(rhythms.load)


def _one_of(what: str, names: Collection[str], text: str) -> str:
    if text.strip().lower() not in names:
        raise SidemanError(f"there is no {what} called {text!r}; choose from {', '.join(names)}")
    return text.strip().lower()


def _number(what: str, unit: str, least: float, most: float, text: str) -> float:
    try:
        number = float(text.lower().strip().removesuffix(unit).replace(",", "."))
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise SidemanError(f"{text!r} is not {what}; give a number from {least} to {most} {unit}".rstrip())
    return number


def _split(text: str) -> int:
    if found := re.fullmatch(rf"({NOTE_NAME}) ?(-?\d)", text.strip()):
        return note_number(found[1], int(found[2]))
    return int(_number("a note such as C4", "", 0, 127, text))


def _switch(value: object) -> bool:
    return str(value).lower() == "true"


_READERS: dict[str, Callable[[str], Any]] = {
    "style": lambda text: _one_of("style", [styles.AUTO, *styles.shipped_names()], text),
    "model": lambda text: Path(text).expanduser().absolute(),
    "pattern": partial(_one_of, "pattern", PATTERNS),
    "clock": partial(_one_of, "clock", CLOCKS),
    "key": Key.parse,
    "chords": lambda text: Richness(_one_of("kind of chords", list(Richness), text)),
    "changes": lambda text: Pace(_one_of("rate of changes", list(Pace), text)),
    "metre": Metre.parse,
    "tempo": partial(_number, "a tempo", "bpm", SLOWEST, FASTEST),
    "elasticity": partial(_number, "an elasticity", "", 0, 1),
    "offset": partial(_number, "an offset", "ms", -100, 100),
    "tap": Trigger.parse,
    "split": _split,
    "keep_going": _switch,
    "click": _switch,
    "clock_out": _switch,
}


@dataclass(frozen=True)
class Settings:
    style: str = styles.AUTO
    model: Path | None = None  # in place of the style
    pattern: str = "block"
    clock: str = "auto"  # follow, or MIDI clock when one appears; with a click, fixed
    key: Key | None = None
    chords: Richness = Richness.USUAL
    changes: Pace = Pace.USUAL
    tempo: float | None = None
    metre: Metre | None = None
    elasticity: float = 0.5
    tap: Trigger = SOFT_PEDAL
    split: int | None = None
    keep_going: bool = False
    click: bool = False
    clock_out: bool = False
    offset: float = 0.0  # milliseconds

    def changed(self, options: dict[str, Any]) -> Self:
        """With those options that are given, as people type them and `as_text` writes them."""
        given = {name: read(options[name]) for name, read in _READERS.items() if options.get(name) is not None}
        if "style" in given:
            given["model"] = None
        return replace(self, **given)

    def as_text(self) -> dict[str, str]:
        return {field.name: str(value) for field in fields(self) if (value := getattr(self, field.name)) is not None}

    @property
    def taste(self) -> Taste:
        return Taste(self.key, self.chords, self.changes)

    def load_styles(self) -> list[Style]:
        loaded = [_load_style(path).style for path in self._paths]
        if self.key and loaded[0].signatures == 1:
            raise SidemanError("this model was trained with --keys none, so it cannot keep to a --key")
        return loaded

    def digests(self) -> dict[str, str]:
        """Of the model files that the music depends on."""
        pulse = {"pulse": _load_rhythms()[1]} if self._follows else {}
        return {path.name: _load_style(path).digest for path in self._paths} | pulse

    def accompanist(self, harmonizer: Harmonizer | None = None) -> Accompanist:
        harmonizer = harmonizer or LiveHarmonizer(self.load_styles(), self.taste)
        # Its own clock, looped back, must not lead it.
        midi_clock = self.clock == "midi" or (self.clock == "auto" and self._follows and not self.clock_out)
        switches = self.keep_going, self.click, self.clock_out
        timing = Timing(self._clock(), midi_clock, self.metre, self.tap, *switches, round(self.offset * MILLISECOND))
        return Accompanist(harmonizer, PATTERNS[self.pattern], timing, self.split)

    def warm_up(self) -> None:
        """Loads or compiles every kernel, so that none keeps a note waiting."""
        accompanist = replace(
            self, clock="follow" if self._follows else "fixed", tap=SOFT_PEDAL, split=None
        ).accompanist()
        for beat, pitch in enumerate((60, 64, 67, 72, 67, 64) * 2):
            tap = (CONTROL, SOFT_PEDAL.number, 127), (CONTROL, SOFT_PEDAL.number, 0)
            for data in (*tap, (NOTE_ON, pitch, 80), (NOTE_ON, 43, 80)):
                accompanist.hear(Midi(beat * SECOND // 2, data))

    @property
    def _paths(self) -> list[Path]:
        names = styles.AUTO_CHOICES if self.style == styles.AUTO else [self.style]
        return [self.model] if self.model else [styles.SHIPPED / f"{name}.model" for name in names]

    @property
    def _follows(self) -> bool:
        return self.clock == "follow" or (self.clock == "auto" and not self.click)

    def _clock(self) -> Clock | None:
        if self._follows:
            return Tracker(_load_rhythms()[0], self.tempo, self.metre, self.elasticity)
        if self.clock in ("fixed", "auto"):
            return FixedClock(self.tempo or USUAL_TEMPO, self.metre or Metre())
        if self.tempo and self.clock == "file":
            raise SidemanError("the file's clock sets the tempo; for a --tempo of your own add --clock fixed or follow")
        return None
