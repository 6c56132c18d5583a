"""Implements `sideman replay` and `sideman harmonize`."""

import sys
from argparse import Namespace
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from sideman.engine.base.errors import SidemanError, explain
from sideman.engine.events import Action, Following, Harmony, Order
from sideman.engine.time.units import SECOND
from sideman.models.base.text_files import title_of
from sideman.models.corpus.file_grid import keeps_to_grid
from sideman.models.corpus.hands import is_one_line
from sideman.models.corpus.midi import MidiFile, Track, read_midi
from sideman.models.corpus.pickup import pickup_of
from sideman.models.corpus.sequenced import SIDECARS
from sideman.models.corpus.song import retimed
from sideman.realtime import lineup
from sideman.realtime.command.outputs import Outputs, distinct_names
from sideman.realtime.exports.formats import ALWAYS
from sideman.realtime.exports.results import Result
from sideman.realtime.learning.learner import Learner
from sideman.realtime.live.warmup import warm_up
from sideman.realtime.replay import virtual
from sideman.realtime.replay.offline_beat import is_counted_in, with_heard_beat
from sideman.realtime.replay.performance import Performance, perform
from sideman.realtime.rig import Rig
from sideman.realtime.settings import NONE, Settings
from sideman.realtime.sound.recording import is_recording, read_recording
from sideman.realtime.system.fluidsynth import fluidsynth
from sideman.realtime.takes.take import SUFFIX, read_take

MOST_VARIATIONS = 12
Accompany = Callable[[Performance, Settings], Iterator[list[Action]]]
_warm_up = cache(warm_up)
A_MOMENT = 8 * SECOND


def replay(options: Namespace) -> int:
    timings, latencies = array("q"), array("q")

    def on_virtual_clock(performance: Performance, settings: Settings) -> Iterator[list[Action]]:
        _warm_up(settings)
        learn = Learner(settings).hear if performance.held is None else None
        yield virtual.replay(performance, Rig(settings, held=performance.held), timings, learn)

    def through_ports(performance: Performance, settings: Settings) -> Iterator[list[Action]]:
        from sideman.realtime.ports.systems import choose_api
        from sideman.realtime.replay.through_ports import play_through_ports

        api = choose_api(options.api)
        next(on_virtual_clock(performance, settings))
        replayed = play_through_ports(performance, settings, api)
        latencies.extend(1000 * latency for latency in replayed.latencies)
        yield replayed.actions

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
    defaults = Settings(clock="file", song=NONE if options.variations > 1 else None)
    return _accompany_all(options, defaults, virtual.harmonize, options.variations)


def _spread(nanoseconds: Sequence[int]) -> str:
    return "p50 {:.3f} ms, p99 {:.3f} ms, worst {:.3f} ms".format(*np.percentile(nanoseconds, [50, 99, 100]) / 1e6)


def _accompany_all(options: Namespace, defaults: Settings, accompany: Accompany, versions: int = 1) -> int:
    """Accompanies each file, and returns the exit status. One bad file does not stop the others."""
    settings, files, status = defaults.changed(vars(options)), options.files, 0
    _warm_up(replace(settings, tempo=None))  # This also reports a bad option once, not for each file.
    lineup.current_song(settings)
    if versions > 1 and lineup.form_filter(settings) and not settings.solo:
        raise SidemanError("a grammar has one harmonization; --variations needs another style, or --solo")
    if options.out.exists() and not options.out.is_dir():
        raise SidemanError(f"--out names a folder, and {options.out} is a file")
    if ".wav" in options.also:
        fluidsynth(options.soundfont)
    names = distinct_names(path for path in files for _ in range(versions))
    targets = [[options.out / (name + suffix) for suffix in (*ALWAYS, *options.also)] for name in names]
    scores = [path for path in files if path.suffix.lower() != SUFFIX and not is_recording(path)]
    sidecars = [path.with_suffix(end) for path in scores for end in SIDECARS]
    outputs = Outputs(options.force, files + sidecars)
    for number, path in enumerate(files):
        try:
            own = targets[number * versions : (number + 1) * versions]
            for target in chain(*own):
                outputs.check(target)
            performance, settings = _read(path, options, defaults)
            for paths, actions in zip(own, accompany(performance, settings), strict=False):
                result = Result(
                    performance, actions, title_of(path), settings.solo, options.soundfont, settings.transpose
                )
                begun = replace(result, performance=performance.as_begun())
                for target in paths:  # Only the MIDI file shows how late a note was known.
                    outputs.write(target, (result if target.suffix == ".mid" else begun).render(target.suffix))
                print(f"{path}: {_summary(result)} -> {paths[0]}")
        except (SidemanError, OSError) as error:
            print(f"sideman: {f'{path}: ' * isinstance(error, SidemanError)}{explain(error)}", file=sys.stderr)
            status = 1
    return status


