"""Turns a timeline that may change at any moment into grid lines that come once each, in order.

The stretch from one line to the next is a step. A step opens a little before its line, so that a note played early
counts towards it:

    opens        line               opens        line
      |--early--->|-------------------|--early--->|
"""

import math
from enum import StrEnum
from typing import NamedTuple

from sideman.engine.pulse.timeline import MILLISECOND, NEVER, Timeline
from sideman.engine.theory.metre import Metre

EARLY = 1 / 8  # of a beat: half way back to the last sixteenth
LEAST_EARLY, MOST_EARLY = 50 * MILLISECOND, 100 * MILLISECOND
LATE = 0.25  # of a step: a line that a new timeline puts further in the past than this is skipped


class Resolution(StrEnum):
    """How often the chord may change."""

    BEAT = "beat"
    HALF_BEAT = "half-beat"
    ONSET = "onset"  # a grid of sixteenths, of which only the steps that begin with a note count

    def steps_per_beat(self, metre: Metre) -> int:
        if self is Resolution.BEAT:
            return 1
        return (3 if metre.compound else 2) * (2 if self is Resolution.ONSET else 1)


class Line(NamedTuple):
    time: int
    beat: float  # its position on the timeline
    span: float  # microseconds to the next line
    early: int  # how far from it a note is still on it
    timeline: Timeline


class Conductor:
    def __init__(self, resolution: Resolution) -> None:
        self._resolution = resolution
        self._crossed, self._crossed_span = -NEVER, 0.0
        self.next: Line | None = None  # the line to come
        self.step: Line | None = None  # the line of the open step, which is `next` until it is crossed
        self.due = NEVER  # when to `open` or, once open, to `cross`

    @property
    def is_open(self) -> bool:
        """Whether the line to come already has its step."""
        return self.step is self.next

    def follow(self, timeline: Timeline, now: int) -> None:
        was_open = self.next is not None and self.is_open
        self._aim(timeline, now)
        if was_open:
            self.open(now)

    def open(self, now: int) -> Line:
        assert self.next
        self.step = self.next
        self.due = max(self.next.time, now)
        return self.step

    def cross(self, now: int) -> Line:
        assert self.step
        self._crossed, self._crossed_span = now, self.step.span
        self._aim(self.step.timeline, now)
        return self.step

    def stop(self) -> None:
        self.next = self.step = None
        self._crossed, self.due = -NEVER, NEVER

    def _aim(self, timeline: Timeline, now: int) -> None:
        per_beat = self._resolution.steps_per_beat(timeline.metre)
        span = timeline.period / per_beat
        earliest = max(self._crossed + min(span, self._crossed_span) / 2, now - span * LATE)
        beat = math.ceil(timeline.beat_at(earliest) * per_beat) / per_beat
        early = int(min(max(timeline.period * EARLY, LEAST_EARLY), MOST_EARLY, span * 0.45))
        self.next = Line(timeline.time_of(beat), beat, span, early, timeline)
        self.due = max(self.next.time - early, now)
