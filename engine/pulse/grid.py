"""Turns a timeline that may change at any moment into grid lines that come once each, in order.

The stretch from one line to the next is a step. A step opens a little before its line, so that a note played early
counts towards it:

    opens        line               opens        line
      |--early--->|-------------------|--early--->|
"""

import math
from collections.abc import Callable

from sideman.engine.time.steps import Line, Resolution
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MILLISECOND, NEVER

EARLY = 1 / 8  # of a beat: half way back to the last sixteenth
LEAST_EARLY, MOST_EARLY = 50 * MILLISECOND, 100 * MILLISECOND
LATE = 0.25  # of a step: a line that a new timeline puts further in the past than this is skipped
LONGEST_WAIT = 0.45  # of a step
SOONEST = 0.3  # of a step, from a line that the band kept alone to the one on which the player comes back in
CLOSEST = 0.6  # of a step: nor is one kept any sooner after the last, which would sound like a stutter


class Grid:
    def __init__(self, resolution: Resolution, hesitation: Callable[[int], int], offset: int = 0) -> None:
        """`hesitation` gives the wait for a line at some time. Lines are crossed `offset` ahead of their time."""
        self.resolution, self._hesitation, self.offset = resolution, hesitation, offset
        self._crossed, self._crossed_span, self._crossed_beat = -NEVER, 0.0, 0.0
        self.next: Line | None = None  # the line to come
        self.step: Line | None = None  # the line of the open step, which is `next` until it is crossed
        self.due = NEVER  # when to `open` or, once open, to `cross`

    @property
    def is_open(self) -> bool:
        """Returns whether the line to come already has its step."""
        return self.step is self.next

    @property
    def awaits_player(self) -> bool:
        """Returns whether the line to come is not crossed until a new timeline allows it."""
        return bool(self.next and self.next.beat >= self.next.timeline.until)

    @property
    def timeline(self) -> Timeline:
        """Returns the timeline that it follows. Ask only while there is a line to come."""
        assert self.next
        return self.next.timeline

    def follow(self, timeline: Timeline, now: int, lag: int = 0) -> None:
        """The note that gave the timeline may have been heard with a `lag`."""
        was_open = self.next is not None and self.is_open
        self._aim(timeline, now, lag)
        if was_open:
            self.open(now)

    def open(self, now: int) -> Line:
        assert self.next
        self.step = self.next
        self.due = NEVER if self.awaits_player else max(self.next.time + self.next.wait - self.offset, now)
        return self.step

    def cross(self, now: int) -> Line:
        assert self.step
        self._crossed, self._crossed_span = now + self.offset - self.step.wait, self.step.span
        self._crossed_beat = self.step.beat % self.step.timeline.metre.beats
        self._aim(self.step.timeline, now)
        return self.step

    def wait(self) -> None:
        """Keeps no more lines until it has a new timeline."""
        self.due = NEVER

    def stop(self) -> None:
        self.next = self.step = None
        self._crossed, self.due = -NEVER, NEVER

    def _aim(self, timeline: Timeline, now: int, lag: int = 0) -> None:
        per_beat = self.resolution.steps_per_beat(timeline.metre)
        span = timeline.period / per_beat
        past = max(span * LATE, lag and lag + LEAST_EARLY)
        earliest = max(self._crossed + min(span, self._crossed_span) * CLOSEST, now - past)
        beat = math.ceil(timeline.beat_at(earliest) * per_beat) / per_beat
        if self._is_resumed(timeline, beat - 1 / per_beat, now - lag):
            beat -= 1 / per_beat
        time = timeline.time_of(beat)
        early = int(min(max(timeline.period * EARLY, LEAST_EARLY), MOST_EARLY, span * 0.45))
        self.next = Line(time, beat, span, early, min(self._hesitation(time), int(span * LONGEST_WAIT)), timeline)
        self.due = max(time - max(early, self.offset), now)

    def _is_resumed(self, timeline: Timeline, beat: float, now: int) -> bool:
        """Returns whether the player is now on a line that is not the one just crossed, as after a stop."""
        is_other = timeline.sure and beat % timeline.metre.beats != self._crossed_beat
        is_now = abs(timeline.time_of(beat) - now) < LEAST_EARLY
        return is_other and is_now and now - self._crossed > SOONEST * self._crossed_span
