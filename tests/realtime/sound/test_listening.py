"""`sideman play --listen`, through PortAudio and JACK. FluidSynth is the singer's flute, and the loudspeakers."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import mido
import psutil
import pytest
from scores import notes
from studio import Peer, playing, wait_for

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Heard
from sideman.realtime.live.settings_file import keep, settings_path
from sideman.realtime.sound.capture import choose
from sideman.realtime.sound.card import RETRY, Card
from sideman.realtime.system.fluidsynth import fluidsynth
from sideman.realtime.takes.take import read_take

OPENING = "C5 E5 G5 E5 F5 A5 G5:2"
FLUTE = 5  # a channel that the band does not use


@contextmanager
def room():
    """Yields a function that gives FluidSynth a command. Its sound is the input called "Back room"."""
    options = "-a", "jack", "-m", "jack", "-r", "48000", "-o", "midi.jack.id=Back room"
    command = fluidsynth(None, *options, "-o", "synth.dynamic-sample-loading=1")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, **quiet) as synth:
        print(f"prog {FLUTE} 73", file=synth.stdin, flush=True)
        yield lambda words: print(words, file=synth.stdin, flush=True)


def logged(path, kind):
    lines = path.read_text().split("\n")[1:-1] if path.exists() else []
    return [row for row in map(json.loads, lines) if row[1] == kind]


def is_held(path):
    return [row[2][0] for row in logged(path, "in") if row[2][0] < 0xA0][-1:] == [0x90]


def sound_process(process):
    return next(child for child in psutil.Process(process.pid).children() if child.children())


def test_a_flute_is_followed_and_the_band_alone_in_the_room_ends_the_tune(jack, need, tmp_path, sideman):
    need("fluidsynth")
    keep(settings_path(), "volumes", "chords 75, bass 75, drums 75")
    path = tmp_path / "x.take"
    options = "--listen", "back", "--out", "back", "--in", "nothing", "--thru", "--song", "none", "--take", path
    with room() as tell, playing(*options) as process, Peer() as peer:
        wait_for(process, "Listening to Back room")
        for start, end, pitch in notes(OPENING):
            tell(f"noteon {FLUTE} {pitch} 110")
            peer.listen(0.4 * (end - start) - 0.1)
            tell(f"noteoff {FLUTE} {pitch}")
            peer.listen(0.1)
        wait_for(process, "(rest)", 30)
        process.terminate()
        process.wait(10)
        peer.listen(0.1)
    take = read_take(path)
    assert [event.data[1] for event in take.events if isinstance(event, Heard)] == [n[2] for n in notes(OPENING)]
    played = [data for data in peer.heard if data[0] < 0xA0]
    assert {data[0] & 15 for data in played} >= {1, 2}
    assert not any(data[0] & 15 == 0 for data in peer.heard)  # The melody is not echoed, even with --thru.
    assert sideman("replay", path, "--out", tmp_path)[0] == 0
    replayed = [tuple(m.bytes()) for m in mido.MidiFile(tmp_path / "x.mid") if m.type[:4] == "note" and m.channel]
    assert sorted(replayed) == sorted(played)
    assert sideman("export", path, "--out", tmp_path / "x.musicxml")[0] == 0


def test_no_note_is_left_when_the_device_goes_or_the_sound_process_stalls_or_dies(jack, need, tmp_path, sideman):
    need("fluidsynth")
    path = tmp_path / "x.take"
    options = "--listen", "ROOM", "--sound", "daw", "--in", "nothing", "--take", path
    with room() as tell, playing(*options) as process, Peer() as peer:

        def holds_until(happen):
            tell(f"noteoff {FLUTE} 72\nsleep 200\nnoteon {FLUTE} 72 110")
            assert peer.comes_to(lambda: is_held(path))
            happen()
            assert peer.comes_to(lambda: not is_held(path))

        wait_for(process, "Listening to Back room")
        assert "\n  Back room" in sideman("ports", "--api", "jack")[1]
        holds_until(lambda: tell("quit"))
        wait_for(process, "Lost Back room")
        with room() as tell:
            wait_for(process, "Listening to Back room")
            listener = sound_process(process)
            holds_until(lambda: listener.send_signal(signal.SIGSTOP))
            listener.send_signal(signal.SIGCONT)
            holds_until(listener.kill)
            wait_for(process, "The process that listens has died")
        peer.send((0x90, 60, 80))
        assert peer.hears_notes()


BUSY = """
class PortAudioError(Exception): pass
class default: device = 0, 0
query_devices = lambda: [dict(name="USB", index=0, hostapi=0, max_input_channels=1, default_samplerate=48000.0)]
query_hostapis = lambda _: {"name": "ALSA"}
_initialized, _terminate = 1, lambda: None
def RawInputStream(*_): raise PortAudioError("Device unavailable", -9985)
"""


@pytest.mark.parametrize(
    ("module", "words"), [(BUSY, "USB: it is busy"), ("raise OSError('PortAudio library not found')", "libportaudio2")]
)
def test_a_busy_device_or_no_portaudio_is_reported_once_and_tried_again(tmp_path, monkeypatch, module, words):
    (tmp_path / "sounddevice.py").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    card = Card("default", (said := []).append)
    for now in (0, RETRY):
        card.read(now, [])
        assert card.read(now, card.files)[0][0] == "close"
    assert [words in text for text in said] == [True]


def test_a_device_is_chosen_by_its_whole_label_or_by_words():
    devices = [{"label": label, "default": label == "Mic"} for label in ("USB Mic 2", "Mic", "Line in")]
    chosen = [choose(wanted, devices)["label"] for wanted in ("default", "mic", "2 usb", "LINE")]
    assert chosen == ["Mic", "Mic", "USB Mic 2", "Line in"]
    with pytest.raises(SidemanError, match="Waiting for a microphone"):
        choose("default", [])
