"""A song's bars and chords, going round and round. A beat may lie before the song's start or after its end."""

import math
from bisect import bisect_right
from functools import cache

from sideman.engine.theory.chords import QUALITIES, Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song

ESSENTIAL = {3: 4, 4: 4, 6: 2.5, 8: 1.5, 10: 2, 11: 2}  # what it costs to leave out a tone, by its interval; else 1


class Form:
    def __init__(self, song: Song) -> None:
        """One round runs from the beat of the first note for whole bars, so that a pickup ends the round before."""
        self.song = song
        self.first, self.length = 0, len(song.places)
        if not song.is_chart:
            self.first, last = int(song.melody["start"][0]), song.melody[-1]
            end = max(math.ceil(last["end"] - 0.3), int(last["start"]) + 1)
            beats, place = song.metres[-1].beats, song.places[min(end, self.length) - 1]
            self.length = end + int(song.places[self.first] - 1 - place) % beats - self.first

    def bar(self, beat: int) -> tuple[int, Metre]:
        return bar_at(self.song, self.within(beat))

    def chord(self, beat: float) -> Chord:
        return chord_at(self.song, self.within(math.floor(beat)) + beat % 1)

    def within(self, beat: int) -> int:
        """Returns the same beat of the first round."""
        return (beat - self.first) % self.length + self.first


def bar_at(song: Song, beat: int) -> tuple[int, Metre]:
    """Returns a beat's place in its bar, from 0, and the metre there. The bars go on past either end."""
    metre = song.metres[nearest := min(max(beat, 0), len(song.places) - 1)]
    return (int(song.places[nearest]) - 1 + beat - nearest) % metre.beats, metre


def chord_at(song: Song, beat: float) -> Chord:
    """Returns the chord written there or, where there is none, the last one before, going round if need be."""
    return nearest_chord(*song.chords[bisect_right(song.chords, (beat, math.inf)) - 1][2:])


def shift_to(song: Song, key: Key | None) -> int:
    """Returns the semitones up from a song's written key to the one with another's signature."""
    return (key.signature - song.key.signature) % 12 if key and song.key else 0


@cache
def nearest_chord(root: int, tones: tuple[int, ...], bass: int) -> Chord:
    """Returns the chord that the band can play which keeps most of a written one, and adds least to it."""
    written = {(tone - root) % 12 for tone in tones}

    def distance(quality: str) -> float:
        own = set(QUALITIES[quality].intervals)
        return sum(ESSENTIAL.get(n, 1) for n in written - own) + sum(0.5 if n == 7 else 3 for n in own - written)

    quality = min(QUALITIES, key=distance)
    return Chord(root, quality, bass)
