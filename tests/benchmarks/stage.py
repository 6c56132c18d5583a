"""`sideman play` over JACK at period 64, beside a bare python-rtmidi echo that polls as Sideman does.

Each melody goes through the echo, then Sideman with no page, and then with its page open and sounding in Chromium.
With the full band only the chords before the groove answer a note, so `block`, whose chords all do, is timed too.
"""

import multiprocessing
import os
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
import rtmidi
from common import arguments, chosen, spread
from studio import chromium, jack_server, playing, port_called

from sideman.engine.events import Midi
from sideman.engine.sounding import Sounding
from sideman.models.corpus.midi import read_midi
from sideman.realtime.live.desk import microseconds
from sideman.realtime.live.loop import POLL
from sideman.realtime.replay.performance import perform
from sideman.realtime.replay.wired import exchange, latencies, plug_into
from sideman.realtime.takes.take import read_take

BREAK = 9_000_000  # microseconds between melodies, in which the band ends its tune


def echo():
    heard, said = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "echo"), rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "echo")
    heard.open_virtual_port("in")
    said.open_virtual_port("out")
    while True:
        if message := heard.get_message():
            said.send_message(message[0])
        else:
            time.sleep(POLL / 1e6)


def melodies(options):
    """One after another."""
    events = []
    for path in chosen(options):
        file, keys = read_midi(path), Sounding()
        played = perform(file.melody(), file.tempo_map, with_clock=False).events
        start, shift = played[0].time, events[-1].time + BREAK if events else 0
        for moment, data in played:
            if (
                moment - start < options.seconds * 1e6
                and data[0] < 0xA0
                and (data[0] == 0x90) != keys.is_down(0, data[1])
            ):
                keys.note(data)
                events.append(Midi(moment - start + shift, data))
        events += [Midi(events[-1].time + 1000, data) for data in keys.releases()]
    return events


def through(client, events):
    with closing(plug_into(client, "jack")) as ports:
        return exchange(ports, events, microseconds() + 200_000, events[-1].time + 50_000)


def bare(events):
    process = multiprocessing.get_context("spawn").Process(target=echo, daemon=True)
    process.start()
    port_called("echo")
    sent, received = through("echo", events)
    process.terminate()
    process.join()
    return [reply.time - left for event, left, reply in zip(events, sent, received, strict=True) if event.is_note_on]


def ours(events, pattern, page, folder):
    path, found = Path(tempfile.mkdtemp(dir=folder), "x.take"), {}
    wiring = "--in", "nothing", "--clock", "follow", "--pattern", pattern, "--take", path
    with ExitStack() as stack:
        process = stack.enter_context(playing(*wiring, page=page))
        if page:
            stack.enter_context(chromium(process.address)).mouse.click(300, 20)
        (watched := psutil.Process(process.pid)).cpu_percent()
        memory = watched.memory_info().rss
        sent, received = through("sideman", events)
        found["use"] = watched.cpu_percent(), memory / 2**20, watched.memory_info().rss / 2**20
        time.sleep(12)
        found["silent"] = watched.cpu_percent(3)
    take = read_take(path)
    assert [reply.data for reply in received] == [message.data for message in take.sent][: len(received)]
    found["chords"] = latencies(take, sent, received)
    return found


if __name__ == "__main__":
    parser = arguments(__doc__, most=4)
    parser.add_argument("--seconds", type=float, default=15, help="of each melody")
    parser.add_argument("--runs", nargs="+", default=["echo", "block", "block+page", "auto", "auto+page"])
    options = parser.parse_args()
    events = melodies(options)
    with jack_server("sideman-benchmark"), tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        for run in options.runs:
            if run == "echo":
                print(f"bare echo: {spread(bare(events))}", flush=True)
                continue
            found = ours(events, run.removesuffix("+page"), run.endswith("+page"), folder)
            chords = found["chords"]
            print(f"--pattern {run}\n  note to chord: {spread(chords)}")
            print("  medians of its halves: {:.0f} and {:.0f} us".format(*map(np.median, np.array_split(chords, 2))))
            print("  {:.1f}% of a core; {:.0f} MB at first and {:.0f} at last;".format(*found["use"]), end=" ")
            print(f"{found['silent']:.1f}% in silence", flush=True)
