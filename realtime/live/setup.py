"""Describes how Sideman is wired up for playing, and reads that from the settings file."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import PARTS, Cue
from sideman.models.base import text_files
from sideman.models.store import patterns
from sideman.realtime.live.bindings import control_name
from sideman.realtime.live.mixer import Mix
from sideman.realtime.live.settings_file import SEPARATOR, uncommented
from sideman.realtime.ports.routing import Sound, Wishes
from sideman.realtime.rig import CHANGEABLE, LOCK, NEXT
from sideman.realtime.settings import AUTO, NONE, READERS, Settings

PART_NUMBERS = {name: part for part, name in PARTS.items()}


def _by_part(what: str, least: int, most: int, text: str) -> tuple[tuple[int, int], ...]:
    """Reads a list like `chords 2, bass 3`. Returns each part with its number, counted from the least."""
    numbers = {}
    for pair in re.split("[,;]", text) if text.strip().lower() != AUTO else ():
        name, _, number = re.sub("[=:]", " ", pair).strip().partition(" ")
        if name:
            part = PART_NUMBERS[text_files.one_of("part", PART_NUMBERS, name)]
            numbers[part] = int(text_files.decimal(number, what, least, most)) - least
    return tuple(numbers.items())


def _ports(text: str | list[str]) -> tuple[str, ...]:
    wanted = text.split(SEPARATOR.strip()) if isinstance(text, str) else text
    return tuple(name.strip(' "') for name in wanted if name.strip().lower() not in ("", AUTO))


def read_order(text: str) -> str:
    """Checks an order that a pedal or pad is to be bound to, and returns it in its standard spelling."""
    name, _, value = " ".join(text.lower().split()).partition(" ")
    if text_files.one_of("order", [*Cue, *CHANGEABLE], name) == "pattern" and value != NEXT:
        return f"{name} {text_files.one_of('pattern', [AUTO, *patterns.paths()], value)}"
    if name in CHANGEABLE and value != NEXT and (name, value) != ("key", LOCK):
        READERS[name](value)
    return f"{name} {value}".strip()


SETUP_READERS: dict[str, Callable[[Any], Any]] = {
    "inputs": _ports,
    "outputs": _ports,
    "sound": lambda text: None if (name := text_files.one_of("sound", [AUTO, *Sound], text)) == AUTO else Sound(name),
    "channels": partial(_by_part, "a channel", 1, 16),
    "volumes": partial(_by_part, "a volume", 0, 127),
    "instruments": partial(_by_part, "a General MIDI program", 1, 128),
    "sampled": text_files.switch,
    "thru": lambda text: None if str(text).lower() == AUTO else text_files.switch(text),
    "soundfont": text_files.file_path,
    "style": READERS["style"],
}


@dataclass(frozen=True)
class Setup:
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    sound: Sound | None = None
    channels: tuple[tuple[int, int], ...] = ()
    volumes: tuple[tuple[int, int], ...] = ()
    instruments: tuple[tuple[int, int], ...] = ()
    sampled: bool = False  # whether the page plays FluidSynth's instruments
    thru: bool | None = None
    soundfont: Path | None = None
    style: str = AUTO  # This is the player's own choice, which a solo sets aside for the blues.
    listen: str | None = None  # the sound input
    bindings: dict[str, str] = field(default_factory=dict)

    def changed(self, options: dict[str, Any]) -> Self:
        return replace(self, **{n: read(options[n]) for n, read in SETUP_READERS.items() if options.get(n) is not None})

    @property
    def wishes(self) -> Wishes:
        return Wishes(self.inputs, self.outputs, self.sound)

    @property
    def for_page(self) -> dict[str, object]:
        """Returns its share of the page's status. Volumes and programs are by the part's own channel."""
        mixer = {"volumes": dict(self.volumes), "instruments": dict(self.instruments), "sampled": self.sampled}
        return {"mixer": mixer, "soundfont": str(self.soundfont or "")}

    def mix(self, sound: Sound) -> Mix:
        return Mix(sound, self.channels, self.thru, self.volumes, self.instruments)


def _is_pattern(text: str) -> bool:
    try:
        name = READERS["pattern"](text)
    except SidemanError:
        return False
    return not Path(name).is_absolute() or Path(name).is_file()


def read_settings(path: Path) -> tuple[Settings, Setup]:
    settings, setup = Settings(), Setup()
    for number, line in text_files.lines(text_files.read_text(path) if path.is_file() else "", uncommented):
        with text_files.at(path, number):
            if not (setting := text_files.setting(line)):
                raise SidemanError(f"{line[:40]!r} should be a name and its value, like style = jazz")
            name, value = setting[0].replace("meter", "metre"), setting[1]
            if control := control_name(name):
                setup.bindings.update({control: read_order(value)} if value.lower() != NONE else {})
            elif name == "pattern" and not _is_pattern(value):  # the page may have kept one that has since gone
                print(f"Skipped {path}, line {number}: there is no pattern called {value!r}", file=sys.stderr)
            elif text_files.one_of("setting", READERS | SETUP_READERS, name) and value:
                settings, setup = settings.changed({name: value}), setup.changed({name: value})
    return settings, setup
