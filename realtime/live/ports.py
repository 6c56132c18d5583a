"""MIDI ports, straight through python-rtmidi. Inputs are polled: its callbacks hang or crash when a port closes.

Nor does it say when a device comes or goes, so `refresh` compares the lists of ports.
"""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import rtmidi

from sideman.engine.pulse.midi_clock import ACTIVE_SENSING, CONTINUE, SONG_POSITION, START, TICK
from sideman.engine.sounding import Message, Sounding, is_whole
from sideman.realtime.live import names
from sideman.realtime.live.backend import APIS, CLIENT, has_virtual_ports, muted_stderr
from sideman.realtime.live.jack_watch import JackWatch
from sideman.realtime.live.routing import Available, Sound, Wishes, route

QUEUE = 2**14  # messages that may wait at an input
DRAIN = 0.1  # seconds for the last messages to leave before their port closes
SENSELESS = 0.6  # seconds without active sensing, from a device that sends it, which mean that its cable is out
VIRTUAL = ""  # the label of Sideman's own


@dataclass
class _Port:
    client: Any
    name: str = ""  # as the system has it now
    sounding: Sounding = field(default_factory=Sounding)
    sensed: float = 0.0  # when it last sent active sensing


def available(api: str) -> Available:
    clients = rtmidi.MidiIn(APIS[api], f"{CLIENT}-list"), rtmidi.MidiOut(APIS[api], f"{CLIENT}-list")
    try:
        return Available(*(client.get_ports() for client in clients))
    finally:
        for client in clients:
            client.delete()


