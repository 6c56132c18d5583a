"""Tells the sound process what the loudspeakers are playing, so that it does not take that for the melody."""

import json
from collections.abc import Iterable

from sideman.engine.events import NOTE_OFF, NOTE_ON
from sideman.engine.midi.sounding import Message
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.worker import Worker


class Room:
    def __init__(self, sound: Worker | None) -> None:
        self._sound, self.is_heard = sound, False
        self._sounding: dict[tuple[int, int], Message] = {}  # note-ons, by part and pitch

    def set_heard(self, is_heard: bool) -> None:
        """Takes whether a microphone is on. One that has just come on is told of the notes that it finds sounding."""
        was_heard, self.is_heard = self.is_heard, is_heard
        if not was_heard:
            self.hear(list(self._sounding.values()))

    def hear(self, messages: Iterable[Message], moment: int | None = None) -> None:
        """Takes messages on the parts' own channels, which sound now or at a moment on the real clock."""
        if not self._sound:
            return
        notes = [data for data in messages if data[0] & 0xF0 in (NOTE_ON, NOTE_OFF)]
        for data in notes:
            self._sounding.pop(key := (data[0] & 0x0F, data[1]), None)
            if data[0] & 0xF0 == NOTE_ON and data[2]:
                self._sounding[key] = data
        if notes and self.is_heard:
            self._sound.write(json.dumps([moment or microseconds(), notes]) + "\n")

    def hush(self) -> None:
        self.hear([(NOTE_OFF | part, pitch, 0) for part, pitch in self._sounding])
