"""Writes down the chords that the band plays by ear, a bar at a time."""

from typing import Any

from sideman.engine.theory.metre import Metre

KEPT, ROW = 32, 4  # bars


class HeardBars:
    def __init__(self) -> None:
        self.bars: list[dict[str, Any]] = []  # Each has its number, its metre, and its chords by their beats from 0.
        self.count = 0  # since it was cleared
        self._chord: list[str] = []  # its symbol and its numeral
        self._beat, self._half_way = 0, 0.0  # the latest, and the time from which a chord belongs to the next

    def clear(self) -> None:
        self.bars, self.count = [], 0

    def hear_chord(self, time: int, symbol: str, numeral: str) -> bool:
        """Returns whether the bars have changed. The first chord after a rest starts them afresh."""
        if symbol and not self._chord:
            self.clear()
        self._chord = [symbol, numeral] if symbol else []
        return bool(self._chord and self.bars and time < self._half_way) and self._write()

    def hear_beat(self, time: int, place: int, metre: str, tempo: float) -> bool:
        """Returns whether the bars have changed."""
        starts_bar, self._beat = not self.bars or place - 1 <= self._beat, place - 1
        self._half_way = time + 30e6 / tempo
        if not self._chord:
            return False
        if starts_bar:
            self.count += 1
            self.bars = self.bars[ROW * (len(self.bars) == KEPT) :]
            self.bars.append({"number": self.count, "chords": []})
        self.bars[-1] |= {"metre": metre, "beats": max(Metre.parse(metre).beats, place)}
        return self._write()

    def _write(self) -> bool:
        before = self.bars[-1]["chords"]
        chords = [chord for chord in before if chord[0] < self._beat]
        if not chords or chords[-1][1:] != self._chord:
            chords.append([self._beat if chords else 0, *self._chord])
        self.bars[-1]["chords"] = chords
        return bool(chords != before)
