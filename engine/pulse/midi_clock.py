"""Follows and sends MIDI clock: 24 ticks to a quarter note, with Start, Stop, Continue and Song Position."""

from sideman.engine.events import CONTINUE, SONG_POSITION, START, STOP, TICK, Action, Midi
from sideman.engine.theory.metre import Metre
from sideman.engine.time.timeline import FASTEST, Timeline
from sideman.engine.time.units import MINUTE, NEVER, SECOND

TICKS_PER_QUARTER, TICKS_PER_POSITION = 24, 6
DROPOUT = SECOND // 2  # a clock that is silent for this long is gone
MEMORY = 600  # ticks
SHORTEST_TICK = MINUTE / (2 * FASTEST) / TICKS_PER_QUARTER


class TickSmoother:
    """Fits a straight line to tick times, over more and more of them until they stray from it together."""

    def __init__(self) -> None:
        self.time = -float(NEVER)  # of the latest tick, smoothed
        self.interval = MINUTE / 120 / TICKS_PER_QUARTER
        self.ticks = 0  # since it was last still
        self._memory = 0.0
        self._error = self._bias = 0.0  # the last, and a running mean
        self._jitter = 1000.0

    def tick(self, time: int) -> None:
        error = time - self.time - self.interval
        if error > DROPOUT:
            self.time, self.ticks, self._memory, self._error, self._bias = time, 1, 1, 0, 0
            return
        self.ticks += 1
        limit = 4 * self._jitter + 20
        self._jitter += (0.89 * min(abs(error - self._error), 2 * limit) - self._jitter) / min(self.ticks, 48)
        self._error = error
        self._bias += (min(max(error, -limit), limit) - self._bias) / 8
        if abs(self._bias) > 0.27 * limit:  # the tempo has changed
            self._memory = max(self._memory * 0.6, min(self._memory, 6))
        elif self._memory > 12:  # one late tick is a delay in transit, not a new tempo
            error = min(max(error, -limit), limit)
        n = self._memory = min(self._memory + 1, MEMORY)
        self.time += self.interval + error * 2 * (2 * n - 1) / (n * (n + 1))
        self.interval = max(self.interval + error * 6 / (n * (n + 1)), SHORTEST_TICK)

    def skip(self) -> None:
        """Lets the next tick come at any time, and keeps the tempo."""
        self.time = -float(NEVER)


class ClockIn:
    def __init__(self, metre: Metre) -> None:
        self.metre = metre
        self._smoother = TickSmoother()
        self._position = 0  # of the next tick
        self._last_tick = -NEVER
        self.rolling: bool | None = None  # unknown until Start, Continue or Stop

    @property
    def ticks(self) -> int:
        return self._smoother.ticks

    def hear(self, message: Midi) -> Timeline | None:
        """Returns a timeline at each tick, unless the transport is stopped."""
        time, data = message
        if data[0] in (START, CONTINUE, STOP):
            self.rolling = data[0] != STOP
            self._position *= data[0] != START
            self._smoother.skip()
        elif data[0] == SONG_POSITION:
            self._position = (data[1] | data[2] << 7) * TICKS_PER_POSITION
        elif data[0] == TICK:
            if self.rolling is None and time - self._last_tick > DROPOUT:
                self._position = 0
            self._last_tick = time
            self._smoother.tick(time)
            if self.rolling is not False:
                interval, origin = self._smoother.interval, self._smoother.time
                self._position += 1
                period = interval * TICKS_PER_QUARTER * self.metre.quarters
                return Timeline(origin - (self._position - 1) * interval, period, self.metre)
        return None


class ClockOut:
    """Sends every beat's ticks, no more and no fewer, so that whatever follows them stays in step."""

    def __init__(self, actions: list[Action]) -> None:
        self._actions = actions
        self._position: int | None = None  # of the next tick, while running
        self._bar_start = self._left = self._beat_time = 0
        self.due = NEVER

    def beat(self, now: int, place: int, timeline: Timeline) -> None:
        """Begins a beat's ticks, from the first sure downbeat on. If the bar line moves, it jumps to the next bar."""
        per_beat = round(TICKS_PER_QUARTER * timeline.metre.quarters)
        bar = per_beat * timeline.metre.beats
        if self._position is None:
            if place != 1 or not timeline.sure:
                return
            self._send(now, START)
            self._position = self._bar_start = self._left = 0
        self._actions += [Midi(now, (TICK,))] * self._left
        self._position += self._left
        if place == 1:
            if (self._position - self._bar_start) % bar:
                self._position += -(self._position - self._bar_start) % bar
                position = self._position // TICKS_PER_POSITION % 2**14
                self._send(now, STOP)
                self._send(now, SONG_POSITION, position & 127, position >> 7)
                self._send(now, CONTINUE)
            self._bar_start = self._position
        self._left, self._beat_time = per_beat, now
        self.tick(now, timeline)

    def tick(self, now: int, timeline: Timeline) -> None:
        assert self._position is not None
        self._send(now, TICK)
        self._position, self._left = self._position + 1, self._left - 1
        next_beat = timeline.time_of(round(timeline.beat_at(self._beat_time)) + 1)
        self.due = now + max(next_beat - now, 0) // (self._left + 1) if self._left else NEVER

    def stop(self, now: int) -> None:
        if self._position is not None:
            self._send(now, STOP)
        self._position, self.due = None, NEVER

    def _send(self, now: int, *data: int) -> None:
        self._actions.append(Midi(now, data))
