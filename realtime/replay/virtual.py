"""Drives the engine from a virtual clock."""

from array import array
from collections.abc import Iterator
from time import perf_counter_ns

from sideman.engine.accompanist import Accompanist
from sideman.engine.events import Action
from sideman.engine.harmony.hindsight import RehearsedHarmonizer
from sideman.realtime.replay.performance import Performance
from sideman.realtime.settings import Settings


def replay(performance: Performance, accompanist: Accompanist, timings: "array[int] | None" = None) -> list[Action]:
    """What the band would have played live. The nanoseconds spent on each event are added to `timings`."""
    actions: list[Action] = []
    for event in performance.events:
        if event.time > performance.end:
            break
        actions += accompanist.advance(event.time)
        start = perf_counter_ns()
        actions += accompanist.hear(event)
        actions += accompanist.advance(event.time)  # the thinking that follows the answer
        if timings is not None:
            timings.append(perf_counter_ns() - start)
    return actions + accompanist.stop(performance.end)


def harmonize(performance: Performance, settings: Settings) -> Iterator[list[Action]]:
    """What the band plays once it has heard the whole melody: the best harmonization, and then ever more others."""
    harmonizer = RehearsedHarmonizer(settings.load_styles(), settings.taste)
    replay(performance, settings.accompanist(harmonizer))
    while True:
        harmonizer.rehearse()
        yield replay(performance, settings.accompanist(harmonizer))
