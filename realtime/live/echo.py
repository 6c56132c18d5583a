"""Recognises Sideman's own output when a DAW's or a piano's MIDI thru brings it back.

Each message that is sent may be matched once, by one that is the same but perhaps for its channel. So a player in
unison loses nothing: two notes come in, and one is dropped. A match is taken for an echo when it cannot be the
player's, being on another of the band's channels or for a key that is still down; or once the band's notes have been
coming back without fail.
"""

from collections import Counter, deque
from collections.abc import Sequence

from sideman.engine.events import DRUMS, NOTE_OFF, NOTE_ON
from sideman.engine.pulse.timeline import MILLISECOND
from sideman.engine.sounding import Message

WINDOW, PROMPT = (
    300 * MILLISECOND,
    30 * MILLISECOND,
)  # for an echo to come; and for one to count while no loop is proven
PROOF = 2  # of the band's notes in a row


def _likeness(data: Message) -> Message:
    is_release = data[0] & 0xF0 == NOTE_OFF or (data[0] & 0xF0 == NOTE_ON and not data[2])
    return (NOTE_OFF, data[1]) if is_release else (data[0] & 0xF0, *data[1:])


class EchoGuard:
    def __init__(self) -> None:
        self._awaited: deque[tuple[int, Message, int, bool]] = deque(maxlen=256)  # time, likeness, channel, the band's
        self._dropped: Counter[tuple[int, int]] = Counter()  # notes by channel and pitch, whose releases are to come
        self._down: set[tuple[int, int]] = set()
        self._streak, self._player = 0, 0  # and the player's channel

    @property
    def is_looped(self) -> bool:
        return self._streak >= PROOF

    def sent(self, now: int, messages: Sequence[Message], by_band: bool) -> None:
        self._expire(now)
        self._awaited += ((now, _likeness(data), data[0] & 0x0F, by_band) for data in messages if data[0] < 0xF0)

    def is_echo(self, now: int, data: Message) -> bool:
        self._expire(now)
        likeness, key = _likeness(data), (data[0] & 0x0F, data[1])
        match = next((awaited for awaited in self._awaited if awaited[1] == likeness), None)
        echo = False
        if match:
            time, _, channel, by_band = match
            if likeness[0] == NOTE_OFF:
                echo = self._dropped[key] > 0
                self._dropped[key] -= echo
            elif likeness[0] == NOTE_ON:
                self._streak += by_band
                certain = self.is_looped or (by_band and channel == key[0] != self._player)
                echo = certain or (key in self._down and now - time < PROMPT)
                self._dropped[key] += certain  # in doubt a release goes through, since that can leave nothing stuck
            else:
                echo = self.is_looped or now - time < PROMPT
            if echo or by_band:
                self._awaited.remove(match)
        if not echo and likeness[0] == NOTE_ON:
            self._down.add(key)
            self._player = key[0]
        elif not echo and likeness[0] == NOTE_OFF:
            self._down.discard(key)
        return echo

    def _expire(self, now: int) -> None:
        while self._awaited and self._awaited[0][0] < now - WINDOW:
            _, likeness, channel, _ = self._awaited.popleft()
            if likeness[0] == NOTE_ON and channel != DRUMS:  # which a thru may filter out
                self._streak = 0
                self._dropped.clear()
