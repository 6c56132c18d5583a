"""Writes the lines of JSON in which a source of sound speaks to the sound process.

A source sends ["open", name, rate, channels], then ["sound", time, samples] for each block, and at last ["close", why].
The time is that of the block's last sample on the real clock, and the samples are float32 in base 64.
"""

import json
from base64 import b64encode

LOWEST_RATE, HIGHEST_RATE = 4000, 768_000


def line(*words: object) -> bytes:
    return json.dumps(words).encode() + b"\n"


def sound_line(time: int, samples: bytes) -> bytes:
    return line("sound", time, b64encode(samples).decode())
