"""Decides after what silence the player has stopped, and is not just holding a long note or counting a rest."""

import math

from sideman.engine.base.kernels import Array
from sideman.engine.listener.player import Onset
from sideman.engine.time.units import SECOND
from sideman.engine.tracker.guesses import COMING, ECHO, SILENCES, SLIP, SLIP_KINDS, STOPPED

LONGEST_NOTE = 3  # bars, after which the player has stopped whatever the network thinks
LONGER = 1.5  # In a tune with no rests, a note that outlasts a bar, and any before by this factor, is a fermata.
REST = 0.9 * SECOND  # with no key down
# The log odds by which people slip less than the performers that the network learns from: early, and once counted in.
RUSHING, COUNTED = 2.0, 1.0
WAITED = 2.0  # what it adds to the log odds of a late slip that the band has waited
LATE = SLIP + int(SLIP_KINDS.searchsorted(0, "right"))  # where the evidence for late slips starts


class Patience:
    """Goes by the network, within limits that the tune so far sets."""

    def __init__(self) -> None:
        self.seconds = math.inf
        self._longest, self._has_rests = 0.0, False

    def hear(self, interval: float, evidence: Array, counted: bool) -> None:
        """Takes the seconds to a new stroke, before the filter does. A player who was waited for goes on from there."""
        evidence[SLIP:LATE] -= RUSHING
        evidence[LATE:ECHO] += WAITED if interval > self.seconds else -COUNTED * counted

    def update(self, onset: Onset, interval: float, evidence: Array, beat: float, beats: int) -> None:
        """Takes the stroke, its interval if that was as written, and the seconds in a beat and the beats in a bar."""
        self._longest = max(self._longest, interval)
        self._has_rests |= bool(interval) and not onset.down and onset.idle > REST
        stopped = evidence[STOPPED:COMING] > 0
        thought = float(SILENCES[stopped.argmax()]) if stopped.any() else math.inf
        most = LONGEST_NOTE * beats * beat if self._has_rests else max(LONGER * self._longest, beats * beat) + beat / 2
        self.seconds = min(max(thought, min(self._longest, 2 * beats * beat) + beat / 4), most)