def _read(path: Path, options: Namespace, defaults: Settings) -> tuple[Performance, Settings]:
    if path.suffix.lower() == SUFFIX:
        take = read_take(path)
        recorded = Settings().changed(take.settings)
        settings = recorded.changed(vars(options))
        if settings.clock in ("file", "link") and settings.clock != recorded.clock:
            raise SidemanError(f"it was not played with --clock {settings.clock}; leave that out")
        if settings == recorded and lineup.digests(settings) != take.models:
            print(f"{path}: the models have changed since it was played, so its chords may differ", file=sys.stderr)
        events = [e for e in take.events if not isinstance(e, Order) or getattr(options, e.name, None) is None]
        settings = replace(settings, song=options.song or defaults.song or settings.song)
        performance = Performance(events, take.end, held=None if options.song or options.songbook else take.songs)
        return performance.as_begun() if defaults.clock == "file" else performance, settings
    settings = defaults.changed(vars(options))
    if is_recording(path):
        if settings.clock in ("midi", "link") or (settings.clock == "file" and options.clock):
            raise SidemanError(f"a recording carries no --clock {settings.clock}; try follow, or fixed with --tempo")
        return _read_sound(path, settings, reads_ahead=defaults.clock == "file")
    if settings.clock in ("midi", "link"):
        raise SidemanError(f"a MIDI file carries no --clock {settings.clock}; --clock file takes its tempo map")
    file = read_midi(path)
    if settings.metre:
        file = file._replace(tempo_map=file.tempo_map.with_metres({0: settings.metre}))
    track = file.find(options.track) if options.track else file.bass() if settings.solo else file.melody()
    if len(file.tracks) > 1:
        part = "bass" if settings.solo else "melody"
        print(f"{path}: the {part} is taken from track {file.describe(track)}; --track chooses another")
    if defaults.clock == "file":  # Only harmonize may read ahead.
        quarters = retimed(track.notes, lambda ticks: ticks / file.tempo_map.ticks_per_quarter)
        if settings.split is None and is_one_line(quarters):
            settings = replace(settings, split=0)  # Then no overlap is taken for a left hand.
        if settings.clock == "follow" or not options.clock:
            return _on_its_beat(path, file, track, settings)
    if settings.clock == "file" and not file.has_beats:
        raise SidemanError("it is timed in SMPTE frames, which give no beat; try --clock follow")
    return perform(track, file.tempo_map, settings.clock == "file"), settings


def _read_sound(path: Path, settings: Settings, reads_ahead: bool) -> tuple[Performance, Settings]:
    events, end, is_whole = read_recording(path)
    if not is_whole:
        print(f"{path}: it is damaged, and was read only as far as {end / SECOND:.0f} s", file=sys.stderr)
    end = events[-1].time if reads_ahead else max(end, events[-1].time)  # Live, nobody knows a note for the last.
    performance = Performance(list(events), end, ends_tune=True)
    settings = replace(settings, split=0)  # A voice has no left hand.
    if not reads_ahead:
        return performance, settings
    performance = performance.as_begun()
    return (performance, settings) if settings.clock == "fixed" else _by_ear(performance, settings)


def _on_its_beat(path: Path, file: MidiFile, track: Track, settings: Settings) -> tuple[Performance, Settings]:
    """Reads the whole file for its beat: the file's own if that is the music's, or else the one that is heard."""
    if settings.clock == "file" and file.has_beats:
        if keeps_to_grid(file, track, pickup := pickup_of(file, track)):
            if pickup:
                print(f"{path}: it starts with a pickup, so the bar lines are moved; --clock file keeps the file's")
            return perform(track, file.tempo_map, True, pickup), settings
        print(f"{path}: its notes do not keep to its tempo, so the beat is found by ear; --clock file keeps the file's")
    return _by_ear(perform(track, file.tempo_map, False), settings)


def _by_ear(performance: Performance, settings: Settings) -> tuple[Performance, Settings]:
    following = replace(settings, clock="follow")
    if is_counted_in(performance, settings.tap) or virtual.known_song(performance, following):
        return performance, following
    heard = with_heard_beat(performance, following)
    return heard, replace(settings, clock="file", tempo=None)


def _songs_followed(result: Result) -> list[str]:
    """Returns their titles, but not of those that the band only tried for a moment."""
    changes = [action for action in result.actions if type(action) is Following]
    spans: Counter[str] = Counter()
    for change, following in pairwise([*changes, *result.actions[-1:]]):
        if type(change) is Following and change.song and not change.song.is_learned:
            spans[change.song.title] += following.time - change.time
    return [title for title, span in spans.items() if span > min(A_MOMENT, result.actions[-1].time / 4)]


def _summary(result: Result) -> str:
    chords, beats = result.chords, result.beats
    facts = [*(f'"{title}"' for title in _songs_followed(result)), f"{len(chords)} chord{'s' * (len(chords) != 1)}"]
    if keys := [action.key for action in result.actions if type(action) is Harmony and action.key]:
        facts.append(f"ending in {keys[-1]}")
    if beats:
        facts.append(f"{beats[-1].metre} at {np.median([beat.tempo for beat in beats]):.0f} bpm")
    return ", ".join(facts)
