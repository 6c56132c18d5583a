"""Drives the engine from the real clock."""

import contextlib
import gc
import os
import signal
import threading
import traceback
from collections.abc import Callable

from sideman.engine.events import Cue, Midi, Order, Sync
from sideman.engine.pulse.timeline import MILLISECOND, MINUTE, SECOND
from sideman.realtime.clock import microseconds
from sideman.realtime.companion import STOP_SIGNALS
from sideman.realtime.live.controls import Controls
from sideman.realtime.live.desk import Desk
from sideman.realtime.rig import Rig

DOZE = 3 * SECOND  # of silence, after which a driver that polls does so less often
LIMBER, NAP = 4 * MILLISECOND, 100 * MILLISECOND  # the longest sleep while a note is awaited, and at any time
GLANCE = 2 * MILLISECOND  # and under a clock outside
FORETHOUGHT = 900  # microseconds by which scheduled notes are worked out before their time
LOOK, ROOM = 250 * MILLISECOND, 5 * MILLISECOND  # between looks for new ports, and from one to the next note
ASLEEP = 700 * MILLISECOND  # a gap between two turns that means that the machine slept
BREAK, LONGEST_CLICK = 10 * MINUTE, 12 * 60 * MINUTE  # the silence that ends a take; and its length, under a click
LEAVING = 15  # seconds, at most
PRIORITY = 5  # real-time, and below the audio server's

Outside = Callable[[int], Sync | None]  # asked, with the time, for news of a clock that is not on a MIDI port


class LiveLoop:
    def __init__(self, desk: Desk, controls: Controls) -> None:
        """From here on a signal to stop ends `run` in good order."""
        self._desk, self._controls, self._running = desk, controls, True
        self._turned = self._looked = self._limbered = 0
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        with contextlib.suppress(AttributeError, OSError):  # where the system allows it
            os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(PRIORITY))
        gc.freeze()
        gc.enable()

    def stop(self) -> None:
        self._running = False
        last_resort = threading.Timer(LEAVING, os._exit, [1])  # a JACK server that hangs never lets its clients go
        last_resort.daemon = True
        last_resort.start()

    def run(self, start: int, outside: Outside | None = None) -> None:
        """Plays until stopped, on a clock that reads zero at `start`. It outlives a fault, unless that recurs."""
        desk, failed = self._desk, -SECOND
        desk.crew.exchange()
        desk.new_take(start)
        while self._running:
            try:
                self._turn(outside)
            except Exception:
                desk.hush()
                if microseconds() - failed < SECOND:
                    raise
                desk.crew.say(f"A fault in Sideman stopped the band. It starts afresh.\n{traceback.format_exc()}")
                self._start_afresh()
                failed = microseconds()
        desk.finish()

    def _turn(self, outside: Outside | None) -> None:
        desk = self._desk
        message, now = desk.ports.receive(), desk.now
        if now - self._turned > ASLEEP:
            self._wake(now - self._turned)
            return
        self._turned, band = now, desk.rig.accompanist
        if outside and (sync := outside(now)):
            desk.hear(sync)
        if message:
            self._controls.receive(Midi(min(max(message.time - desk.start, desk.told), now), message.data))
        elif band.due - FORETHOUGHT <= now:
            desk.advance()
        elif not self._controls.attend():
            self._idle(now, min(band.due - FORETHOUGHT, now + (GLANCE if outside else NAP)))
        if now - self._looked > LOOK and (band.due - desk.now > ROOM or now - self._looked > 2 * LOOK):
            self._look_around(now)

    def _idle(self, now: int, until: int) -> None:
        desk, band = self._desk, self._desk.rig.accompanist
        dozing = now - max(desk.last_action, desk.last_note) > DOZE and not band.is_sounding
        if band.awaits_note:
            between = NAP if dozing else LIMBER
            if now - self._limbered >= between and until - now > FORETHOUGHT:
                self._limbered = now
                band.limber()
            until = min(until, now + between)
        desk.ports.wait(desk.start + until, desk.crew.files, dozing)

    def _look_around(self, now: int) -> None:
        desk, self._looked = self._desk, now
        self._controls.attend()
        self._controls.refresh()
        if now - desk.last_note > BREAK and (now - desk.last_action > BREAK or now > LONGEST_CLICK):
            desk.finish()
            self._start_afresh()

    def _wake(self, lost: int) -> None:
        """The engine is not told of the time that was lost, so it owes no notes. What came in meanwhile is stale."""
        desk = self._desk
        desk.start += lost
        while desk.ports.receive() or desk.crew.exchange():
            pass
        if desk.rig.accompanist.is_sounding:
            desk.crew.say(f"The computer slept or stalled for {lost / SECOND:.1f} s, so the band has stopped")
        desk.hear(Order(max(self._turned, desk.told), Cue.PANIC))
        desk.hush()

    def _start_afresh(self) -> None:
        self._desk.rig = Rig(self._desk.rig.settings)
        self._turned = self._looked = self._limbered = 0
        self._desk.new_take(microseconds())
