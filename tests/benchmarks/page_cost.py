"""What an open page adds from port to port while the full band plays to a DAW.

A rhythmic pattern answers few notes, so this times every note's thru, which passes through the same loop.
"""

import os
import tempfile
from contextlib import ExitStack

from common import arguments, spread
from stage import delivered, melodies, through
from studio import chromium, jack_server, playing

parser = arguments(__doc__, most=1)
parser.add_argument("--seconds", type=float, default=70, help="of each melody")
events = melodies(parser.parse_args())
with jack_server("sideman-benchmark"), tempfile.TemporaryDirectory() as folder:
    os.environ |= {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
    for page in (False, True):
        with ExitStack() as stack:
            process = stack.enter_context(playing("--in", "nothing", "--sound", "daw", "--thru", page=page))
            if page:
                stack.enter_context(chromium(process.address))
            sent, received = through("sideman", events)
        own = [message for message in received if not message.data[0] & 15]
        pairs = delivered(events, own, "there and back")
        latencies = [own[b].time - sent[a] for a, b in pairs if events[a].is_note_on]
        setting = "the page open" if page else "no page"
        print(f"{setting}, under {len(received) - len(own)} band messages: {spread(latencies)}")
