"""MIDI ports, straight through python-rtmidi. Inputs are polled: its callbacks hang or crash when a port closes."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import rtmidi

from sideman.engine.errors import SidemanError
from sideman.engine.pulse.midi_clock import ACTIVE_SENSING, CONTINUE, SONG_POSITION, START, STOP, TICK
from sideman.realtime.live import names
from sideman.realtime.live.backend import APIS, CLIENT, has_virtual_ports
from sideman.realtime.sounding import Sounding

QUEUE = 2**14  # messages that may wait at an input
DRAIN = 0.1  # seconds for the last messages to leave before their port closes
_LENGTHS = {status: 2 if 0xC0 <= status < 0xE0 else 3 for status in range(0x80, 0xF0)}  # of the messages that matter
_LENGTHS |= {SONG_POSITION: 3} | dict.fromkeys((TICK, START, CONTINUE, STOP, ACTIVE_SENSING), 1)


class Available(NamedTuple):
    inputs: list[str]
    outputs: list[str]


def available(api: str) -> Available:
    clients = rtmidi.MidiIn(APIS[api], f"{CLIENT}-list"), rtmidi.MidiOut(APIS[api], f"{CLIENT}-list")
    try:
        return Available(*(client.get_ports() for client in clients))
    finally:
        for client in clients:
            client.delete()


class Routing(NamedTuple):
    """Ports by their index in the system's lists, so that two with one name can be told apart."""

    ports: Available
    inputs: list[int]
    outputs: list[int]
    to_synth: bool = False  # whether the output is a synth that Sideman chose, on which the player is not yet heard


def route(api: str, inputs: Sequence[str], outputs: Sequence[str]) -> Routing:
    """Unless told otherwise: from every keyboard, to a software synth or else back to the first keyboard."""
    ports = available(api)
    sources = [names.find(name, ports.inputs, "input") for name in inputs] or names.keyboards(ports.inputs, api)
    sources = list(dict.fromkeys(sources))
    if outputs:
        return Routing(ports, sources, list({names.find(name, ports.outputs, "output") for name in outputs}))
    if (synth := names.synth(ports.outputs)) is not None:
        return Routing(ports, sources, [synth], to_synth=True)
    keyboards = [index for index in sources if index in names.keyboards(ports.inputs, api)]
    ways = (names.way_back(ports.inputs[index], ports.outputs, api) for index in keyboards)
    return Routing(ports, sources, [way for way in ways if way is not None][:1])


class Ports:
    """Sideman's inputs and outputs. Closing them releases whatever was left sounding."""

    def __init__(self, api: str, routing: Routing, client: str = CLIENT, virtual: bool = True) -> None:
        self._api, self._client = APIS[api], client
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._sounding = Sounding()
        self._clock_port: Any = None
        try:
            if virtual and has_virtual_ports(api):
                self._new_input().open_virtual_port("in")
                self._new_output().open_virtual_port("out")
            for index in routing.inputs:
                _connect(self._new_input(), index, routing.ports.inputs, "from")
            for index in routing.outputs:
                _connect(self._new_output(), index, routing.ports.outputs, "to")
        except BaseException:
            self.close()
            raise

    def receive(self) -> tuple[int, ...] | None:
        for port in self._inputs:
            while message := port.get_message():
                data = tuple(message[0])
                whole = data and len(data) == _LENGTHS.get(data[0]) and max(data[1:], default=0) < 0x80
                if whole and (data[0] < 0xF0 or self._keeps_time(port, data[0])):
                    return data
        return None

    def _keeps_time(self, port: Any, status: int) -> bool:
        """Two clocks would add up. The one that counts is the last to start, or else the first to tick."""
        if status in (START, CONTINUE) or (status == TICK and self._clock_port is None):
            self._clock_port = port
        return self._clock_port in (None, port) or status == SONG_POSITION

    def send(self, messages: Sequence[tuple[int, ...]]) -> None:
        for port in self._outputs:
            for data in messages:
                port.send_message(data)
        for data in messages:
            self._sounding.note(data)

    def close(self) -> None:
        self.send(self._sounding.releases())
        time.sleep(DRAIN)
        for port in self._inputs + self._outputs:
            port.close_port()
            port.delete()
        self._inputs, self._outputs = [], []

    def _new_input(self) -> Any:
        self._inputs.append(rtmidi.MidiIn(self._api, self._client, QUEUE))
        self._inputs[-1].ignore_types(timing=False, active_sense=False)
        return self._inputs[-1]

    def _new_output(self) -> Any:
        self._outputs.append(rtmidi.MidiOut(self._api, self._client))
        return self._outputs[-1]


def _connect(port: Any, index: int, listed: list[str], own_name: str) -> None:
    """Opens what was `listed[index]`. The list may have changed since, if only by Sideman's own ports."""
    name = listed[index]
    namesakes = [place for place, now in enumerate(port.get_ports()) if now == name]
    try:
        port.open_port(namesakes[listed[:index].count(name)], own_name)
    except IndexError:
        raise SidemanError(f"{name} has been unplugged") from None
    except rtmidi.RtMidiError as error:
        raise SidemanError(f"{name} cannot be opened; another program may be holding it ({error})") from error
