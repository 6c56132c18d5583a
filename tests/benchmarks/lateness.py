"""How late the live loop hands scheduled notes to JACK, with the full band following a melody over real ports."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, spread
from stage import melodies, through
from studio import jack_server, playing

WATCHED = """
import atexit, sys
from sideman.realtime.command.main import main
from sideman.realtime.live.desk import Desk, microseconds
from sideman.realtime.live.loop import LiveLoop
from sideman.engine.events import Midi
late, loops, run, perform = [], [], LiveLoop.run, Desk._perform
def watched(desk, now, actions, cause=None):
    due = [action.time for action in actions if type(action) is Midi and action.is_note_on and not cause]
    late.extend([microseconds() - loops[0]._start - due[0]] if due else [])
    perform(desk, now, actions, cause)
Desk._perform, LiveLoop.run = watched, lambda loop, *rest: (loops.append(loop), run(loop, *rest))
atexit.register(lambda: print(*late, file=sys.stderr))
sys.exit(main())
"""

parser = arguments(__doc__, most=3)
parser.add_argument("--seconds", type=float, default=20, help="of each melody")
events = melodies(parser.parse_args())
with jack_server("sideman-benchmark"), tempfile.TemporaryDirectory() as folder:
    os.environ["XDG_CONFIG_HOME"] = folder
    options = "--in", "nothing", "--clock", "follow", "--take", Path(folder, "x.take")
    with playing(*options, command=[sys.executable, "-c", WATCHED]) as process:
        through("sideman", events)
        process.terminate()
        print(f"lateness: {spread(np.array(process.communicate()[1].split(), int))}")
