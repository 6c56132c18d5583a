"""`sideman play` over JACK at period 64, beside a bare python-rtmidi echo that polls as Sideman does.

Each melody goes through the echo, then Sideman with no page, and then with its page open and sounding in Chromium.
With the full band only the chords before the groove answer a note, so `block`, whose chords all do, is timed too.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import psutil
import rtmidi
from common import arguments, chosen, spread
from scores import left_on
from studio import chromium, jack_server, playing

from sideman.engine.events import Midi
from sideman.engine.sounding import Sounding
from sideman.models.corpus.midi import read_midi
from sideman.realtime.clock import microseconds
from sideman.realtime.live.loop import POLL
from sideman.realtime.replay.performance import perform
from sideman.realtime.replay.wired import exchange, plug_into
from sideman.realtime.takes.take import read_take

BREAK = 8_500_000  # microseconds between melodies, in which the band ends its tune


def echo(ready):
    heard, said = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "echo"), rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "echo")
    heard.open_virtual_port("in")
    said.open_virtual_port("out")
    ready.set()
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
        return exchange(ports, events, microseconds() + 200_000, events[-1].time + BREAK + 4_000_000)


def delivered(messages, arrivals, way):
    """Pairs of indexes. JACK drops what falls in a cycle that it misses."""
    matcher = SequenceMatcher(
        None, *([message.data for message in row] for row in (messages, arrivals)), autojunk=False
    )
    pairs = [(a + n, b + n) for a, b, size in matcher.get_matching_blocks() for n in range(size)]
    print(f"  lost {way}: {len(messages) - len(pairs)} of {len(messages)} messages")
    return pairs


def bare(events):
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=echo, args=(ready := spawn.Event(),), daemon=True)
    process.start()
    assert ready.wait(30)
    (watched := psutil.Process(process.pid)).cpu_percent()
    sent, received = through("echo", events)
    print(f"  {watched.cpu_percent():.1f}% of a core; {watched.memory_info().rss / 2**20:.0f} MB")
    process.terminate()
    process.join()
    pairs = delivered(events, received, "there and back")
    return [received[came].time - sent[left] for left, came in pairs if events[left].is_note_on]


def cpu_seconds(process):
    """Of all its threads, and of the main one. The others are JACK's."""
    times = [thread.user_time + thread.system_time for thread in sorted(process.threads())]
    return np.array([sum(times), times[0]])


def load(process, seconds):
    before = cpu_seconds(process)
    time.sleep(seconds)
    return "{:.1f}% of a core ({:.1f}% in the loop)".format(*100 * (cpu_seconds(process) - before) / seconds)


def ours(events, pattern, page, seconds):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        path, env = Path(folder, "x.take"), {"XDG_CONFIG_HOME": folder}
        wiring = "--in", "nothing", "--clock", "follow", "--pattern", pattern, "--take", path
        process = stack.enter_context(playing(*wiring, page=page, env=env))
        watched = psutil.Process(process.pid)
        if page:
            stack.enter_context(chromium(process.address)).mouse.click(300, 20)
        memory, busy = (
            watched.memory_info().rss,
            stack.enter_context(ThreadPoolExecutor()).submit(load, watched, seconds),
        )
        sent, received = through("sideman", events)
        print(f"  playing: {busy.result()}; in silence: {load(watched, 6)}")
        shared = sum(part.rss for part in watched.memory_maps() if "jack" in part.path)
        sizes = np.array([memory, watched.memory_info().rss, shared]) / 2**20
        print("  {:.0f} MB at first and {:.0f} at last, of which {:.0f} are JACK's and shared".format(*sizes))
        take = read_take(path)
    heard = delivered(events, take.events, "on the way in")
    asked = {take.events[b].time: sent[a] for a, b in heard if events[a].is_note_on}
    answers = [(take.sent[a], received[b]) for a, b in delivered(take.sent, received, "on the way out")]
    chords = [came.time - asked.pop(note.time) for note, came in answers if note.is_note_on and note.time in asked]
    print(f"  notes left on: {len(left_on(message.data for message in received))}\n  note to chord: {spread(chords)}")
    print("  the medians of its halves: {:.0f} and {:.0f} us".format(*map(np.median, np.array_split(chords, 2))))


if __name__ == "__main__":
    parser = arguments(__doc__, most=4)
    parser.add_argument("--seconds", type=float, default=15, help="of each melody")
    parser.add_argument("--runs", nargs="+", default=["echo", "block", "block+page", "auto", "auto+page"])
    options = parser.parse_args()
    events = melodies(options)
    with jack_server("sideman-benchmark"):
        for run in options.runs:
            print(f"{run}, for {events[-1].time / 60e6:.1f} minutes", flush=True)
            if run == "echo":
                print(f"  there and back: {spread(bare(events))}")
            else:
                ours(events, run.removesuffix("+page"), run.endswith("+page"), options.seconds)
