"""Sources of a timeline. The one that follows the player is in `tracker`."""

from typing import Protocol

from sideman.engine.pulse.timeline import MINUTE, Timeline
from sideman.engine.theory.metre import Metre


class Clock(Protocol):
    def hear(self, time: int, pitch: int, velocity: int) -> Timeline | None:
        """Takes a melody note's onset, and returns a new timeline if that moves the beat."""

    def pause(self) -> None:
        """The player has stopped; the next note may start another tune."""


class FixedClock:
    """A set tempo. A tune's first note is a downbeat."""

    def __init__(self, tempo: float, metre: Metre) -> None:
        self._period = MINUTE / tempo
        self._metre = metre
        self._running = False

    def hear(self, time: int, pitch: int, velocity: int) -> Timeline | None:
        if self._running:
            return None
        self._running = True
        return Timeline(time, self._period, self._metre)

    def pause(self) -> None:
        self._running = False
