"""Passes the music between the engine, the ports, the take and the page."""

import json
from collections.abc import Sequence

from sideman.engine.events import BASS, MELODY, Action, Event, Heard, Midi, Order
from sideman.engine.midi.one_channel import OneChannel
from sideman.engine.midi.sounding import Message
from sideman.engine.time.units import MILLISECOND
from sideman.realtime import lineup
from sideman.realtime.live.echo import EchoGuard
from sideman.realtime.live.messenger import Messenger
from sideman.realtime.live.mixer import Mix, Mixer
from sideman.realtime.live.room import Room
from sideman.realtime.ports.ports import Ports
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.takes import take

PRESSURES = 0xA0, 0xD0  # aftertouch, which may come in floods and means nothing to the engine
NOTICE = 20 * MILLISECOND  # that the page is given of a scheduled note


class Dispatcher:
    def __init__(self, settings: Settings, ports: Ports, messenger: Messenger) -> None:
        self.rig, self.ports, self.messenger, self.mixer = Rig(settings), ports, messenger, Mixer()
        self.room = Room(messenger.sound)
        self.start = 0  # of the take, on the real clock
        self.engine_time = self.last_action = self.last_note = 0  # The first is the latest that the engine knows of.
        self._echoes, self._warned = EchoGuard(), False
        self._player = OneChannel(BASS if settings.solo else MELODY)

    @property
    def now(self) -> int:
        return max(microseconds() - self.start, self.engine_time)

    def new_take(self, start: int) -> None:
        """Starts a take at a time on the real clock. The engine must be fresh."""
        self.start, self.engine_time, self.last_action, self.last_note = start, 0, 0, 0
        header = take.header(self.rig.settings.as_text(), lineup.digests(self.rig.settings))
        self.messenger.record(json.dumps(["take", header]) + "\n")

    def is_echo(self, message: Midi) -> bool:
        echo = self._echoes.is_echo(*message)
        if echo and self._echoes.is_looped and not self._warned:
            self._warned = True
            self.messenger.say("Sideman's output is coming back to its input, and is ignored there")
        return echo

    def play(self, message: Midi, from_page: bool = False) -> None:
        """Passes one of the player's messages to the outputs, the engine and the page."""
        began, (now, data) = microseconds(), message
        own = self._player.convert(data)
        self._send(self.mixer.player(own), by_band=False)
        if data[0] & 0xF0 in PRESSURES:
            return
        answer = self.hear(message)
        if message.is_note_on:
            self.last_note = now
        self.room.hear(own, began)
        if self.messenger.has_page:
            if message.is_note_on and any(type(action) is Midi for action in answer):
                self.messenger.to_page("latency", microseconds() - began)
            kind = "own" if from_page else "played"
            self.messenger.lines_to_page("".join(f'[{now}, "{kind}", {list(sent)}]\n' for sent in own))

    def sing(self, event: Heard | Midi) -> None:
        """Passes a message that was made out in sound to the engine and the page. It is never sounded."""
        self.hear(event)
        if isinstance(event, Heard):
            self.last_note = event.time
        status = event.data[0] & 0xF0 | (BASS if self.rig.settings.solo else MELODY)
        self.messenger.lines_to_page(f'[{event.time}, "sung", {[status, *event.data[1:]]}]\n')

    def hear(self, event: Event) -> list[Action]:
        while self.rig.accompanist.due < event.time:
            self.advance()
        solo = self.rig.settings.solo
        self._perform(event.time, actions := self.rig.hear(event), event)
        if self.rig.settings.solo != solo:
            self._send(self.mixer.player(released := self._player.release()), by_band=False)
            self.room.hear(released)
            self._player = OneChannel(MELODY if solo else BASS)
            self.messenger.to_page("hush")
        return actions

    def advance(self) -> None:
        """Does what is due next. That may be a little ahead, and then sounds at its time."""
        due = self.rig.accompanist.due
        self._perform(due + 1, self.rig.accompanist.advance(due + 1), moment=self.start + due)

    def remix(self, mix: Mix) -> None:
        self._send(self.mixer.remix(mix))

    def release_all(self) -> None:
        """Releases everything, whatever the engine believes."""
        self._player.release()
        self._send(self.mixer.release())
        self.room.hush()
        self.messenger.to_page("hush")

    def finish(self) -> None:
        self._perform(now := self.now, self.rig.accompanist.stop(now))
        self.messenger.writer.write(take.stop_line(now))

    def _perform(self, now: int, actions: list[Action], cause: Event | None = None, moment: int | None = None) -> None:
        self.engine_time = now
        if actions:
            self._send(self.mixer.band(played := [action.data for action in actions if type(action) is Midi]), moment)
            self.room.hear(played, moment)
            self.last_action = now
        lines = take.action_lines(actions, self.rig.settings.transpose)
        logged = take.event_line(cause) + lines if cause else lines
        self.messenger.record(logged)
        scheduled = moment and now > self.last_note + 1 and self.rig.accompanist.leader.grooving  # and no answer
        due = moment + NOTICE if moment and scheduled else 0
        self.messenger.lines_to_page(logged if type(cause) is Order else lines, due)

    def _send(self, messages: Sequence[Message], moment: int | None = None, by_band: bool = True) -> None:
        if messages:
            self.ports.send(messages, moment)
            self._echoes.sent(self.now, messages, by_band)
