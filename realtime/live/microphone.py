"""Takes the notes that the sound process hears, and releases them if it stalls or dies."""

import json

from sideman.engine.events import Heard, Midi
from sideman.engine.midi.sounding import Message, Sounding
from sideman.engine.time.units import MILLISECOND, SECOND
from sideman.realtime.live.dispatcher import Dispatcher
from sideman.realtime.system.real_time import microseconds

PATIENCE = 600 * MILLISECOND  # for the sound process to say something, and for a note to get here
LATEST = SECOND  # after its beginning that a note is said to have been known
DEAD = "The process that listens has died. MIDI goes on, but Sideman must be started again to hear sound"


class Microphone:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._messenger, self._sound = dispatcher, dispatcher.messenger, dispatcher.messenger.sound
        self._sounding, self._name = Sounding(), ""  # The name is that of the source from which sound is coming.
        self._heard = 0  # when the sound process last spoke

    def handle(self) -> bool:
        """Exchanges messages with the sound process, and returns whether it sent any."""
        if not self._sound:
            return False
        self._sound.flush()
        for line in (lines := self._sound.read()):
            self._heard = microseconds()
            match json.loads(line):
                case ["note", time, data, began] if began is None or self._heard - time < PATIENCE:
                    self._sing(tuple(data), began)
                case ["level", name, peak]:
                    self._show(name, peak)
                case ["say", text]:
                    self._messenger.say(text)
        if not self._sound.alive:
            self._sound = None
            self._show("", 0)
            self._messenger.to_writer("say", DEAD)
            self._messenger.to_page("warn", DEAD)
        return bool(lines)

    def watch(self) -> None:
        if not self.handle() and self._name and microseconds() - self._heard > PATIENCE:
            self._show("", 0)

    def _show(self, name: str, peak: float) -> None:
        self._name = name
        self._dispatcher.room.set_heard(bool(name))
        self._messenger.to_page("listening", {"name": name, "level": peak})
        for data in () if name else self._sounding.releases():
            self._sing(data, None)

    def _sing(self, data: Message, began: int | None) -> None:
        now = self._dispatcher.now
        self._sounding.note(data)
        if began is None:
            self._dispatcher.sing(Midi(now, data))
        else:
            self._dispatcher.sing(Heard(now, data, min(max(began - self._dispatcher.start, now - LATEST, 0), now)))
