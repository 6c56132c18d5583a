"""Drives the engine from the real clock."""

import gc
import signal
import time
from collections.abc import Callable

from sideman.engine.accompanist import Accompanist
from sideman.engine.events import MELODY, Action, Event, Midi, Sync
from sideman.engine.pulse.timeline import SECOND
from sideman.realtime.live.ports import Ports
from sideman.realtime.takes import take
from sideman.realtime.takes.scribe import STOP_SIGNALS, Scribe

POLL = 200  # microseconds between looks at the inputs
DOZE, DOZING_POLL = 5 * SECOND, 2000  # after this much silence it looks less often

Outside = Callable[[int], Sync | None]  # asked, with the time, for news of a clock that is not on a MIDI port


def microseconds() -> int:
    """On a clock that all processes share."""
    return time.perf_counter_ns() // 1000


class LiveLoop:
    def __init__(self, accompanist: Accompanist, ports: Ports, scribe: Scribe, thru: bool = False) -> None:
        """With `thru` the player's own messages go out too. From here on a signal to stop ends `run` in good order."""
        self._accompanist, self._ports, self._scribe, self._thru = accompanist, ports, scribe, thru
        self._running = True
        self._busy = 0  # when the band last did anything
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        gc.freeze()

    def stop(self) -> None:
        self._running = False

    def run(self, start: int, outside: Outside | None = None) -> None:
        """Plays until stopped, on a clock that reads zero at `start`."""
        accompanist, receive = self._accompanist, self._ports.receive
        while self._running:
            data = receive()
            now = max(microseconds() - start, 0)
            if outside and (sync := outside(now)):
                self._hear(sync)
            if data:
                self._hear(Midi(now, data))
            elif accompanist.due < now:
                self._perform(accompanist.advance(now))
            else:
                self._scribe.flush()
                accompanist.limber()
                left = accompanist.due - (microseconds() - start)
                time.sleep(max(min(POLL if now - self._busy < DOZE else DOZING_POLL, left), 0) / SECOND)
        now = max(microseconds() - start, 0)
        self._perform(accompanist.stop(now))
        self._scribe.write(take.stop_line(now))

    def _hear(self, event: Event) -> None:
        if self._accompanist.due < event.time:
            self._perform(self._accompanist.advance(event.time))
        if self._thru and isinstance(event, Midi) and event.data[0] < 0xF0:
            self._ports.send([(event.data[0] & 0xF0 | MELODY, *event.data[1:])])
        self._perform(self._accompanist.hear(event), event)

    def _perform(self, actions: list[Action], cause: Event | None = None) -> None:
        self._ports.send([action.data for action in actions if type(action) is Midi])
        self._busy = actions[-1].time if actions else self._busy
        self._scribe.write((take.event_line(cause) if cause else "") + take.action_lines(actions))
