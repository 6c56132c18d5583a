"""Follows the player's beat, by feeding a network's evidence to the filter in `guesses`."""

import math

import numpy as np

from sideman.engine.base.errors import SidemanError
from sideman.engine.base.kernels import Array, kernel
from sideman.engine.base.network import Recurrent
from sideman.engine.listener.player import Onset
from sideman.engine.pulse.taps import Count
from sideman.engine.theory.metre import Metre
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MINUTE, NEVER, SECOND
from sideman.engine.tracker import consensus, features, filtering
from sideman.engine.tracker.consensus import Loyalty
from sideman.engine.tracker.guesses import COMING, JUST_SLIPPED, LOOSE, METRES, SILENCES, TIGHT
from sideman.engine.tracker.model import Hints, TrackerModel, nearest_metre, population_of
from sideman.engine.tracker.patience import Patience

SLOWEST_HEARD, USUAL, FASTEST_HEARD = 32, 105, 350
SURE, SURE_FOR = 0.75, 5  # the confidence at which a band may come in, once it has lasted so many notes
BAR_SURE, BAR_SURE_AFTER = 0.6, 40  # the same for insisting on the bar line; and when it does so regardless
SETTLED = 24  # notes on one pulse, after which the band never goes to half or double time
LOYALTIES = Loyalty(1.5, 2.0, 0), Loyalty(6.0, 4.0, 0), Loyalty(100.0, 30.0, 0)  # at first, once sure, and long settled
# A pulse that has long been certain, and played steadily, is not turned round by a few syncopated notes.
CERTAIN, PLAIN, SYNCOPATED = 0.98, 1e5, 8
COUNTED_BAR, UNYIELDING = (200.0, 4), 16  # those of a bar line that was counted in; and its strokes if it never waits
# A rest after which nothing of the last tune is kept; and the same if it was counted in, or the band never waits.
FORGETTING = 8 * SECOND, 20 * SECOND
TOGETHERNESS = 0.07  # seconds within which two beats are heard as one
EARLIEST, LATEST = 0.15, 0.3  # beats before and after a beat, between which a note is on it
WAITING, WAITING_FROM = 6.0, 0.04  # against the best wait at full elasticity; and the seconds that are not waited


