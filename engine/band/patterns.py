"""What the band plays in a beat."""

from typing import NamedTuple

from sideman.engine.events import BASS, CHORDS, DRUMS
from sideman.engine.theory.metre import Metre

KICK, SNARE, HI_HAT = 36, 38, 42  # General MIDI


class Hit(NamedTuple):
    part: int  # its channel
    length: float  # in beats
    accent: float  # its velocity against the player's
    drum: int = 0


class Figure(NamedTuple):
    """The hits of one beat."""

    on: tuple[Hit, ...]
    off: tuple[Hit, ...]  # on the eighth note before the next beat


class Pattern(NamedTuple):
    """A pattern without figures holds its chords, and answers the player's notes."""

    about: str
    figures: tuple[Figure, ...] = ()  # for the downbeat, other strong beats, and backbeats

    def attacks(self, place: int, metre: Metre) -> tuple[tuple[float, tuple[Hit, ...]], ...]:
        """The hits for a place in the bar, from 1, with their offsets in beats."""
        on, off = self.figures[0 if place == 1 else 2 if place % 2 == 0 or place == metre.beats else 1]
        return (0.0, on), (2 / 3 if metre.compound else 1 / 2, off)


_HAT, _LIGHT_HAT = Hit(DRUMS, 0.2, 0.7, HI_HAT), Hit(DRUMS, 0.2, 0.5, HI_HAT)

PATTERNS = {
    "block": Pattern("held chords that sound with your notes"),
    "pop": Pattern(
        "a chord on each beat, with bass and drums",
        (
            Figure((Hit(CHORDS, 0.95, 0.8), Hit(BASS, 1.45, 1.0), Hit(DRUMS, 0.2, 1.05, KICK), _HAT), (_LIGHT_HAT,)),
            Figure((Hit(CHORDS, 0.95, 0.75), Hit(BASS, 1.45, 0.95), Hit(DRUMS, 0.2, 0.95, KICK), _HAT), (_LIGHT_HAT,)),
            Figure((Hit(CHORDS, 0.9, 0.68), Hit(DRUMS, 0.2, 0.9, SNARE), _HAT), (Hit(BASS, 0.3, 0.8), _LIGHT_HAT)),
        ),
    ),
}
