"""Finds where a stream's samples lie on the real clock."""

from collections import deque

from sideman.engine.time.units import SECOND

MEMORY = 2 * SECOND  # for which a block's reading counts, so that the two clocks may drift and samples may be lost


class SampleClock:
    """Blocks may be held up on their way, but never come early. So the one that was least held up tells the truth."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._readings: deque[tuple[int, int]] = deque()  # when each came, and its origin; a later one's is later

    def origin(self, frames: int, time: int) -> int:
        """Takes a time by which so many frames had been made. Returns the best guess at the time of the first."""
        readings, origin = self._readings, time - frames * SECOND // self._rate
        while readings and readings[-1][1] >= origin:
            readings.pop()
        readings.append((time, origin))
        while readings[0][0] < time - MEMORY:
            readings.popleft()
        return readings[0][1]
