"""The musical options, and the engine that they ask for."""

from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from sideman.engine.accompanist import Accompanist
from sideman.engine.band.patterns import PATTERNS
from sideman.engine.errors import SidemanError
from sideman.engine.events import NOTE_ON, Midi
from sideman.engine.harmony.harmonizer import Harmonizer, LiveHarmonizer
from sideman.engine.pulse.clocks import Clock, FixedClock
from sideman.engine.pulse.timeline import FASTEST, SECOND, SLOWEST
from sideman.engine.pulse.tracker import Tracker
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.models.store import rhythms, styles

CLOCKS = "follow", "fixed", "file"
USUAL_TEMPO = 120.0

_load_style, _load_rhythms = cache(styles.load), cache(rhythms.load)


def _one_of(what: str, text: str, names: Any) -> str:
    if text.strip().lower() not in names:
        raise SidemanError(f"there is no {what} called {text!r}; choose from {', '.join(names)}")
    return text.strip().lower()


def _tempo(text: str) -> float:
    try:
        tempo = float(text.lower().removesuffix("bpm").replace(",", "."))
    except ValueError:
        tempo = 0
    if not SLOWEST <= tempo <= FASTEST:
        raise SidemanError(f"{text!r} is not a tempo; give {SLOWEST} to {FASTEST} beats a minute")
    return tempo


_READERS: dict[str, Any] = {
    "style": lambda text: styles.shipped_path(text).stem,
    "model": lambda text: Path(text).expanduser().absolute(),
    "pattern": lambda text: _one_of("pattern", text, PATTERNS),
    "clock": lambda text: _one_of("clock", text, CLOCKS),
    "key": Key.parse,
    "metre": Metre.parse,
    "tempo": _tempo,
}


@dataclass(frozen=True)
class Settings:
    style: str = styles.DEFAULT
    model: Path | None = None  # in place of the style
    pattern: str = "block"
    clock: str = "follow"
    key: Key | None = None
    tempo: float | None = None
    metre: Metre | None = None

    def changed(self, options: dict[str, Any]) -> Self:
        """With those options that are given, as people type them and `as_text` writes them."""
        given = {name: read(options[name]) for name, read in _READERS.items() if options.get(name) is not None}
        if "style" in given:
            given["model"] = None
        return replace(self, **given)

    def as_text(self) -> dict[str, str]:
        return {field.name: str(value) for field in fields(self) if (value := getattr(self, field.name)) is not None}

    def load_model(self) -> styles.Model:
        return _load_style(self.model or styles.shipped_path(self.style))

    def digests(self) -> dict[str, str]:
        """Of the model files that the music depends on."""
        return {"style": self.load_model().digest} | ({"pulse": _load_rhythms()[1]} if self.clock == "follow" else {})

    def accompanist(self, harmonizer: Harmonizer | None = None) -> Accompanist:
        harmonizer = harmonizer or LiveHarmonizer(self.load_model().style, self.key)
        return Accompanist(harmonizer, PATTERNS[self.pattern], self._clock())

    def warm_up(self) -> None:
        """Loads or compiles every kernel, so that none keeps a note waiting."""
        accompanist = (replace(self, clock="fixed") if self.clock == "file" else self).accompanist()
        for index, pitch in enumerate((60, 64, 67, 72, 67, 64)):
            accompanist.hear(Midi(index * SECOND // 2, (NOTE_ON, pitch, 80)))

    def _clock(self) -> Clock | None:
        if self.clock == "follow":
            return Tracker(_load_rhythms()[0], self.tempo, self.metre)
        if self.clock == "fixed":
            return FixedClock(self.tempo or USUAL_TEMPO, self.metre or Metre())
        if self.tempo:
            raise SidemanError("the file's clock sets the tempo; for a --tempo of your own add --clock fixed or follow")
        return None
