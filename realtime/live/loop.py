"""Drives the engine from the real clock."""

import gc
import signal
import time
from collections import deque
from collections.abc import Iterable

from sideman.engine.accompanist import Accompanist
from sideman.engine.events import MELODY, Action, Event, Midi, Sync
from sideman.engine.pulse.timeline import SECOND
from sideman.realtime.live.ports import Ports
from sideman.realtime.takes import take
from sideman.realtime.takes.scribe import STOP_SIGNALS, Scribe

POLL = 200  # microseconds between looks at the inputs
DOZE, DOZING_POLL = 5 * SECOND, 2000  # after this much silence it looks less often


def microseconds() -> int:
    """On a clock that all processes share."""
    return time.perf_counter_ns() // 1000


class LiveLoop:
    def __init__(self, accompanist: Accompanist, ports: Ports, scribe: Scribe, thru: bool = False) -> None:
        """With `thru` the player's own messages go out too. From here on a signal to stop ends `run` in good order."""
        self._accompanist, self._ports, self._scribe, self._thru = accompanist, ports, scribe, thru
        self._running = True
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        gc.freeze()

    def stop(self) -> None:
        self._running = False

    def run(self, start: int, script: Iterable[Sync] = ()) -> None:
        """Plays until stopped, on a clock that reads zero at `start`. The script stands in for a DAW's clock."""
        accompanist, receive, syncs = self._accompanist, self._ports.receive, deque(script)
        busy = 0
        while self._running:
            data = receive()
            now = max(microseconds() - start, 0)
            while syncs and syncs[0].time <= now:
                self._hear(syncs.popleft()._replace(time=now))
            if data:
                self._hear(Midi(now, data))
                busy = now
            elif accompanist.due < now:
                self._perform(accompanist.advance(now))
                busy = now
            else:
                self._scribe.flush()
                time.sleep(min(POLL if now - busy < DOZE else DOZING_POLL, accompanist.due - now) / SECOND)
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
        self._scribe.write((take.event_line(cause) if cause else "") + take.action_lines(actions))
