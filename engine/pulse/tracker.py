"""The clock that follows the player."""

from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array
from sideman.engine.errors import SidemanError
from sideman.engine.pulse import guesses
from sideman.engine.pulse.guesses import METRES, Population
from sideman.engine.pulse.timeline import SECOND, Timeline
from sideman.engine.theory.metre import Metre

METRE_PRIOR = 0.3, 0.4, 1.0, 0.4
SURE, SURE_AFTER = 0.8, 8  # the confidence, and the number of notes, at which a band may come in


class Rhythms(NamedTuple):
    """What the tracker has learned."""

    gaps: Array  # as in Population


class Tracker:
    def __init__(self, rhythms: Rhythms, tempo: float | None = None, metre: Metre | None = None) -> None:
        """A tempo is a hint. A metre rules out the others."""
        prior = np.array(METRE_PRIOR, np.float32)
        if metre:
            prior[:] = [known.compound == metre.compound and known.beats == metre.beats for known in METRES]
            if not prior.any():
                raise SidemanError(f"Sideman cannot follow {metre} by ear; give it a --tempo and --clock fixed")
        self._population = Population.of(rhythms.gaps, prior)
        self._metre = metre
        self._usual = 60 / tempo if tempo else guesses.USUAL_PERIOD
        self._last = self._notes = 0

    def hear(self, time: int, pitch: int, velocity: int) -> Timeline:
        if self._notes:
            guesses.hear(self._population, (time - self._last) / SECOND, self._usual)
        else:
            guesses.begin(self._population, self._usual)
        self._last = time
        self._notes += 1
        beat, period, metre, confidence, _ = self._population.reading.item(0)
        sure = confidence > SURE and self._notes >= SURE_AFTER
        return Timeline(time - beat * period * SECOND, period * SECOND, self._metre or METRES[metre], sure)

    def pause(self) -> None:
        self._notes = 0
