"""Finds a MIDI system that works."""

import contextlib
import os
from collections.abc import Iterator

import rtmidi

from sideman.engine.errors import SidemanError

CLIENT = "sideman"
APIS = {"alsa": rtmidi.API_LINUX_ALSA, "core": rtmidi.API_MACOSX_CORE, "winmm": rtmidi.API_WINDOWS_MM}
APIS["jack"] = rtmidi.API_UNIX_JACK
ADVICE = {
    "alsa": "load ALSA's sequencer (sudo modprobe snd-seq)",
    "core": "check Audio MIDI Setup",
    "winmm": "check that your keyboard's driver is installed",
    "jack": "start a JACK server (jackd -d alsa, or jackd -d dummy with no sound card)",
}


@contextlib.contextmanager
def muted_stderr() -> Iterator[None]:
    """ALSA and JACK complain from C."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def works(api: int) -> bool:
    with muted_stderr():
        try:
            probe = rtmidi.MidiOut(api, f"{CLIENT}-probe")
        except (rtmidi.RtMidiError, SystemError):
            return False
        try:
            if api == rtmidi.API_UNIX_JACK:  # with no server, only opening a port fails
                probe.open_virtual_port("probe")
        except rtmidi.RtMidiError:
            return False
        finally:
            probe.delete()
    return True


class NoMidiError(SidemanError):
    pass


def choose_api(name: str | None = None) -> str:
    """The named MIDI system, or else the first that works."""
    os.environ.setdefault("JACK_NO_START_SERVER", "1")
    known = [known for known, api in APIS.items() if api in rtmidi.get_compiled_api()]
    if name and name.strip().lower() not in known:
        raise SidemanError(f"there is no MIDI system called {name!r} here; choose from {', '.join(known)}")
    tried = [name.strip().lower()] if name else known
    for candidate in tried:
        if works(APIS[candidate]):
            return candidate
    raise NoMidiError(
        f"no MIDI system is running: {', or '.join(ADVICE[candidate] for candidate in tried)}.\n"
        "Files need none: sideman replay FILE.mid --out DIR"
    )


def has_virtual_ports(api: str) -> bool:
    return api != "winmm"
