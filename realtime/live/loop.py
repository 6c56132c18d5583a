"""Drives the engine from the real clock."""

import contextlib
import gc
import os
import threading
import traceback
from collections.abc import Callable

from sideman.engine.events import Cue, Midi, Order, Sync
from sideman.engine.time.units import MILLISECOND, MINUTE, SECOND
from sideman.realtime.live.controls import Controls
from sideman.realtime.live.dispatcher import Dispatcher
from sideman.realtime.live.microphone import Microphone
from sideman.realtime.live.rescue import Plan
from sideman.realtime.rig import Rig
from sideman.realtime.system import signals
from sideman.realtime.system.real_time import microseconds

QUIET = 3 * SECOND  # of silence, after which a driver that polls does so less often
NAP = 100 * MILLISECOND  # the longest sleep
GLANCE = 2 * MILLISECOND  # the longest sleep under a clock outside
FORETHOUGHT = 900  # microseconds by which scheduled notes are worked out before their time
LOOK, ROOM = 250 * MILLISECOND, 5 * MILLISECOND  # between looks for new ports, and from one to the next note
ASLEEP = 700 * MILLISECOND  # a gap between two turns that means that the machine slept
BREAK, LONGEST_CLICK = 10 * MINUTE, 12 * 60 * MINUTE  # the silence that ends a take; and its length, under a click
LEAVING = 15  # seconds, at most
PRIORITY = 5  # real-time, and below the audio server's

Outside = Callable[[int], Sync | None]  # asked, with the time, for news of a clock that is not on a MIDI port


class LiveLoop:
    def __init__(self, dispatcher: Dispatcher, controls: Controls, rescue: Plan) -> None:
        """From here on a signal to stop ends `run` in good order."""
        self._dispatcher, self._controls, self._rescue = dispatcher, controls, rescue
        self._microphone = Microphone(dispatcher)
        self._running, self._pausing = True, False
        self._turned = self._looked = 0
        signals.handle(self.stop, self._want_pause)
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
        dispatcher, failed = self._dispatcher, -SECOND
        dispatcher.messenger.exchange()
        dispatcher.new_take(start)
        while self._running:
            try:
                self._turn(outside)
                self._rescue.follow_notes()
                if self._pausing:
                    self._pause()
            except Exception:
                dispatcher.release_all()
                if microseconds() - failed < SECOND:
                    raise
                fault = traceback.format_exc()
                dispatcher.messenger.say(f"A fault in Sideman stopped the band. It starts afresh.\n{fault}")
                self._start_afresh()
                failed = microseconds()
        dispatcher.finish()

    def _turn(self, outside: Outside | None) -> None:
        dispatcher = self._dispatcher
        message, now = dispatcher.ports.receive(), dispatcher.now
        if now - self._turned > ASLEEP:
            self._wake(now - self._turned)
            return
        self._turned, band = now, dispatcher.rig.accompanist
        if outside and (sync := outside(now)):
            dispatcher.hear(sync)
        if message:
            played = max(message.time - dispatcher.start, dispatcher.engine_time)
            self._controls.receive(Midi(min(played, now), message.data))
        elif band.due - FORETHOUGHT <= now:
            dispatcher.advance()
        elif not (self._microphone.handle() or self._controls.handle_page()):
            self._idle(now, min(band.due - FORETHOUGHT, now + (GLANCE if outside else NAP)))
        if now - self._looked > LOOK and (band.due - dispatcher.now > ROOM or now - self._looked > 2 * LOOK):
            self._look_around(now)

    def _idle(self, now: int, until: int) -> None:
        dispatcher, band = self._dispatcher, self._dispatcher.rig.accompanist
        idle = now - max(dispatcher.last_action, dispatcher.last_note) > QUIET and not band.leader.chord
        dispatcher.ports.wait(dispatcher.start + until, dispatcher.messenger.files, idle)

    def _look_around(self, now: int) -> None:
        dispatcher, self._looked = self._dispatcher, now
        self._controls.handle_page()
        self._microphone.watch()
        self._controls.refresh()
        self._controls.catch_up()
        self._rescue.update()
        if now - dispatcher.last_note > BREAK and (now - dispatcher.last_action > BREAK or now > LONGEST_CLICK):
            dispatcher.finish()
            self._start_afresh()

    def _wake(self, lost: int) -> None:
        """The engine is not told of the time that was lost, so it owes no notes. What came in meanwhile is stale."""
        dispatcher = self._dispatcher
        dispatcher.start += lost
        while dispatcher.ports.receive() or dispatcher.messenger.exchange():
            pass
        if dispatcher.rig.accompanist.leader.chord:
            dispatcher.messenger.say(f"The computer slept or stalled for {lost / SECOND:.1f} s, so the band stopped")
        self._stop_band()

    def _want_pause(self, wanted: bool) -> None:
        self._pausing = wanted

    def _pause(self) -> None:
        """Silences the band, on the page too, before the process is stopped."""
        self._stop_band()
        self._rescue.update()
        self._dispatcher.messenger.exchange()
        self._dispatcher.ports.silence()
        if self._pausing:  # A quick `fg` may have come meanwhile.
            self._pausing = False
            signals.pause()

    def _stop_band(self) -> None:
        self._dispatcher.hear(Order(max(self._turned, self._dispatcher.engine_time), Cue.PANIC))
        self._dispatcher.release_all()

    def _start_afresh(self) -> None:
        self._dispatcher.rig = Rig(self._dispatcher.rig.settings)
        self._turned = self._looked = 0
        self._dispatcher.new_take(microseconds())
