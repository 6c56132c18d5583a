"""How much of the live loop's processor time each order about a song takes: for a short song, and for any given.

python tests/benchmarks/song_orders.py [SONG]...
"""

import json
import sys
import time

import numpy as np

from sideman.engine.events import Order
from sideman.engine.time.units import SECOND
from sideman.models.songs import library, song_file
from sideman.realtime.live.warmup import warm_up
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.takes import take


def milliseconds(rig, order):
    """Counts the lines for the take too."""
    rig.accompanist.advance(order.time)
    start = time.thread_time()
    take.event_line(order) + take.action_lines(rig.hear(order))
    return 1000 * (time.thread_time() - start)


warm_up(Settings(), changeable=True)
for song in map(library.find, ["Amazing Grace", *sys.argv[1:]]):
    whole = json.dumps(song_file.to_json(song))
    given = {"song": whole, "practice": whole, "start": "", "plan": '{"up": 1}', "song-settings": '{"tempo": 99}'}
    orders = [Order(4 * n * SECOND, *order) for n, order in enumerate((given | {"correct": whole}).items())]
    times = np.median([[milliseconds(rig, order) for order in orders] for rig in map(Rig, [Settings()] * 9)], axis=0)
    figures = (f"{order.name} {spent:.2f} ms" for order, spent in zip(orders, times, strict=True))
    print(f"{song.title}, {len(song.melody)} notes: {', '.join(figures)}")