class Ports:
    """Sideman's inputs and outputs. Whatever is left sounding through one is released when it closes or vanishes."""

    def __init__(self, api: str, wishes: Wishes, has_page: bool = False, client: str = CLIENT) -> None:
        """With no `api` there are none."""
        self.api, self.wishes, self._has_page, self._client = api, wishes, has_page, client
        self.listed = Available([], [])
        self.sound = route(self.listed, wishes, api, has_page).sound
        self.news: list[str] = []  # for the player, to be taken away
        self._inputs: dict[str, _Port] = {}  # by label
        self._outputs: dict[str, _Port] = {}
        self._closing: list[_Port] = []
        self._refused: set[str] = set()
        self._waiting: deque[Message] = deque()  # such as releases for an input that has gone
        self._sounding = Sounding()
        self._watch: JackWatch | None = None
        self._fed = False  # whether something is playing into Sideman's own input
        self._clock_port: _Port | None = None
        self._routed: tuple[Available, Wishes] | None = None
        self._lost = False

    @property
    def in_use(self) -> Available:
        return Available(*([label for label in ports if label] for ports in (self._inputs, self._outputs)))

    def wanting(self) -> list[str]:
        """What stands between the player and being heard."""
        if self._lost:
            return ["Waiting for the JACK server"]
        pairs = zip((self.wishes.inputs, self.wishes.outputs), self.listed, strict=True)
        missing = [name for wanted, listed in pairs for name in wanted if not names.matches(name, listed, self.api)]
        found = [f"Waiting for the port {name!r}" for name in missing if self.api]
        if not found and not self.in_use.outputs and self.sound is not Sound.PAGE:
            silent = f"No {self.sound} is connected"
            found.append("The band is on Sideman's MIDI port 'out'" if self.sound is Sound.DAW else silent)
        return found

    def refresh(self) -> bool:
        """Opens and closes ports to suit the wishes. Returns whether anything changed."""
        self._delete(self._closing)
        if self._watch and self._watch.gone:
            self._lose_server()
            return True
        if not self.api or not (self._inputs or self._join()):
            before, self.sound = self.sound, route(self.listed, self.wishes, self.api, self._has_page).sound
            return self.sound is not before
        for port in self._inputs.values():
            if port.sensed and time.monotonic() - port.sensed > SENSELESS:
                port.sensed = 0
                self._let_go(port)
        earlier, self.listed = self.listed, self._list()
        if (self.listed, self.wishes) != self._routed or self._refused:
            if set(earlier.inputs) - set(self.listed.inputs) - {port.name for port in self._inputs.values()}:
                self._let_go(self._inputs[VIRTUAL])  # it may have been playing into that
                self._fed = False
            return self._reroute()
        return False

    def receive(self) -> Message | None:
        if self._waiting:
            return self._waiting.popleft()
        for port in self._inputs.values():
            while message := port.client.get_message():
                if is_whole(data := tuple(message[0])):
                    if port.sensed or data[0] == ACTIVE_SENSING:
                        port.sensed = time.monotonic()
                    if data[0] < 0xF0:
                        port.sounding.note(data)
                        if not port.name and not self._fed:
                            self._feed()
                        return data
                    if self._keeps_time(port, data[0]):
                        return data
        return None

    def has_news(self) -> bool:
        """Whether there is something to `receive`."""
        if data := self.receive():
            self._waiting.appendleft(data)
        return bool(data)

    def send(self, messages: Sequence[Message]) -> None:
        for port in () if self._watch and self._watch.gone else self._outputs.values():
            for data in messages if port.name or self.api != "winmm" else ():
                port.client.send_message(data)
        for data in messages:
            self._sounding.note(data)

    def close(self) -> None:
        self.send(self._sounding.releases())
        time.sleep(DRAIN * bool(self._outputs))
        self._drop_all()

    def _feed(self) -> None:
        """A program that has been connected to Sideman's own input must not be heard a second time."""
        self._fed = True
        self._reroute()

    def _join(self) -> bool:
        """Sideman's own pair of clients also lists the others, so polling opens nothing."""
        try:
            with muted_stderr():
                self._watch = JackWatch(f"watch-{self._client}") if self.api == "jack" else None
                self._inputs[VIRTUAL], self._outputs[VIRTUAL] = _Port(self._new(True)), _Port(self._new(False))
                if has_virtual_ports(self.api):
                    self._inputs[VIRTUAL].client.open_virtual_port("in")
                    self._outputs[VIRTUAL].client.open_virtual_port("out")
        except (rtmidi.RtMidiError, SystemError, ConnectionError):
            self._drop_all()
            return False
        self.news += [f"The {self.api.upper()} server is back"] * self._lost
        self._lost = False
        return True

    def _list(self) -> Available:
        return Available(self._inputs[VIRTUAL].client.get_ports(), self._outputs[VIRTUAL].client.get_ports())

    def _lose_server(self) -> None:
        self.news.append("The JACK server has gone. The take is safe, and Sideman will connect again when it is back")
        for port in self._inputs.values():
            self._let_go(port)
        self._lost = True
        self._drop_all()

    def _reroute(self) -> bool:
        before = self.in_use, self.sound, self._routed
        *chosen, self.sound = route(self.listed, self.wishes, self.api, self._has_page, self._fed)
        self._routed, refused, self._refused = (self.listed, self.wishes), self._refused, set()
        for ports, listed, indexes in zip((self._inputs, self._outputs), self.listed, chosen, strict=True):
            labels, is_input = names.labels(listed, self.api), ports is self._inputs
            wanted = {labels[index]: listed[index] for index in indexes}
            for label in [label for label, port in ports.items() if label and wanted.get(label) != port.name]:
                self._closing.append(gone := ports.pop(label))
                self.news.append(f"No longer {'listening' if is_input else 'playing'} to {label}")
                if is_input:
                    self._let_go(gone)
                for data in () if is_input else self._sounding.releases():
                    gone.client.send_message(data)
            for label in [label for label in wanted if label not in ports]:
                if port := self._open(label, is_input):
                    ports[label] = port
                    self.news.append(f"{'Listening' if is_input else 'Playing'} to {label}")
                else:
                    self._refused.add(label)
                    self.news += [f"{label} cannot be opened; another program may be holding it"] * (
                        label not in refused
                    )
        return before != (self.in_use, self.sound, self._routed)

    def _open(self, label: str, is_input: bool) -> _Port | None:
        """The list may have changed again, if only by this client."""
        client = None
        try:
            with muted_stderr():
                listed = (client := self._new(is_input)).get_ports()
                client.open_port(index := names.labels(listed, self.api).index(label), "from" if is_input else "to")
        except (rtmidi.RtMidiError, SystemError, ValueError):
            self._closing += [_Port(client)] * bool(client)
            return None
        return _Port(client, listed[index])

    def _new(self, is_input: bool) -> Any:
        if not is_input:
            return rtmidi.MidiOut(APIS[self.api], self._client)
        client = rtmidi.MidiIn(APIS[self.api], self._client, QUEUE)
        client.ignore_types(timing=False, active_sense=False)
        return client

    def _let_go(self, port: _Port) -> None:
        self._waiting += port.sounding.releases()
        port.sounding = Sounding()
        self._clock_port = None if self._clock_port is port else self._clock_port

    def _keeps_time(self, port: _Port, status: int) -> bool:
        """Two clocks would add up. The one that counts is the last to start, or else the first to tick."""
        if status in (START, CONTINUE) or (status == TICK and self._clock_port is None):
            self._clock_port = port
        return self._clock_port is None or self._clock_port is port or status == SONG_POSITION

    def _drop_all(self) -> None:
        self._closing += [*self._inputs.values(), *self._outputs.values()]
        self._inputs, self._outputs, self._routed, self.listed = {}, {}, None, Available([], [])
        self._delete(self._closing)
        if self._watch:
            with muted_stderr():
                self._watch.close()
            self._watch = None

    def _delete(self, ports: list[_Port]) -> None:
        while ports:
            with muted_stderr():
                ports.pop().client.delete()
