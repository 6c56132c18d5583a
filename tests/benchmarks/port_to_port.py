"""From a note to its chord over JACK at period 64, beside a bare python-rtmidi echo that polls as Sideman does."""

import multiprocessing
import time
from contextlib import closing

import numpy as np
import rtmidi
from common import arguments, chosen, spread
from studio import jack_server, port_called

from sideman.models.corpus.midi import read_midi
from sideman.realtime.live.loop import POLL, microseconds
from sideman.realtime.live.ports import Ports, route
from sideman.realtime.replay.performance import Performance, perform
from sideman.realtime.replay.wired import exchange, play_through_ports
from sideman.realtime.settings import Settings


def echo():
    heard, said = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "echo"), rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "echo")
    heard.open_virtual_port("in")
    said.open_virtual_port("out")
    while True:
        if message := heard.get_message():
            said.send_message(message[0])
        else:
            time.sleep(POLL / 1e6)


def echo_latencies(performance):
    process = multiprocessing.get_context("spawn").Process(target=echo, daemon=True)
    process.start()
    port_called("echo")
    with closing(Ports("jack", route("jack", ["echo"], ["echo"]), "player", virtual=False)) as ports:
        sent, received = exchange(ports, performance.events, microseconds() + 100_000, performance.end + 50_000)
    process.kill()
    process.join()
    return [
        came - left for event, left, came in zip(performance.events, sent, received, strict=True) if event.is_note_on
    ]


if __name__ == "__main__":
    parser = arguments(__doc__, most=3)
    parser.add_argument("--seconds", type=float, default=30, help="of each melody")
    options = parser.parse_args()
    settings, bare, ours = Settings().changed(vars(options)), [], []
    with jack_server("sideman-benchmark"):
        for path in chosen(options):
            file = read_midi(path)
            events = perform(file.melody(), file.tempo_map, with_clock=False).events
            events = [event._replace(time=event.time - events[0].time) for event in events]
            end = min(events[-1].time, round(options.seconds * 1e6))
            performance = Performance([event for event in events if event.time <= end], end)
            bare += echo_latencies(performance)
            ours += play_through_ports(performance, settings, "jack").latencies
    print(f"bare echo: {spread(bare)}\nSideman:   {spread(ours)}")
    print(
        "Sideman adds {:.2f} ms at p50, {:.2f} ms at p99".format(
            *(np.percentile(ours, [50, 99]) - np.percentile(bare, [50, 99])) / 1e3
        )
    )
