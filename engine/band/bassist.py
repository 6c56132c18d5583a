"""Turns a pattern's degrees into a bass line."""

from sideman.engine.band.patterns import WALK
from sideman.engine.theory.chords import QUALITIES, Chord

LOWEST, HIGHEST = 28, 52


class Bassist:
    def __init__(self) -> None:
        self.goal: int | None = None  # the root that is expected next
        self.offer: int | None = None  # a pitch class to walk to
        self._chord, self._home, self._fresh = Chord(0), 36, True
        self._last = self._before = 36

    def take_up(self, chord: Chord, home: int) -> None:
        """`home` is the chord's bass as it was voiced. The next note will be that, whatever the pattern says."""
        self._fresh |= chord != self._chord
        self._chord, self._home = chord, home

    def note(self, degree: int, beats_left: int, on_downbeat: bool = False) -> int:
        """`beats_left` counts those after this one in the bar."""
        if self._fresh or degree == 1 or (degree == WALK and on_downbeat):
            pitch = self._near(self._home) if degree == WALK else self._home
        else:
            pitch = self._walk(beats_left) if degree == WALK else self._degree(degree)
        self._fresh, self._before, self._last = False, self._last, pitch
        return pitch

    def _degree(self, degree: int) -> int:
        intervals = QUALITIES[self._chord.quality].intervals
        seventh = next((interval for interval in intervals if interval > 9), 12)
        sixth = 9 if intervals[1:3] == (4, 7) else seventh
        above = {3: intervals[1], 5: intervals[:3][-1], 6: sixth, 7: seventh, 8: 12}[degree]
        pitch = self._home - self._chord.bass + above
        return pitch - 12 * (pitch > HIGHEST - 4 * (degree == 5)) + 12 * (pitch < LOWEST)

    def _walk(self, beats_left: int) -> int:
        if self.offer is not None:
            return self._near(self.offer)
        tones = [pitch for pitch in range(LOWEST, HIGHEST + 1) if pitch % 12 in self._chord.tones]
        aim = self._near(self.goal) if self.goal is not None and not beats_left else self._last
        onward = 1 if self._last > self._before else -1
        return min(
            (pitch for pitch in tones if pitch not in (self._last, aim)),
            key=lambda pitch: abs(pitch - aim - 2 * onward * bool(beats_left)) + 3 * (pitch == self._before),
        )

    def _near(self, pitch: int) -> int:
        octaves = range(LOWEST + (pitch - LOWEST) % 12, HIGHEST + 1, 12)
        return min(octaves, key=lambda other: abs(other - self._last) + abs(other - 40) / 3)
