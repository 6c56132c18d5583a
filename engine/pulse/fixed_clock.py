"""The clock that keeps a set tempo."""

from sideman.engine.listener.player import Onset
from sideman.engine.pulse.taps import Count
from sideman.engine.theory.metre import Metre
from sideman.engine.time.steps import Line
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MINUTE


class FixedClock:
    """Taps may set another tempo. A tune's first note is a downbeat, unless the clock is already running."""

    def __init__(self, tempo: float, metre: Metre) -> None:
        self.timeline = Timeline(0, MINUTE / tempo, metre)
        self.running = False

    def hear(self, onset: Onset) -> Timeline | None:
        if self.running:
            return None
        self.running, self.timeline = True, self.timeline._replace(origin=onset.time)
        return self.timeline

    def foresee(self, line: Line) -> Timeline | None:
        """Returns another timeline, if one is to start at a line."""
        return None

    def ponder(self) -> None:
        pass

    def tap(self, count: Count) -> Timeline:
        self.running, self.timeline = True, count.timeline._replace(sure=True)
        return self.timeline

    def hesitation(self, time: int) -> int:
        return 0

    def allow_waiting(self, waits: bool) -> None:
        pass

    def pause(self, afresh: bool) -> None:
        self.running = False
