"""Follows the live loop's messages, so that a page that comes later can catch up."""

from collections.abc import Callable
from typing import Any

from sideman.engine.events import DRUMS, NOTE_OFF, NOTE_ON, PROGRAM, Cue
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key


class Scene:
    def __init__(self) -> None:
        self._latest: dict[object, list[Any]] = {}
        self._held: dict[tuple[int, int], list[int]] = {}  # The band's note-ons are kept by channel and pitch.
        self._key: Key | None = None
        self.on_change: Callable[[], None] = lambda: None  # It is called when anything stored may have changed.

    @property
    def held(self) -> list[list[int]]:
        """Returns the notes that the band is holding, for a page that takes over the sound."""
        return list(self._held.values())

    def catch_up(self) -> list[list[Any]]:
        return list(self._latest.values())

    def follow(self, message: list[Any]) -> list[Any]:
        """Takes note of a message, and returns it with the Roman numerals and note names that the page shows."""
        match message:
            case [_, "out", [status, pitch, velocity] as data] if status & 0xF0 in (NOTE_ON, NOTE_OFF):
                self._held.pop((channel := status & 0x0F, pitch), None)
                if status & 0xF0 == NOTE_ON and velocity and channel != DRUMS:
                    self._held[channel, pitch] = data
            case [_, "out", [status, _]] if status & 0xF0 == PROGRAM:
                self._latest[status] = message
            case [_, "hush"]:
                self._held.clear()
            case [_, "chord", label, symbol, key, *shown]:
                self._key = Key.parse(key) if key else None
                spelling = [(self._key or Key(0)).spell(pitch) for pitch in range(12)]
                message[4:] = shown[0] if shown else key, self._numeral(label) if symbol else "", spelling
                if not symbol:
                    self._latest.pop("next", None)
                    self._held.clear()
            case [_, "next", _, labels]:
                message[3] = [self._numeral(label) for label in labels]
            case [_, "changed", _]:
                self.on_change()
            case [_, "song"]:
                self._latest.pop("place", None)
            case [_, "order", Cue.KEEP_TUNE, _]:
                self._latest.pop("learned", None)
            case [_, "warn", text]:
                self._latest["warn", text] = message
            case [_, "dismiss", text]:
                self._latest.pop(("warn", text), None)
        if message[1] in ("status", "chord", "groove", "next", "song", "learned", "chart", "place", "set", "heard"):
            self._latest[message[1]] = message
        return message

    def _numeral(self, label: str) -> str:
        return Chord.from_label(label).numeral(self._key) if self._key else ""
