"""Multitrack MIDI on the performance's own time axis, with a tempo map that puts its bar lines where they were kept."""

import io
from collections.abc import Iterable

import mido
import numpy as np

from sideman.engine.events import PARTS
from sideman.models.corpus.midi import TempoMap
from sideman.realtime.exports.grid import Grid
from sideman.realtime.exports.results import Result

TICKS_PER_QUARTER, SLOWEST_QUARTER = 960, 2**24 - 1


class _Packed(mido.Message):  # type: ignore[misc]
    """Spares mido from checking, unpacking and packing again each message, which would take most of a replay's time."""

    type, is_meta, is_realtime = "packed", False, False

    def __init__(self, data: tuple[int, ...], time: int) -> None:
        self.__dict__.update(data=data, time=time)

    def bytes(self) -> tuple[int, ...]:
        return self.data  # type: ignore[no-any-return]


def multitrack(result: Result) -> bytes:
    source = result.performance.tempo_map or _tempo_map(Grid(result.beats, result.performance.end))
    scale = -(-TICKS_PER_QUARTER // source.ticks_per_quarter)  # coarse ticks would move the chords
    conductor = [(tick, mido.MetaMessage("set_tempo", tempo=tempo)) for tick, tempo in source.tempos.items()]
    conductor += [
        (tick, mido.MetaMessage("time_signature", **metre._asdict())) for tick, metre in source.metres.items()
    ]
    conductor.sort(key=lambda pair: pair[0])
    file = mido.MidiFile(ticks_per_beat=source.ticks_per_quarter * scale)
    waits = _waits(tick * scale for tick, _ in conductor)
    file.tracks.append([meta.copy(time=wait) for wait, (_, meta) in zip(waits, conductor, strict=True)])
    for channel, messages in result.parts.items():
        waits = _waits((source.tick_at([message.time for message in messages]) * scale).round())
        packed = (_Packed(message.data, wait) for wait, message in zip(waits, messages, strict=True))
        file.tracks.append([mido.MetaMessage("track_name", name=PARTS[channel]), *packed])
    file.save(file=(buffer := io.BytesIO()))
    return buffer.getvalue()


def _waits(ticks: Iterable[float]) -> list[int]:
    waits: list[int] = np.diff(np.fromiter(ticks, np.int64), prepend=0).tolist()
    return waits


def _tempo_map(grid: Grid) -> TempoMap:
    tempos, metres, tick = {}, {}, 0
    lengths, tempo, metre = np.diff(grid.times).tolist(), 0, None
    for bar in grid.bars:
        if bar.metre != metre:
            metres[tick] = metre = bar.metre
        for length in lengths[bar.first : bar.first + bar.beats]:
            if (new := min(max(round(length / bar.quarters), 1), SLOWEST_QUARTER)) != tempo:
                tempos[tick] = tempo = new
            tick += round(bar.quarters * TICKS_PER_QUARTER)
    return TempoMap(TICKS_PER_QUARTER, tempos, metres)
