"""`sideman play` over JACK, beside a bare python-rtmidi echo that is sent the same notes at the same moments.

With the full band only the chords before the groove answer a note; with `block` they all do.
"""

import multiprocessing
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import rtmidi
from common import SIDEMAN, arguments, chosen, medley, spread
from studio import chromium, jack_server, playing
from voices import listening_page

from sideman.engine.events import Midi
from sideman.engine.midi.sounding import Sounding
from sideman.realtime.ports import jack_server as server
from sideman.realtime.ports.driver import OWN_OUT
from sideman.realtime.ports.jack_driver import JackDriver
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.takes.take import read_take

SECONDS, PAUSE, SILENCE = 16, 8.5, 10  # of each melody; in which the band ends it; and that is measured at the end


class Wire(NamedTuple):
    chords: np.ndarray  # microseconds from a note to its chord
    echoes: np.ndarray  # and to its echo
    lateness: np.ndarray  # of scheduled attacks, by the frame at which they left, either way
    playing: float  # per cent of a core
    silent: tuple  # connected, and as the server's only client
    memory: tuple  # megabytes after the first tune and the last, and how many of them are the server's
    messages: int
    lost: int
    stuck: int


def echo(ready):
    heard, said = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "echo"), rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "echo-back")
    heard.open_virtual_port("in")
    said.open_virtual_port("out")
    ready.set()
    while True:
        if message := heard.get_message():
            said.send_message(message[0])
        else:
            time.sleep(0.00025)


@contextmanager
def echoing():
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=echo, args=(ready := spawn.Event(),), daemon=True)
    process.start()
    assert ready.wait(30)
    yield
    process.terminate()
    process.join()


class Player:
    """Plays into both, and hears both and itself."""

    def __init__(self):
        self.driver = JackDriver("player")
        with closing(server.join("patchbay")) as patchbay:
            for port in ("sideman:in", "echo:in"):
                patchbay.connect("player-band:out", port)
        self.ports = [self.driver.open(f"{name}:out", True) for name in ("player-band", "echo-back", "sideman-band")]
        self.sent, self.heard = [], defaultdict(list)  # and when each arrived

    def listen(self, until):
        while microseconds() < until:
            if heard := self.driver.receive():
                self.heard[heard[0]].append((heard[1], microseconds()))
            else:
                self.driver.wait(until, (), False)

    def play(self, tune, start):
        for event in tune:
            self.listen(start + event.time)
            self.sent.append(event._replace(time=microseconds()))
            self.driver.send(OWN_OUT, [event.data], None)


def paired(messages, arrivals):
    """Indexes of the arrivals, by those of the messages. JACK drops what falls in a cycle that it misses."""
    rows = [[message.data for message in row] for row in (messages, arrivals)]
    if rows[0] == rows[1]:
        return {n: n for n in range(len(messages))}
    blocks = SequenceMatcher(None, *rows, autojunk=False).get_matching_blocks()
    return {a + n: b + n for a, b, size in blocks for n in range(size)}


def measure(files, minutes, pattern="auto", page=False, microphone=False):
    tunes = list(medley(files, minutes, PAUSE, SECONDS))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        path, env = Path(folder, "x.take"), {"XDG_CONFIG_HOME": folder}
        wiring = "--in", "nothing", "--clock", "follow", "--pattern", pattern, "--take", path
        process = stack.enter_context(playing(*wiring, page=page or microphone, env=env, command=SIDEMAN))
        if microphone:
            stack.enter_context(listening_page(process.address, folder))
        elif page:
            stack.enter_context(chromium(process.address)).mouse.click(300, 20)
        studio = stack.enter_context(ExitStack())
        studio.enter_context(echoing())
        player, watched, loads, sizes = Player(), psutil.Process(process.pid), [], []
        studio.callback(player.driver.close)
        start = microseconds() + 500_000
        for tune in tunes:
            player.listen(start + tune[0].time)
            watched.cpu_percent()
            player.play(tune, start)
            loads.append(watched.cpu_percent())
            player.listen(microseconds() + 1_000_000)
            sizes.append(watched.memory_info().rss / 2**20)
        player.listen(microseconds() + (PAUSE + 5) * 1e6)
        connected, take = watched.cpu_percent(SILENCE), read_take(path)
        studio.close()
        silent = connected, watched.cpu_percent(SILENCE)
        shared = sum(part.rss for part in watched.memory_maps() if "/dev/shm/jack" in part.path) / 2**20
    take = take._replace(events=[event for event in take.events if type(event) is Midi])  # The page gives orders too.
    own, echoed, band = (list(zip(*player.heard[port], strict=True)) for port in player.ports)
    to_self, to_echo, way_in = (paired(player.sent, row) for row in (own[0], echoed[0], take.events))
    way_out = paired(take.sent, band[0])
    asked = {take.events[b].time: a for a, b in way_in.items() if player.sent[a].is_note_on}
    attacks = {take.sent[a].time: b for a, b in reversed(way_out.items()) if take.sent[a].is_note_on}
    answers = sorted((asked[time], b) for time, b in attacks.items() if asked.get(time) in to_echo)
    echoes = np.array([echoed[1][to_echo[a]] - player.sent[a].time for a, _ in answers])
    zero = np.median([own[0][to_self[a]].time - take.events[b].time for a, b in way_in.items() if a in to_self])
    sounding = Sounding()
    for message in band[0]:
        sounding.note(message.data)
    return Wire(
        echoes + [band[0][b].time - echoed[0][to_echo[a]].time for a, b in answers],  # the frames between the two
        echoes,
        np.abs([band[0][b].time - zero - time for time, b in attacks.items() if time not in asked]),
        np.average(loads, weights=[tune[-1].time - tune[0].time for tune in tunes]),
        silent,
        (sizes[0], sizes[-1], shared),
        len(player.sent) + len(take.sent),
        len(player.sent) - len(way_in) + len(take.sent) - len(way_out),
        sum(data[0] < 0xA0 for data in sounding.releases()),
    )


def report(wire):
    halves = " and ".join(f"{np.median(half):+.0f}" for half in np.array_split(wire.chords - wire.echoes, 2))
    print(f"  note to chord: {spread(wire.chords)}\n  its echo:      {spread(wire.echoes)}")
    print(f"  behind the echo: {halves} us in each half; {np.mean(wire.chords - wire.echoes > 600):.1%} by a cycle")
    print(f"  lateness:      {spread(wire.lateness)}")
    print(f"  of a core: {wire.playing:.1f}% playing, {wire.silent[0]:.1f}% in silence ({wire.silent[1]:.1f}% alone)")
    print("  {:.1f} MB at first and {:.1f} at last, of which {:.0f} are the JACK server's".format(*wire.memory))
    print(f"  {wire.lost} of {wire.messages} messages lost; {wire.stuck} notes left on", flush=True)


if __name__ == "__main__":
    parser = arguments(__doc__, most=50)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--pattern", default="auto")
    parser.add_argument("--page", action="store_true", help="open, and sounding in Chromium")
    parser.add_argument("--microphone", action="store_true", help="on in the page, and hearing a noisy room")
    parser.add_argument("--period", type=int, default=64)
    options = parser.parse_args()
    with jack_server("sideman-benchmark", options.period):
        report(measure(chosen(options), options.minutes, options.pattern, options.page, options.microphone))
