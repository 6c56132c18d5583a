"""Hears the notes in live sound, and stamps them by the real clock."""

from collections.abc import Iterable

from sideman.engine.base.kernels import Array
from sideman.engine.events import Heard, Midi
from sideman.engine.midi.sounding import Message
from sideman.engine.time.units import MILLISECOND, SECOND
from sideman.realtime.sound.hearing import Hearing
from sideman.realtime.sound.sample_clock import SampleClock

STALE = 400 * MILLISECOND  # Older sound is not worth answering.


class Stream:
    """Is one stretch of sound with no gap in it."""

    def __init__(self, rate: int, start: int) -> None:
        self._hearing, self._clock, self._rate = Hearing(rate), SampleClock(rate), rate
        self._start, self._expected, self._frames = start, 0, 0

    def is_stale(self, now: int) -> bool:
        """Returns whether the sound has stopped coming, or has fallen far behind."""
        return now - self._start - self._frames * SECOND // self._rate > STALE

    def expect(self, time: int, messages: Iterable[Message]) -> None:
        """Takes notes that are sent to the loudspeakers."""
        self._expected = max(time - self._start, self._expected)
        for data in messages:
            self._hearing.tracker.expect(Midi(self._expected, data))

    def hear(self, block: Array, time: int) -> list[Heard | Midi]:
        """Takes samples, shaped (frames, channels), the last of which was made at that time or before."""
        self._frames += len(block)
        self._start = self._clock.origin(self._frames, time)
        return self._on_real_clock(self._hearing.hear(block))

    def finish(self) -> list[Heard | Midi]:
        return self._on_real_clock(self._hearing.tracker.finish())

    def _on_real_clock(self, events: list[Heard | Midi]) -> list[Heard | Midi]:
        start = self._start
        return [
            Heard(e.time + start, e.data, e.began + start) if isinstance(e, Heard) else Midi(e.time + start, e.data)
            for e in events
        ]
