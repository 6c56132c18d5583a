"""Renders a performance as sound, through FluidSynth."""

from sideman.realtime.exports.midi import multitrack
from sideman.realtime.exports.results import Result
from sideman.realtime.system.fluidsynth import rendered


def render(result: Result) -> bytes:
    return rendered(multitrack(result), result.soundfont)
