"""A dummy JACK server, and other programs to plug into it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import rtmidi
from page_socket import PageSocket

from sideman.realtime.ports import polled, systems

SIDEMAN = [sys.executable, str(Path(__file__).parents[2] / "launch.py")]
STARTING = int(os.environ.get("SECONDS_TO_START", 90))  # An emulated machine needs longer.
POLLING = [sys.executable, __file__]  # the same, with the driver of the other MIDI systems
DESKTOP = {"width": 1360, "height": 800}
_DRIVERS = []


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
def playing(*options, page=False, api="jack", command=SIDEMAN, env=None):
    """`sideman play`, once it is ready. With no `api` it finds no MIDI system, or at any rate no JACK."""
    words = [*command, "play", "--no-browser", "--port=0", *["--no-page"] * (not page), *map(str, options)]
    env = os.environ | ({} if api else {"JACK_DEFAULT_SERVER": "no-such-server"}) | (env or {})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(words + ["--api", api] * bool(api), text=True, process_group=0, env=env, **pipes)
    try:
        process.greeting = wait_for(process, "Ready")
        process.address = page and re.search(r"stage is at (\S+)", process.greeting)[1]
        yield process
    finally:
        process.send_signal(signal.SIGCONT)
        process.terminate()  # JACK would wait for a client that had been killed
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(process, words, seconds=STARTING):
    """What it prints, up to a line with those words."""
    said, alarm = "", threading.Timer(seconds, os.killpg, (process.pid, signal.SIGKILL))
    alarm.start()
    try:
        while words not in said:
            line = process.stdout.readline()
            assert line, said + process.stderr.read()
            said += line
    finally:
        alarm.cancel()
    return said


def page_socket(process, **options):
    """The WebSocket that its page would open."""
    return PageSocket(process.address, **options)


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is not installed")


@contextmanager
def _playwright():
    """Playwright can run only once in a thread, so whoever comes second borrows it."""
    from playwright.sync_api import expect, sync_playwright

    if _DRIVERS:
        yield _DRIVERS[0]
        return
    expect.set_options(timeout=15_000)
    with sync_playwright() as driver:
        _DRIVERS.append(driver)
        try:
            yield driver
        finally:
            _DRIVERS.clear()


@contextmanager
def chromium_browser(*arguments):
    with _playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def tab(browser, address, settings=True, **options):
    """A page in a browser profile of its own, with its settings open or not. An error in its scripts fails the test."""
    with browser.new_context(**{"viewport": DESKTOP} | options) as context:
        if settings:
            context.add_init_script("if (location.host) localStorage.settings ??= true")
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
        assert not errors


@contextmanager
def chromium(address, *arguments):
    """The page, once Sideman has answered it, in a Chromium that was started with those arguments."""
    with chromium_browser(*arguments) as browser, tab(browser, address) as page:
        page.wait_for_selector("body:not(.offline)")
        yield page


class Peer:
    """A program with a MIDI output and input. Unless it is plugged into Sideman, they wait for Sideman to find them."""

    api = rtmidi.API_UNIX_JACK

    def __init__(self, name="peer", plugged=True, port="port"):
        self.output = rtmidi.MidiOut(self.api, name)
        self.input = rtmidi.MidiIn(self.api, f"{name} synth", 2**16)
        self.input.ignore_types(timing=False)
        self.heard = []
        self.thru = None  # a function from what it hears to what it sends straight back
        for end, theirs in ((self.output, "sideman.*:in"), (self.input, "sideman.*:out")):
            if plugged:
                end.open_port(next(index for index, name in enumerate(end.get_ports()) if re.match(theirs, name)))
            else:
                end.open_virtual_port(port)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for port in (self.input, self.output):
            if not port.is_deleted:
                port.close_port()
                time.sleep(0.02)  # JACK tells this process's other clients, and `delete` would keep Python's lock.
                port.delete()

    def listen(self, seconds):
        until = time.perf_counter() + seconds
        while True:
            while message := self.input.get_message():
                self.heard.append(tuple(message[0]))
                if self.thru:
                    self.output.send_message(self.thru(self.heard[-1]))
            if time.perf_counter() >= until:
                return
            time.sleep(0.0005)

    @property
    def sounding(self):
        """The channels and pitches of the notes that it has been left with."""
        notes = {(data[0] & 15, data[1]): data for data in self.heard if data[0] >> 4 in (8, 9)}
        return {key for key, data in notes.items() if data[0] >> 4 == 9 and data[2]}

    def comes_to(self, condition, seconds=STARTING / 20 + 10):
        """Listens until the condition holds, and returns whether it does."""
        until = time.perf_counter() + seconds
        while not (holds := condition()) and time.perf_counter() < until:
            self.listen(0.02)
        return holds

    def hears_notes(self, channel=1):
        return self.comes_to(lambda: channel in dict(self.sounding))

    def falls_silent(self, channel=None):
        return self.comes_to(lambda: not [key for key in self.sounding if channel in (None, key[0])])

    def send(self, data):
        self.output.send_message(data)

    def play(self, events):
        start = time.perf_counter()
        for event in events:
            self.listen(start + event.time / 1e6 - time.perf_counter())
            self.send(event.data)


def port_called(words):
    """The full name of an input, once it has appeared."""
    for _ in range(100):
        if found := [name for name in systems.available("jack").inputs if words in name]:
            return found[0]
        time.sleep(0.1)
    raise AssertionError(f"no port called {words}")


def take_rows(path, kind):
    return [row for line in path.read_text().splitlines()[1:] if (row := json.loads(line))[1] == kind]


def take_beats(path):
    """Their times in seconds, and their places."""
    return np.array([(row[0] / 1e6, row[2]) for row in take_rows(path, "beat")]).T


def poll_jack(patch):
    """python-rtmidi speaks JACK too, which lets its driver meet real ports where there is no other system."""
    patch(polled, "APIS", dict.fromkeys(["jack", *polled.APIS], rtmidi.API_UNIX_JACK))
    patch(systems, "driver", lambda api: partial(polled.PolledDriver, api))


if __name__ == "__main__":
    from sideman.realtime.command.main import main

    poll_jack(setattr)
    sys.exit(main())
