"""Holds the tempo against a player who leans on the band, and lets it go for one who means to change it.

A player who sits a little ahead of the band, and a band that keeps moving to that player, speed up together without
end. Neither can hear it in the other. So as the tempo leaves the one that they began in, the band lays back against
the change. A player who was only leaning then has the band where they like it, and the tempo stays. One who goes on
regardless means it: the band takes up the new tempo, and holds that one more loosely.
"""

import math

from sideman.engine.listener.player import Onset
from sideman.engine.pulse.clock import Clock
from sideman.engine.pulse.taps import Count
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MILLISECOND

# How far the log tempo may stray for free: after a count-in, without one, and how much more after each change.
COUNTED, UNCOUNTED, LOOSER = 0.015, 0.025, 0.01
MEANT = 0.07  # how much further than that it strays only if the player means it
STIFFNESS = 3.0  # the beats that the band lays back by, for each unit of log tempo beyond what is free
MOST, QUICKEST = 50 * MILLISECOND, 4 * MILLISECOND  # that it lays back by; and that this changes by in a beat
SETTLING, SMOOTHING = 12, 3.0  # beats that set the tempo, without a count-in; and over which it is averaged
LEAP = 0.2  # A log tempo that changes by this much at once is another pulse.
JOLT = 100 * MILLISECOND  # A beat that moves by this much has been lost or waited for.


class TempoHold:
    """Wraps a clock that follows the player."""

    def __init__(self, clock: Clock, elasticity: float) -> None:
        self._clock, self._most = clock, MOST * min(2 * (1 - elasticity), 1)
        self.hesitation, self.ponder, self.allow_waiting = clock.hesitation, clock.ponder, clock.allow_waiting
        self._last: Timeline | None = None
        self._time, self._free, self._settling = 0, UNCOUNTED, float(SETTLING)
        self._held = self._pace = self._behind = 0.0  # log periods, the one that is held and that of late; microseconds

    def hear(self, onset: Onset) -> Timeline | None:
        if not (timeline := self._clock.hear(onset)):
            return None
        now, last, beats = onset.time, self._last, (onset.time - self._time) / timeline.period
        self._last, self._time = timeline, now
        moved = (timeline.beat_at(now) - last.beat_at(now) + 0.5) % 1 - 0.5 if last else 1.0
        pace = math.log(timeline.period)
        if not last or abs(pace - math.log(last.period)) > LEAP:
            self._pace, self._settling = pace, SETTLING
        elif not timeline.sure or abs(moved) * timeline.period > JOLT:
            self._settling = max(self._settling, 0 if self._free == COUNTED else SETTLING)
        self._pace += (pace - self._pace) * min(beats / SMOOTHING, 1)
        if abs(self._held - self._pace) > self._free + MEANT and self._settling <= 0:
            self._settling, self._free = SETTLING, self._free + LOOSER
        if self._settling > 0:
            self._settling, self._held = self._settling - beats, self._pace
        faster = self._held - self._pace
        wanted = math.copysign(min(max(abs(faster) - self._free, 0) * STIFFNESS * timeline.period, self._most), faster)
        self._behind += min(max(wanted - self._behind, -QUICKEST * beats), QUICKEST * beats)
        return timeline._replace(origin=timeline.origin + self._behind)

    def tap(self, count: Count) -> Timeline:
        self._restart(timeline := self._clock.tap(count), COUNTED)
        self._time = count.time
        return timeline

    def pause(self, afresh: bool) -> None:
        self._clock.pause(afresh)
        self._restart(None, UNCOUNTED)

    def _restart(self, counted: Timeline | None, free: float) -> None:
        self._last, self._time, self._free = counted, 0, free
        self._held = self._pace = math.log(counted.period) if counted else 0.0
        self._settling, self._behind = 0.0 if counted else SETTLING, 0.0
