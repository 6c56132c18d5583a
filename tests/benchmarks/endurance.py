"""Hours of playing on the virtual clock, with the full band: memory, time for a note, and notes left on."""

import itertools
import time

import numpy as np
import psutil
from common import arguments, chosen

from sideman.engine.events import Midi
from sideman.engine.sounding import Sounding
from sideman.models.corpus.midi import read_midi
from sideman.realtime import lineup
from sideman.realtime.replay.performance import perform
from sideman.realtime.settings import Settings

HOUR = 3600 * 10**6
parser = arguments(__doc__, most=30)
parser.add_argument("--hours", type=int, default=8)
options = parser.parse_args()
tunes = [perform(file.melody(), file.tempo_map, with_clock=False).events for file in map(read_midi, chosen(options))]
settings = Settings(keep_going=True).changed(vars(options))  # one tune, so that nothing is ever reset
lineup.warm_up(settings)
band, keys, now, hour, times = lineup.accompanist(settings), Sounding(), 0, 1, []


def check(actions):
    for _, data in (action for action in actions if isinstance(action, Midi) and action.data[0] < 0xA0):
        assert keys.is_down(data[0] & 15, data[1]) == (data[0] < 0x90), data
        keys.note(data)


for tune in itertools.cycle(tunes):
    shift = now + 1_000_000 - tune[0].time
    for event in tune:
        check(band.advance(now := event.time + shift))
        start = time.perf_counter_ns()
        actions = band.hear(Midi(now, event.data)) + band.advance(now)
        times += [(time.perf_counter_ns() - start) / 1e6] * event.is_note_on
        check(actions)
    if now > hour * HOUR:
        spread = "p50 {:.3f} ms, p99 {:.3f} ms".format(*np.percentile(times, [50, 99]))
        print(f"hour {hour}: {psutil.Process().memory_info().rss / 2**20:.1f} MB; all a note's work: {spread}")
        hour, times = hour + 1, []
        if hour > options.hours:
            break
check(band.stop(now))
print(f"{len(keys.releases())} notes left on")
