"""A dummy JACK server, and other programs to plug into it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rtmidi

from sideman.realtime.live.ports import available

SIDEMAN = [sys.executable, str(Path(__file__).parents[2] / "launch.py")]


@contextmanager
def jack_server(name, period=64):
    os.environ.update(JACK_DEFAULT_SERVER=name, JACK_NO_START_SERVER="1", JACK_NO_AUDIO_RESERVATION="1")
    command = ["jackd", "-n", name, "-R", "-S", "-d", "dummy", "-r", "48000", "-p", str(period)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        subprocess.run(["jack_wait", "-w", "-t", "10"], check=True, capture_output=True)
        yield server
    finally:
        server.terminate()
        server.wait()


@contextmanager
def playing(*options):
    """`sideman play`, once it is ready."""
    command = [*SIDEMAN, "play", "--api", "jack", "--no-page", *map(str, options)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0)
    try:
        process.greeting = ""
        while "Ready" not in process.greeting:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            process.greeting += line
        yield process
    finally:
        process.kill()
        process.wait()


class Peer:
    """A program with a MIDI output and input. Unless it is plugged into Sideman, they wait for Sideman to find them."""

    def __init__(self, name="peer", plugged=True):
        self.output = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, name)
        self.input = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, f"{name} synth", 2**14)
        self.input.ignore_types(timing=False)
        self.heard = []
        for port, theirs in ((self.output, ":in"), (self.input, ":out")):
            if plugged:
                names = port.get_ports()
                port.open_port(next(i for i, n in enumerate(names) if n.startswith("sideman") and n.endswith(theirs)))
            else:
                port.open_virtual_port("port")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.delete()
        self.output.delete()

    def listen(self, seconds):
        until = time.perf_counter() + seconds
        while True:
            while message := self.input.get_message():
                self.heard.append(tuple(message[0]))
            if time.perf_counter() >= until:
                return
            time.sleep(0.0005)

    def play(self, events):
        start = time.perf_counter()
        for event in events:
            self.listen(start + event.time / 1e6 - time.perf_counter())
            self.output.send_message(event.data)


def port_called(words):
    """The full name of an input, once it has appeared."""
    for _ in range(100):
        if found := [name for name in available("jack").inputs if words in name]:
            return found[0]
        time.sleep(0.1)
    raise AssertionError(f"no port called {words}")


def take_beats(path):
    """Their times in seconds, and their places."""
    rows = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    return np.array([(row[0] / 1e6, row[2]) for row in rows if row[1] == "beat"]).T
