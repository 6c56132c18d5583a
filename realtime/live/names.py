"""Choosing ports by their names."""

import re
from collections.abc import Sequence

from sideman.engine.errors import SidemanError

_OWN = re.compile(r"^sideman", re.IGNORECASE)
_LOOPBACK = re.compile(r"midi.?through|\biac\b|loopmidi|loopbe|virmidi|network session", re.IGNORECASE)
_SYNTH = re.compile(r"fluid|timidity|qsynth|wavetable|virtualmidisynth|simplesynth|pianoteq", re.IGNORECASE)
_SOFTWARE = {"alsa": r" (12[89]|1[3-9]\d):\d+$", "jack": r"^(?!system|a2j:|alsa_midi:|Midi-Bridge:)"}
_NUMBERS = re.compile(r" \d+:\d+$")  # that ALSA appends


def find(wanted: str, names: Sequence[str], direction: str) -> int:
    """The port with that name, or with that number in `sideman ports`, or the only one that contains the words."""
    text = wanted.strip().casefold()
    part = re.compile(r"(?<!\d)" * text[:1].isdigit() + re.escape(text) + r"(?!\d)" * text[-1:].isdigit())
    for matches in (
        [index for index, name in enumerate(names) if text in (name.casefold(), _NUMBERS.sub("", name).casefold())],
        [index for index in range(len(names)) if text == str(index + 1)],
        [index for index, name in enumerate(names) if text and part.search(name.casefold())],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise SidemanError(f"{wanted!r} fits several {direction}s; give one's number:\n{listing(names, matches)}")
    others = f"there are:\n{listing(names, range(len(names)))}" if names else "there are none at all"
    raise SidemanError(f"there is no MIDI {direction} called {wanted!r}; {others}")


def listing(names: Sequence[str], indexes: Sequence[int]) -> str:
    return "\n".join(f"{index + 1:3}  {names[index]}" for index in indexes)


def keyboards(names: Sequence[str], api: str) -> list[int]:
    """Every hardware input; or, with none, a program's if there is only one. Never a port that may loop back."""
    others = [index for index, name in enumerate(names) if not _OWN.search(name) and not _LOOPBACK.search(name)]
    hardware = [index for index in others if not re.search(_SOFTWARE.get(api, "$^"), names[index])]
    return hardware or (others if len(others) == 1 else [])


def synth(names: Sequence[str]) -> int | None:
    return next((index for index, name in enumerate(names) if _SYNTH.search(name)), None)


def way_back(keyboard: str, names: Sequence[str], api: str) -> int | None:
    """The output that leads to the instrument behind an input."""

    def device(name: str) -> str:
        return re.sub(r"capture|playback" + r"| \d+$" * (api == "winmm"), "", name)

    return next((index for index, name in enumerate(names) if device(name) == device(keyboard)), None)
