"""Engine time from a note to its chord, paced in real time so that caches are as cold as on stage.

The melodies are played at once, each into an engine of its own: more notes a minute, and no cache the warmer for it.
"""

import gc
import heapq
import time

from common import arguments, chosen, spread

from sideman.engine.events import Midi
from sideman.models.corpus.midi import read_midi
from sideman.realtime.live.loop import POLL, microseconds
from sideman.realtime.replay.performance import perform
from sideman.realtime.settings import Settings

parser = arguments(__doc__, most=8)
parser.add_argument("--clock", default="follow")
parser.add_argument("--seconds", type=float, default=90)
options = parser.parse_args()
settings = Settings().changed(vars(options))
settings.warm_up()

players, streams = [], []
for index, path in enumerate(chosen(options)):
    file = read_midi(path)
    events = perform(file.melody(), file.tempo_map, settings.clock == "file").events
    first = next(event.time for event in events if isinstance(event, Midi))
    players.append((settings.accompanist(), first - 37_000 * index))
    streams.append([(event.time - players[-1][1], index, event) for event in events])

gc.freeze()
with_chord, every_note = [], []
start = microseconds()
for moment, index, event in heapq.merge(*streams, key=lambda item: item[0]):
    if moment > options.seconds * 1e6:
        break
    while (now := microseconds() - start) < moment:
        for accompanist, offset in players:
            if accompanist.due < now + offset:
                accompanist.advance(now + offset)
        time.sleep(POLL / 1e6)
    accompanist = players[index][0]
    accompanist.advance(event.time)
    before = time.perf_counter_ns()
    answer = accompanist.hear(event)
    answered = time.perf_counter_ns()
    afterthought = accompanist.advance(event.time + 1)
    done = time.perf_counter_ns()
    if isinstance(event, Midi) and event.is_note_on:
        every_note.append((done - before) / 1000)
        for actions, end in ((answer, answered), (afterthought, done)):
            if any(isinstance(action, Midi) for action in actions):
                with_chord.append((end - before) / 1000)
                break
print(f"from a note to its chord:          {spread(with_chord)}")
print(f"all the work that a note sets off: {spread(every_note)}")
