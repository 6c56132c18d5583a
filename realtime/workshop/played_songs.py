"""Makes a song of something that was played freely: a take, or a MIDI file recorded without a click."""

from pathlib import Path

from sideman.engine.theory.song import Song
from sideman.models.corpus.midi import read_midi
from sideman.realtime.exports.result_as_song import result_as_song
from sideman.realtime.exports.results import Result
from sideman.realtime.replay import virtual
from sideman.realtime.replay.offline_beat import with_heard_beat, with_heard_beats
from sideman.realtime.replay.performance import Performance, perform
from sideman.realtime.settings import NONE, Settings
from sideman.realtime.takes.take import SUFFIX, read_take

TIMING = (
    "clock",
    "click",
    "tempo",
    "metre",
    "elasticity",
    "keep_going",
    "split",
    "tap",
)  # settings that bear on the beat


def read_played(path: Path) -> Song:
    is_take = path.suffix.lower() == SUFFIX
    return result_as_song(take_as_result(path, on_heard_beats=True) if is_take else _on_its_beat(path), str(path))


def take_as_result(path: Path, on_heard_beats: bool) -> Result:
    take = read_take(path)
    performance, actions = Performance(take.events, take.end).as_begun(), take.actions
    if on_heard_beats:
        actions = with_heard_beats(actions, performance, Settings().changed({n: take.settings.get(n) for n in TIMING}))
    return Result(performance, actions, solo=take.settings.get("solo") == str(True))


def _on_its_beat(path: Path) -> Result:
    file = read_midi(path)
    performance = with_heard_beat(perform(file.melody(), file.tempo_map, with_clock=False), Settings())
    return Result(performance, next(virtual.harmonize(performance, Settings(clock="file", song=NONE))))