class Tracker:
    def __init__(self, model: TrackerModel, hints: Hints) -> None:
        if hints.tempo and not SLOWEST_HEARD <= hints.tempo <= FASTEST_HEARD:
            followed = f"{SLOWEST_HEARD} to {FASTEST_HEARD} bpm"
            raise SidemanError(f"Sideman follows {followed}; for {hints.tempo:g} add --clock fixed")
        self._network, self._hints = Recurrent(model.onward), hints
        self._features, self._evidence = self._network.inputs[0], self._network.outputs[0]
        self._describer, self._population = features.Describer(), population_of(model, hints)
        self._state = self._population.state[0]
        self._readings = np.zeros(1, consensus.READING)
        self._reading = self._readings[0]
        self._count: Count | None = None
        self._patience = Patience()
        self._put_off: Onset | None = None
        self._is_heard = False  # whether the beat comes from a note, and not from a tap
        self._last = -NEVER  # the time that the guesses count from
        self._steady_notes, self._plainness, self._bar_sure = 0, 0, False
        self._octaves = 0  # by which the filter's beat is slower than the band's
        self._timeline = Timeline(0, SECOND)

    def hear(self, onset: Onset) -> Timeline | None:
        """A tune's first note says nothing of the beat, so weighing it is put off and its chord need not wait."""
        self.ponder()
        if onset.time - self._last <= FORGETTING[bool(self._count) or not self._hints.waits]:
            return self._weigh(onset)
        self._put_off, self._is_heard = onset, False
        return Timeline(onset.time, MINUTE / (self._hints.tempo or USUAL), self._hints.metre or Metre(), sure=False)

    def ponder(self) -> None:
        if first := self._put_off:
            self._put_off = None
            self._forget(first.time)
            self._weigh(first)
            self._is_heard = False  # The band keeps the beat that it was given.

    def _weigh(self, onset: Onset) -> Timeline | None:
        now, reading = max(onset.time, self._last), self._reading  # A tap may come before a sung note is heard.
        if not self._describer.hear(onset, self._features, self._state["echoes"]):
            return None
        self._features[features.COUNTED] = bool(self._count)
        self._network.step()
        self._is_heard = True
        interval, self._last = (now - self._last) / SECOND, now
        self._patience.hear(interval, self._evidence, bool(self._count))
        filtering.hear(self._population, interval, self._evidence)
        population = self._population
        before = float(self._reading["period"])
        consensus.agree(population.guesses, self._state["guesses"], self._readings, interval, self._loyalty())
        octaves = math.log2(float(self._reading["period"]) / before)
        doubles = reading["changed"] and abs(abs(octaves) - 1) < 0.15
        if doubles and self._steady_notes >= SETTLED and abs(self._octaves + round(octaves)) <= 1:
            self._octaves += round(octaves)  # Half or double time may fit better, but the band keeps its tempo.
        elif reading["changed"] or (reading["confidence"] < SURE and self._steady_notes < SURE_FOR):
            self._steady_notes = self._octaves = 0
        else:
            self._steady_notes += 1
        is_plain = reading["confidence"] > CERTAIN and population.guesses[0]["manner"] in (TIGHT, LOOSE)
        self._plainness = min(max(self._plainness + (1 if is_plain else -1), 0), SETTLED + SYNCOPATED)
        written = interval * (population.guesses[0]["slipped"] < JUST_SLIPPED and population.guesses[0]["parent"] >= 0)
        beat = float(reading["period"]) / 2.0**self._octaves
        self._patience.update(onset, written, self._evidence, beat, METRES[reading["metre"]].beats)
        return self._publish(now)

    def tap(self, count: Count) -> Timeline:
        self.ponder()
        if count.time - self._last > FORGETTING[0] or count.opens:
            self._forget(count.time, keep_notes=count.time - self._last < FORGETTING[0] // 2)
        self._count, self._last = count, max(self._last, count.time)
        metres = 1 << nearest_metre(count.metre)
        if count.metre == Metre(2) and not self._hints.metre:
            metres |= 1 << METRES.index(Metre(6, 8))
        before, period = (self._last - count.time) / SECOND, count.period / SECOND
        filtering.count_in(self._population, metres, count.place, -before, period, count.doubt)
        self._reading["beat"], self._reading["period"] = count.place + before / period, period
        self._reading["metre"], self._is_heard = nearest_metre(count.metre), False
        self._steady_notes, self._octaves, self._timeline = SURE_FOR, 0, count.timeline
        return self._timeline

    def hesitation(self, time: int) -> int:
        """Returns how long to wait for a likely note on a beat whose time is in doubt, as when a player holds back.

        The best wait is the one most likely to land within TOGETHERNESS of a normally distributed beat.
        """
        if not self._is_heard:
            return 0
        silence, period = (time - self._last) / SECOND, float(self._reading["period"])
        if (beats := silence / period) < EARLIEST:
            return 0
        variance = sum(term * beats**power for power, term in enumerate(self._reading["variance"].tolist()))
        best = variance * _strokes_expected(self._evidence, silence - EARLIEST * period, silence + LATEST * period)
        best /= 2 * TOGETHERNESS
        return int(max(best * WAITING * self._hints.elasticity - WAITING_FROM, 0) * SECOND)

    def allow_waiting(self, waits: bool) -> None:
        self._hints, self._state["waits"] = self._hints._replace(waits=waits), waits

    def pause(self, afresh: bool) -> None:
        self.ponder()
        self._last = -NEVER if afresh else self._last
        self._steady_notes = SURE_FOR - 2 if self._count else 0
        self._octaves = 0

    def _loyalty(self) -> Loyalty:
        """A player whom the band never waits for keeps to its bars. If they were counted in, they never move."""
        loyalty = LOYALTIES[(self._steady_notes >= SURE_FOR) + (self._steady_notes >= SETTLED)]
        if self._plainness >= SETTLED:
            loyalty = loyalty._replace(pulse=PLAIN)
        if self._count:
            loyalty = Loyalty(loyalty.pulse, *COUNTED_BAR)
        if not self._hints.waits and self._steady_notes >= (0 if self._count else SETTLED):
            return loyalty._replace(strokes=NEVER if self._count else UNYIELDING)
        return loyalty

    def _forget(self, now: int, keep_notes: bool = False) -> None:
        if not keep_notes:
            self._network.restart()
            self._describer = features.Describer()
            self._last = now
        self._state["guesses"] = self._state["strokes"] = self._state["counted_metres"] = 0
        self._steady_notes = self._octaves = 0
        self._patience, self._plainness = Patience(), 0
        self._reading["beat"], self._reading["period"] = 0, 100
        self._count, self._timeline = None, Timeline(now, SECOND)

    def _publish(self, now: int) -> Timeline:
        beat, period = float(self._reading["beat"]), float(self._reading["period"]) * SECOND
        heard = METRES[self._reading["metre"]]
        metre = self._count.metre if self._count and self._reading["counted"] else self._hints.metre or heard
        if metre == Metre(2) and not self._hints.metre:
            metre = heard
        if self._octaves:
            scale, metre = 2.0**self._octaves, self._timeline.metre
            beat, period, unit = beat * scale, period / scale, min(scale, 1)
            beat += unit * round((self._timeline.beat_at(now) - beat) / unit)
        elif metre.beats != heard.beats:  # a bar that the filter does not know is kept by counting on
            unit = 1 if metre.beats % heard.beats else heard.beats
            beat += unit * round((self._timeline.beat_at(now) - beat) / unit)
        sure = self._steady_notes >= SURE_FOR and not (self._count and self._count.may_go_on(now))
        origin = now - beat % metre.beats * period
        told = bool(self._count) or self._steady_notes >= BAR_SURE_AFTER
        kept = self._bar_sure and not self._reading["bar_changed"]
        self._bar_sure = sure and (told or kept or bool(self._reading["bar_confidence"] > BAR_SURE))
        until = math.ceil((now + self._patience.seconds * SECOND - origin) / period) if self._hints.waits else math.inf
        self._timeline = Timeline(origin, period, metre, sure, until, self._bar_sure)
        return self._timeline


@kernel
def _strokes_expected(evidence: Array, start: float, end: float) -> float:
    """Returns minus the log of the chance that a silence which has lasted so many seconds lasts until the end."""
    total, width = 0.0, math.log(SILENCES[1] / SILENCES[0])
    first, last = math.log(max(start, 0.01) / SILENCES[0]) / width, math.log(end / SILENCES[0]) / width
    for index in range(max(int(first), 0), min(int(last) + 1, len(SILENCES))):
        total += math.log1p(math.exp(evidence[COMING + index])) * max(min(index + 1, last) - max(index, first), 0)
    return total
