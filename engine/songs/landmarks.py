"""What a band knows of a song beyond its chords: where its phrases start, where its melody rests, and how it ends."""

import math
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise

from sideman.engine.songs.form import Form
from sideman.engine.time.bearings import INTERLUDE, PHRASE, PICKUP, Bearings, Tune

ON_THE_BEAT = 0.05  # beats by which a written note may be off it
LONGEST_INTRODUCTION = 10  # seconds


class Landmarks:
    def __init__(self, form: Form) -> None:
        self._song, self._form = (song := form.song), form
        self._starts: list[float] = song.melody["start"].tolist()
        self.top = self._downbeat(self._starts[0] if self._starts else 0)  # of the first full bar
        lines = [beat for beat in range(self.top, self.top + form.length) if not form.bar(beat)[0]]
        self._lines = lines or [self.top]
        entries = [after for before, after in pairwise(self._starts) if after - before > INTERLUDE * self._beats(after)]
        starts = (self._downbeat(beat) for beat in (*(beat for beat, _ in song.sections), *entries))
        self._sections = sorted({0, len(self._lines), *(bisect_left(self._lines, beat) for beat in starts)})
        self.last = self._last_chord() if self._starts and not song.is_learned else math.inf  # the last chord's beat

    @property
    def introduction(self) -> int:
        """Returns the beats of the last bars that make one: a phrase, or half of a slow one."""
        beats = self._beats(self.top)
        return beats * (PHRASE if PHRASE * beats * 60 / self._song.tempo <= LONGEST_INTRODUCTION else PHRASE // 2)

    @property
    def entry(self) -> int:
        """Returns the first beat that needs the melody to have begun, counted from the start of the introduction."""
        return math.ceil(self._starts[0] - ON_THE_BEAT) - self.top + self.introduction

    def within(self, beat: float) -> float:
        """Returns the same place in the round that starts at the top."""
        return (beat - self.top) % self._form.length + self.top

    def bearings(self, beat: int) -> Bearings:
        """Returns the bar alone."""
        bar = max(bisect_right(self._lines, self.within(beat)) - 1, 0)
        start, end = self._sections[(index := bisect_right(self._sections, bar)) - 1 : index + 1]
        return Bearings(bar - start, end - start)

    def room(self, beat: int) -> float:
        """Returns how far off the melody's next note is."""
        beat = self._form.within(beat)
        index = bisect_left(self._starts, beat - ON_THE_BEAT)
        return float(self._starts[index] if index < len(self._starts) else self._starts[0] + self._form.length) - beat

    def ending(self, beat: int) -> float:
        """Returns how far off the last chord is, or infinity once it has passed."""
        ahead = self.last - self._form.within(beat)
        return ahead if ahead > ON_THE_BEAT else 0.0 if ahead > -ON_THE_BEAT else math.inf

    def may_slow_down(self, beat: float) -> bool:
        """Returns whether a beat is in the last bar before the last chord."""
        return 0 <= self.last - beat <= self._beats(beat)

    def tune(self, beat: int, shift: int) -> Tune:
        """Returns the melody's notes that start in a beat, in the octave that is nearest to the written one."""
        beat, shift = self._form.within(beat), (shift + 5) % 12 - 5
        first, stop = (bisect_left(self._starts, at - ON_THE_BEAT) for at in (beat, beat + 1))
        notes = self._song.melody[first:stop].tolist()
        return tuple((max(start - beat, 0), end - start, pitch + shift) for start, end, pitch, _ in notes)

    def _beats(self, beat: float) -> int:
        return self._form.bar(math.floor(beat))[1].beats

    def _downbeat(self, beat: float) -> int:
        """Returns the downbeat of the bar that a note starts, or is the pickup to."""
        place, metre = self._form.bar(whole := math.floor(beat + ON_THE_BEAT))
        return whole - place + metre.beats * (place + beat - whole >= PICKUP * metre.beats)

    def _last_chord(self) -> float:
        """That is with the last note, unless the chords move on under it before they come home."""
        start, end, chords = self._starts[-1], self._song.melody["end"][-1], self._song.chords
        under = [chord for chord in chords if chord.end > start + ON_THE_BEAT and chord.start < end - 0.5]
        home = self._song.key.tonic if self._song.key else under and under[-1].root
        changes = [chord for before, chord in pairwise([None, *under]) if chord and chord[2:] != (before or ())[2:]]
        arrival = max((chord.start for chord in changes if chord.root == home), default=start)
        return float(arrival if arrival > start + 1 - ON_THE_BEAT else start)


landmarks_of = lru_cache(maxsize=2)(Landmarks)
