"""Reading standard MIDI files."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic
from numpy.typing import ArrayLike

from sideman.engine.compiled import Array
from sideman.engine.errors import SidemanError
from sideman.engine.pulse.timeline import SECOND
from sideman.engine.theory.metre import Metre
from sideman.models.corpus.song import NOTE

LARGEST, LONGEST = 64 * 2**20, 12 * 3600 * SECOND
MOST_CHUNKS, END_OF_TRACK = 1000, b"\xff\x2f\x00"
RELEASES = bytes(byte for channel in range(16) for pitch in range(128) for byte in (0x80 | channel, pitch, 0, 0))
USUAL_TEMPO = 500_000  # microseconds a quarter note, until a file says otherwise


class Track(NamedTuple):
    """One channel of one of the file's tracks. Times are in ticks."""

    name: str
    notes: Array  # NOTE, in order
    controls: Array  # int (n, 3): tick, controller, value
    bends: Array  # int (n, 2): tick, value from -8192


class TempoMap:
    def __init__(self, ticks_per_quarter: int, tempos: dict[int, int], metres: dict[int, Metre]) -> None:
        """Both by tick; a tempo is in microseconds a quarter note."""
        self.ticks_per_quarter = ticks_per_quarter
        self.tempos = dict(sorted(({0: USUAL_TEMPO} | tempos).items()))
        self.metres = dict(sorted(({0: Metre()} | metres).items()))
        self._ticks = np.array(list(self.tempos), float)
        self._rates = np.array(list(self.tempos.values())) / ticks_per_quarter
        self._times = np.concatenate([[0], np.cumsum(np.diff(self._ticks) * self._rates[:-1])])
        self._metre_ticks = list(self.metres)

    def time_of(self, ticks: ArrayLike) -> Array:
        """In microseconds."""
        index = np.searchsorted(self._ticks, ticks, "right") - 1
        return np.asarray(self._times[index] + np.subtract(ticks, self._ticks[index]) * self._rates[index])

    def tick_at(self, times: ArrayLike) -> Array:
        index = np.searchsorted(self._times, times, "right") - 1
        return np.asarray(self._ticks[index] + np.subtract(times, self._times[index]) / self._rates[index])

    def tempo_at(self, tick: float) -> int:
        return self.tempos[int(self._ticks[np.searchsorted(self._ticks, tick, "right") - 1])]

    def metre_at(self, tick: float) -> tuple[int, Metre]:
        """The time signature in force, and the tick at which it began."""
        start = self._metre_ticks[bisect_right(self._metre_ticks, tick) - 1]
        return start, self.metres[start]


class MidiFile(NamedTuple):
    tracks: list[Track]  # those with pitched notes
    tempo_map: TempoMap

    def melody(self) -> Track:
        """The track that is named for the melody, or else sounds most like one: high, long and in single notes."""

        def likeness(track: Track) -> tuple[bool, float]:
            starts = np.unique(track.notes["start"])
            named = bool(re.search(r"melod|vocal|voice|\blead\b(?! g)|sopran", track.name, re.IGNORECASE))
            single = len(starts) / len(track.notes)
            return named, min(track.notes["pitch"].mean(), 76) + 24 * single + 6 * np.log(len(starts))

        return max(self.tracks, key=likeness)

    def bass(self) -> Track:
        return min(self.tracks, key=lambda track: track.notes["pitch"].mean())

    def find(self, wanted: str) -> Track:
        """By name, or by number among the tracks with pitched notes."""
        for number, track in enumerate(self.tracks, 1):
            if wanted.strip().casefold() in (str(number), track.name.casefold()):
                return track
        raise SidemanError(f"it has no track {wanted!r}; choose from {', '.join(map(self.describe, self.tracks))}")

    def describe(self, track: Track) -> str:
        number = next(number for number, other in enumerate(self.tracks, 1) if other is track)
        return f"{number} ({track.name!r})" if track.name else str(number)


def read_midi(path: Path) -> MidiFile:
    if path.stat().st_size > LARGEST:
        raise SidemanError(f"it is larger than the limit of {LARGEST >> 20} MB")
    try:
        score = symusic.Score.from_midi(_with_releases(path.read_bytes()))
    except (RuntimeError, ValueError) as error:
        raise SidemanError("it is not a MIDI file, or is damaged") from error
    if score.ticks_per_quarter <= 0:
        raise SidemanError("it is damaged: a quarter note has no length")
    tempo_map = TempoMap(
        score.ticks_per_quarter,
        {tempo.time: tempo.mspq for tempo in score.tempos if tempo.mspq > 0},
        {m.time: Metre(m.numerator, m.denominator) for m in score.time_signatures if m.numerator and m.denominator},
    )
    tracks = [_track(track) for track in score.tracks if len(track.notes) and not track.is_drum]
    if not tracks:
        raise SidemanError("it has only drums" if score.note_num() else "it has no notes")
    if score.start() < 0 or tempo_map.time_of(score.end()) > LONGEST:
        raise SidemanError(f"it is longer than the limit of {LONGEST // SECOND // 3600} hours")
    return MidiFile(tracks, tempo_map)


def _with_releases(content: bytes) -> bytes:
    """Releases every key at the end of each track, since symusic drops a note that is never released."""
    chunks: list[bytes] = []
    start = 0
    while start + 8 <= len(content) and len(chunks) < MOST_CHUNKS:
        end = start + 8 + int.from_bytes(content[start + 4 : start + 8])
        chunk, start = content[start:end], end
        if chunk.startswith(b"MTrk") and chunk.endswith(END_OF_TRACK) and end <= len(content):
            body = chunk[8 : -len(END_OF_TRACK)] + RELEASES + END_OF_TRACK
            chunk = b"MTrk" + len(body).to_bytes(4) + body
        chunks.append(chunk)
    return b"".join(chunks) + content[start:]


def _track(track: symusic.Track) -> Track:
    columns = track.notes.numpy()
    notes = np.zeros(len(track.notes), NOTE)
    notes["start"], notes["pitch"], notes["velocity"] = columns["time"], columns["pitch"], columns["velocity"]
    notes["end"] = notes["start"] + columns["duration"]
    controls, bends = track.controls.numpy(), track.pitch_bends.numpy()
    return Track(
        track.name.strip(),
        notes[np.argsort(notes["start"], kind="stable")],
        np.column_stack([controls["time"], controls["number"], controls["value"]]),
        np.column_stack([bends["time"], bends["value"]]),
    )
