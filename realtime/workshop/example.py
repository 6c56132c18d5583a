"""Gives the page its example tune."""

import mido

from sideman.realtime.example import EXAMPLE


def messages() -> list[tuple[float, list[int]]]:
    """Returns each message, after the seconds since the one before."""
    return [(message.time, message.bytes()) for message in mido.MidiFile(EXAMPLE)]
