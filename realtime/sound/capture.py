"""Lists the sound cards' inputs, and runs the worker that reads one.

PortAudio looks for devices only as it starts, and may hang when one goes. So each try is a process of its own.
"""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from types import ModuleType
from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.engine.time.units import SECOND
from sideman.realtime.sound.lines import line, sound_line
from sideman.realtime.system.real_time import microseconds

DEFAULT = "default"
INSTALLING = "on Debian, sudo apt install libportaudio2"
BLOCK, BUFFER = 0.005, 0.03  # seconds: read at once, and kept by the card while this process waits for its turn
CHECKED = 50  # blocks between two looks at whether the device is still connected
CHANNELS = 2  # at most, since a microphone may be in either of an interface's first inputs


def inputs() -> list[dict[str, Any]]:
    """Returns PortAudio's description of each input, with a `label` that no other has, and whether it is `default`."""
    with _portaudio() as portaudio:
        return _inputs(portaudio)


def _inputs(portaudio: ModuleType) -> list[dict[str, Any]]:
    found = [device for device in portaudio.query_devices() if device["max_input_channels"]]
    names = [device["name"] for device in found]
    for device in found:
        device["system"] = portaudio.query_hostapis(device["hostapi"])["name"]
        device["label"] = device["name"] + f" ({device['system']})" * (names.count(device["name"]) > 1)
        device["default"] = device["index"] == portaudio.default.device[0]
    return found


def choose(wanted: str, devices: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the device with that very label, or else the first whose label has those words."""
    if wanted == DEFAULT:
        fitting = sorted(devices, key=lambda device: not device["default"])
    else:
        fitting = [d for d in devices if all(word in d["label"].casefold() for word in wanted.casefold().split())]
        fitting.sort(key=lambda device: device["label"].casefold() != wanted.casefold())
    if not fitting:
        name = "a microphone" if wanted == DEFAULT else f"the sound input {wanted!r}"
        raise SidemanError(f"Waiting for {name}: it is not plugged in, or another program has it")
    return fitting[0]


def serve(connection: socket.socket, wanted: str) -> None:
    try:
        with _portaudio() as portaudio:
            _read(portaudio, choose(wanted, _inputs(portaudio)), connection)
    except SidemanError as error:
        connection.sendall(line("close", str(error)))


def _read(portaudio: ModuleType, device: dict[str, Any], connection: socket.socket) -> None:
    """Reads until the device goes. A callback would have JACK's real-time thread wait for Python."""
    name, rate = device["label"], round(device["default_samplerate"])
    channels = min(device["max_input_channels"], CHANNELS)
    try:
        stream = portaudio.RawInputStream(rate, 0, device["index"], channels, "float32", BUFFER)
        stream.start()
    except portaudio.PortAudioError as error:
        raise SidemanError(f"Waiting for {name}: it is busy, or cannot be opened ({error.args[0]})") from None
    with closing(stream), _wiring(device) as is_wired, suppress(portaudio.PortAudioError):
        connection.sendall(line("open", name, rate, channels))
        while is_wired():
            for _ in range(CHECKED):
                samples = bytes(stream.read(round(BLOCK * rate))[0])
                connection.sendall(sound_line(microseconds() - stream.read_available * SECOND // rate, samples))


@contextmanager
def _wiring(device: dict[str, Any]) -> Iterator[Callable[[], bool]]:
    """Yields a test of whether the device is still connected. When a JACK client goes, PortAudio just reads silence."""
    if not device["system"].startswith("JACK"):
        yield lambda: True
        return
    import jack

    with closing(jack.Client("sideman-listening", no_start_server=True)) as client:
        own = client.get_ports("PortAudio", is_audio=True, is_input=True)
        yield lambda: any(p.name.startswith(device["name"]) for end in own for p in client.get_all_connections(end))


@contextmanager
def _portaudio() -> Iterator[ModuleType]:
    """Starts PortAudio, and stops it. Left to the end of the process, that would keep a JACK server waiting."""
    with _quietly():
        try:
            import sounddevice  # The first import starts it.
        except OSError:
            raise SidemanError(f"Listening to a sound card needs PortAudio: {INSTALLING}") from None
        if not sounddevice._initialized:
            sounddevice._initialize()
        try:
            yield sounddevice
        finally:
            sounddevice._terminate()


@contextmanager
def _quietly() -> Iterator[None]:
    """Keeps off the terminal what ALSA and JACK say of each device that they try."""
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
