"""`sideman replay` and `sideman harmonize`."""

import sys
from argparse import Namespace
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from sideman.engine.errors import SidemanError
from sideman.engine.events import Action, Beat, Harmony
from sideman.models.corpus.midi import read_midi
from sideman.realtime.command.main import explain
from sideman.realtime.replay import virtual
from sideman.realtime.replay.performance import Performance, perform
from sideman.realtime.replay.results import result_paths, spans, write_results
from sideman.realtime.settings import Settings
from sideman.realtime.takes.take import SUFFIX, read_take

MOST_VARIATIONS = 12
Accompany = Callable[[Performance, Settings], Iterator[list[Action]]]


def replay(options: Namespace) -> int:
    timings, latencies = array("q"), array("q")
    warm: set[Settings] = set()

    def on_virtual_clock(performance: Performance, settings: Settings) -> Iterator[list[Action]]:
        if settings not in warm:
            settings.warm_up()
            warm.add(settings)
        yield virtual.replay(performance, settings.accompanist(), timings)

    def through_ports(performance: Performance, settings: Settings) -> Iterator[list[Action]]:
        from sideman.realtime.live.backend import choose_api
        from sideman.realtime.replay.wired import play_through_ports

        api = choose_api(options.api)
        next(on_virtual_clock(performance, settings))
        wired = play_through_ports(performance, settings, api)
        latencies.extend(1000 * latency for latency in wired.latencies)
        yield wired.actions

    status = _accompany_all(options, Settings(), through_ports if options.realtime else on_virtual_clock)
    if timings:
        print(f"Engine time per event: {_spread(timings)} ({len(timings)} events)")
    if latencies:
        print(f"Latency from port to port, note to chord: {_spread(latencies)} ({len(latencies)} chords)")
    elif options.realtime and not status:
        print("No chord sounded with a note, so there is no latency to report; try --pattern block")
    return status


def harmonize(options: Namespace) -> int:
    if not 1 <= options.variations <= MOST_VARIATIONS:
        raise SidemanError(f"--variations takes a number from 1 to {MOST_VARIATIONS}")
    return _accompany_all(options, Settings(clock="file"), virtual.harmonize, options.variations)


def _spread(nanoseconds: Sequence[int]) -> str:
    return "p50 {:.3f} ms, p99 {:.3f} ms, worst {:.3f} ms".format(*np.percentile(nanoseconds, [50, 99, 100]) / 1e6)


def _accompany_all(options: Namespace, defaults: Settings, accompany: Accompany, versions: int = 1) -> int:
    """One bad file does not stop the others."""
    defaults.changed(vars(options)).load_styles()  # a bad option or model is reported once
    if options.out.exists() and not options.out.is_dir():
        raise SidemanError(f"--out names a folder, and {options.out} is a file")
    status = 0
    files = options.files
    targets = iter(list(_targets([path for path in files for _ in range(versions)], options.out)))
    for path in files:
        own_targets = list(islice(targets, versions))
        try:
            performance, settings = _read(path, options, defaults)
            for paths, actions in zip(own_targets, accompany(performance, settings), strict=False):
                write_results(paths, performance, actions)
                print(f"{path}: {_summary(actions)} -> {paths[0]}")
        except (SidemanError, OSError) as error:
            print(f"sideman: {f'{path}: ' * isinstance(error, SidemanError)}{explain(error)}", file=sys.stderr)
            status = 1
    return status


def _targets(files: Sequence[Path], folder: Path) -> Iterator[list[Path]]:
    """Names that overwrite neither each other nor any input."""
    inputs = {(status.st_dev, status.st_ino) for status in (path.stat() for path in files if path.exists())}
    taken: set[str] = set()
    for path in files:
        name, copy = path.stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{path.stem}-{copy}"
        taken.add(name.casefold())
        targets = result_paths(folder, name)
        if targets[0].exists() and (targets[0].stat().st_dev, targets[0].stat().st_ino) in inputs:
            raise SidemanError(f"writing {targets[0]} would overwrite an input; choose another folder for --out")
        yield targets


def _read(path: Path, options: Namespace, defaults: Settings) -> tuple[Performance, Settings]:
    if path.suffix.lower() == SUFFIX:
        take = read_take(path)
        recorded = Settings().changed(take.settings)
        settings = recorded.changed(vars(options))
        if settings.clock in ("file", "link") and settings.clock != recorded.clock:
            raise SidemanError(f"it was not played with --clock {settings.clock}; leave that out")
        if settings == recorded and settings.digests() != take.models:
            print(f"{path}: the models have changed since it was played, so its chords may differ", file=sys.stderr)
        return Performance(take.events, take.end), settings
    settings = defaults.changed(vars(options))
    if settings.clock in ("midi", "link"):
        raise SidemanError(f"a MIDI file carries no --clock {settings.clock}; --clock file takes its tempo map")
    file = read_midi(path)
    track = file.find(options.track) if options.track else file.melody()
    if len(file.tracks) > 1:
        print(f"{path}: the melody is taken from track {file.describe(track)}; --track chooses another")
    return perform(track, file.tempo_map, settings.clock == "file", settings.metre), settings


def _summary(actions: Sequence[Action]) -> str:
    chords = spans(actions)
    changes = [action for action in actions if isinstance(action, Harmony)]
    beats = [action for action in actions if isinstance(action, Beat)]
    facts = [f"{len(chords)} chord{'s' * (len(chords) != 1)}"]
    if changes and changes[-1].key:
        facts.append(f"ending in {changes[-1].key}")
    if beats:
        facts.append(f"{beats[-1].metre} at {np.median([beat.tempo for beat in beats]):.0f} bpm")
    return ", ".join(facts)
