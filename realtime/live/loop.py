"""Drives the engine from the real clock."""

import contextlib
import gc
import os
import signal
import time
import traceback
from collections.abc import Callable

from sideman.engine.events import Cue, Order, Sync
from sideman.engine.pulse.timeline import MILLISECOND, MINUTE, SECOND
from sideman.realtime.companion import STOP_SIGNALS
from sideman.realtime.live.desk import Desk, microseconds
from sideman.realtime.rig import Rig

POLL, POLLS = 400, 5  # microseconds between looks at the ports, and those between looks at the page
DOZE, DOZING_POLL = 3 * SECOND, 2000  # after this much silence it looks less often
LIMBER, LOOK = 4 * MILLISECOND, 250 * MILLISECOND  # between dry runs of the answer, and between looks for new ports
FORETHOUGHT = 900  # microseconds by which scheduled notes are worked out before their time
ROOM = 5 * MILLISECOND  # that such a look needs before the next note is due
ASLEEP = 700 * MILLISECOND  # a gap between two turns that means that the machine slept
BREAK, LONGEST_TAKE = 10 * MINUTE, 12 * 60 * MINUTE  # the silence that ends a take; and its length, under a click
PRIORITY = 5  # real-time, and below the audio server's

Outside = Callable[[int], Sync | None]  # asked, with the time, for news of a clock that is not on a MIDI port


class LiveLoop:
    def __init__(self, desk: Desk) -> None:
        """From here on a signal to stop ends `run` in good order."""
        self._desk, self._running = desk, True
        self._start = self._now = self._looked = self._limbered = 0
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        with contextlib.suppress(AttributeError, OSError):  # where the system allows it
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(PRIORITY))
        gc.freeze()
        gc.enable()

    def stop(self) -> None:
        self._running = False

    def run(self, start: int, outside: Outside | None = None) -> None:
        """Plays until stopped, on a clock that reads zero at `start`. It outlives a fault, unless that recurs."""
        desk, self._start, failed = self._desk, start, -SECOND
        desk.attend(0, listening=False)
        desk.new_take()
        while self._running:
            try:
                self._turn(outside)
            except Exception:
                desk.hush(self._now)
                if microseconds() - failed < SECOND:
                    raise
                desk.say(f"A fault in Sideman stopped the band. It starts afresh.\n{traceback.format_exc()}")
                self._start_afresh()
                failed = microseconds()
        desk.finish(max(microseconds() - self._start, self._now))

    def _turn(self, outside: Outside | None) -> None:
        desk = self._desk
        data, now = desk.ports.receive(), max(microseconds() - self._start, self._now)
        if now - self._now > ASLEEP:
            self._wake(now)
            return
        self._now, band = now, desk.rig.accompanist
        if outside and (sync := outside(now)):
            desk.hear(sync)
        wanted = band.due - FORETHOUGHT
        if data:
            desk.receive(now, data)
        elif wanted < now:
            self._now = now = max(now, band.due + 1)
            desk.advance(now, self._start + now)
        elif not desk.attend(now):
            self._idle(now, min(wanted, now + POLL) if outside else wanted)
        if now - self._looked > LOOK and (band.due - now > ROOM or now - self._looked > 2 * LOOK):
            self._look_around(now)

    def _idle(self, now: int, until: int) -> None:
        """Polls the ports and nothing else, for a few turns, since that is where the processor's time goes."""
        desk, band = self._desk, self._desk.rig.accompanist
        awake = now - max(desk.last_action, desk.last_note) < DOZE or band.is_sounding
        poll = POLL if awake else DOZING_POLL
        if now - self._limbered > LIMBER * (1 if awake else 20) and until - now > POLL:
            self._limbered = now
            band.limber()
        until, has_news = self._start + min(until + 1, now + POLLS * poll), desk.ports.has_news
        while (left := until - microseconds()) > 0 and not has_news():
            time.sleep(min(poll, left) / SECOND)

    def _look_around(self, now: int) -> None:
        desk, self._looked = self._desk, now
        desk.attend(now)
        desk.refresh(now)
        if now - desk.last_note > BREAK and (now - desk.last_action > BREAK or now > LONGEST_TAKE):
            desk.finish(now)
            self._start_afresh()

    def _wake(self, now: int) -> None:
        """The engine is not told of the time that was lost, so it owes no notes. What came in meanwhile is stale."""
        self._start += now - self._now
        while self._desk.ports.receive():
            pass
        while self._desk.attend(self._now, listening=False):
            pass
        self._desk.hear(Order(self._now, Cue.PANIC))
        self._desk.hush(self._now)

    def _start_afresh(self) -> None:
        self._desk.rig = Rig(self._desk.rig.settings)
        self._start, self._now, self._looked, self._limbered = microseconds(), 0, 0, 0
        self._desk.new_take()
