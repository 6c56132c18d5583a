"""Keeps track of what a stream of MIDI has left sounding, and puts a player's stream on one channel."""

from collections.abc import Sequence

from sideman.engine.events import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    BEND,
    CONTROL,
    DRUMS,
    NOTE_OFF,
    NOTE_ON,
    RESET_CONTROLLERS,
    SUSTAIN,
)
from sideman.engine.pitch_bend import PARAMETER_CONTROLS, USUAL_RANGE, Bends, bend_message, range_messages
from sideman.engine.pulse.midi_clock import ACTIVE_SENSING, CONTINUE, SONG_POSITION, START, STOP, TICK

PEDALS = SUSTAIN, 66, 69  # and sostenuto, and the second hold
Message = tuple[int, ...]
_LENGTHS = {status: 2 if 0xC0 <= status < 0xE0 else 3 for status in range(0x80, 0xF0)}
_LENGTHS |= {SONG_POSITION: 3} | dict.fromkeys((TICK, START, CONTINUE, STOP, ACTIVE_SENSING), 1)


def is_whole(data: Sequence[int]) -> bool:
    """Whether it is one well-formed message, of a kind that matters here."""
    return bool(data) and len(data) == _LENGTHS.get(data[0]) and max(data[1:], default=0) < 0x80


class Sounding:
    def __init__(self) -> None:
        self._releases: dict[Message, None] = {}  # an ordered set

    def note(self, data: Sequence[int]) -> None:
        kind, channel = data[0] & 0xF0, data[0] & 0x0F
        if kind in (NOTE_ON, NOTE_OFF):
            release, needed = (NOTE_OFF | channel, data[1], 0), kind == NOTE_ON and data[2] > 0
        elif kind == CONTROL and data[1] in PEDALS:
            release, needed = (data[0], data[1], 0), data[2] > 0
        elif kind == BEND:
            release, needed = (data[0], 0, 64), (data[1], data[2]) != (0, 64)
        else:
            return
        if needed:
            self._releases[release] = None
        else:
            self._releases.pop(release, None)

    def is_down(self, channel: int, pitch: int) -> bool:
        return (NOTE_OFF | channel, pitch, 0) in self._releases

    def releases(self) -> list[Message]:
        """The messages that would bring silence: note-offs, pedals up and bends centred."""
        return list(self._releases)


class OneChannel:
    """Every note that it starts it ends exactly once. Its bend is that of the latest note, in a range that it sets."""

    def __init__(self, channel: int) -> None:
        self._channel, self._sounding = channel, Sounding()
        self._bends, self._lead = Bends(), 0
        self._bend, self._range = 0.0, USUAL_RANGE

    def convert(self, data: Message) -> list[Message]:
        kind, source = data[0] & 0xF0, data[0] & 0x0F
        self._bends.hear(data)
        if kind == 0xF0 or (source == DRUMS and not self._bends.is_member(DRUMS)):
            return []
        own = (kind | self._channel, *data[1:])
        messages: list[Message] = []
        if kind in (NOTE_ON, NOTE_OFF):
            if self._sounding.is_down(self._channel, data[1]):
                messages.append((NOTE_OFF | self._channel, data[1], data[2] * (kind == NOTE_OFF)))
            if kind == NOTE_ON and data[2]:
                self._lead = source
                messages += *self._rebend(), own
        elif kind == BEND or (kind == CONTROL and data[1] in PARAMETER_CONTROLS):
            messages = self._rebend()
        elif kind == CONTROL and data[1] >= ALL_SOUND_OFF:
            ends_notes = data[1] == ALL_SOUND_OFF or data[1] >= ALL_NOTES_OFF
            return self.release() if ends_notes else self.release(notes=False) if data[1] == RESET_CONTROLLERS else []
        else:
            messages = [own]
        for message in messages:
            self._sounding.note(message)
        return messages

    def release(self, notes: bool = True) -> list[Message]:
        messages = [message for message in self._sounding.releases() if notes or message[0] & 0xF0 != NOTE_OFF]
        for message in messages:
            self._sounding.note(message)
        self._bend = 0.0
        return messages

    def _rebend(self) -> list[Message]:
        bend, reach = self._bends.of(self._lead), max(self._bends.range_of(self._lead), 1.0)
        if bend == self._bend:
            return []
        messages = range_messages(self._channel, reach) if reach != self._range else []
        self._bend, self._range = bend, reach
        return [*messages, bend_message(self._channel, bend, reach)]
