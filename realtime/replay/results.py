"""The three files that `replay` and `harmonize` write: MIDI, chord labels and beats."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import mido

from sideman.engine.events import MELODY, PARTS, Action, Beat, Harmony, Midi
from sideman.engine.pulse.timeline import SECOND
from sideman.models.corpus.midi import TempoMap
from sideman.models.store.files import write_whole
from sideman.realtime.replay.performance import Performance
from sideman.realtime.sounding import Sounding

SUFFIXES = ".mid", ".lab", ".beats"
TICKS_PER_QUARTER = 960


def result_paths(folder: Path, name: str) -> list[Path]:
    return [folder / (name + suffix) for suffix in SUFFIXES]


def write_results(paths: Sequence[Path], performance: Performance, actions: Sequence[Action]) -> None:
    beats = "".join(f"{action.time / SECOND:.6f}\t{action.place}\n" for action in actions if isinstance(action, Beat))
    labels = "".join(f"{start / SECOND:.6f}\t{end / SECOND:.6f}\t{label}\n" for start, end, label in spans(actions))
    for path, content in zip(paths, (_midi(performance, actions), labels.encode(), beats.encode()), strict=True):
        write_whole(path, content)


def spans(actions: Iterable[Action]) -> list[tuple[int, int, str]]:
    """The start, end and Harte label of each chord."""
    found = []
    last = None
    for action in actions:
        if isinstance(action, Harmony) and (last is None or action.chord != last.chord):
            if last and last.chord and action.time > last.time:
                found.append((last.time, action.time, last.chord.label(last.key)))
            last = action
    return found


def _midi(performance: Performance, actions: Sequence[Action]) -> bytes:
    source = performance.tempo_map or TempoMap(TICKS_PER_QUARTER, {}, {})
    scale = -(-TICKS_PER_QUARTER // source.ticks_per_quarter)  # coarse ticks would move the chords
    conductor = [(tick, mido.MetaMessage("set_tempo", tempo=tempo)) for tick, tempo in source.tempos.items()]
    if performance.tempo_map:
        for tick, metre in source.metres.items():
            conductor.append((tick, mido.MetaMessage("time_signature", **metre._asdict())))
    file = mido.MidiFile(ticks_per_beat=source.ticks_per_quarter * scale)
    file.tracks.append(_track(sorted(((tick * scale, meta) for tick, meta in conductor), key=lambda pair: pair[0])))
    parts: dict[int, list[Midi]] = {MELODY: _melody(performance)}
    for action in actions:
        if isinstance(action, Midi) and action.data[0] < 0xF0:
            parts.setdefault(action.data[0] & 0x0F, []).append(action)
    for channel, messages in sorted(parts.items()):
        ticks = (source.tick_at([message.time for message in messages]) * scale).round().astype(int).tolist()
        track = _track(zip(ticks, (mido.Message.from_bytes(message.data) for message in messages), strict=True))
        track.name = PARTS[channel]
        file.tracks.append(track)
    file.save(file=(buffer := io.BytesIO()))
    return buffer.getvalue()


def _melody(performance: Performance) -> list[Midi]:
    """What was played, on the melody's channel, with whatever it left sounding released."""
    played = [event for event in performance.events if isinstance(event, Midi) and event.data[0] < 0xF0]
    melody = [Midi(time, (data[0] & 0xF0 | MELODY, *data[1:])) for time, data in played]
    sounding = Sounding()
    for message in melody:
        sounding.note(message.data)
    return melody + [Midi(max(performance.end, melody[-1].time), data) for data in sounding.releases()]


def _track(messages: Iterable[tuple[int, mido.Message]]) -> mido.MidiTrack:
    track, now = mido.MidiTrack(), 0
    for tick, message in messages:
        message.time, now = tick - now, tick
        track.append(message)
    return track
