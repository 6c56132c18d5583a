"""Names a written chord as a chart does, with all its extensions, and not only those that the band plays."""

from functools import cache
from itertools import product

from sideman.engine.songs.form import nearest_chord
from sideman.engine.theory.chords import QUALITIES, Chord
from sideman.engine.theory.keys import Key
from sideman.models.corpus.symbols import Tones, parse_symbol

_SEVENTHS = "7", "m7", "maj7", "9", "m9", "maj9", "13"
_STEMS = *_SEVENTHS, "11", "m11", "m13", "maj13", "6/9", "m6/9", "9sus4", "13sus4", "7sus4", "m(maj9)", "m9b5"
_SMALLER = "m", "6", "m6", "sus4", "dim", ""
_ALTERATIONS = "b9", "#9", "#11", "b13", "b5", "#5"
_ADDITIONS = "add11", "add13", "add9", "b6", "maj7"


def symbol_of(chord: Tones, key: Key | None) -> str:
    """Returns a symbol such as Bb13, F#m7b5 or C/E."""
    root, tones, bass = chord
    suffix = _suffixes().get(frozenset((tone - root) % 12 for tone in tones))
    if suffix is None:
        return nearest_chord(*chord).symbol(key)
    name, slash, under = Chord(root, "maj", bass).symbol(key).partition("/")
    return name + suffix + slash + under


@cache
def _suffixes() -> dict[frozenset[int], str]:
    """Returns the plainest suffix for each set of intervals."""
    names = [*(quality.suffix for quality in QUALITIES.values()), *_STEMS, "7alt"]
    changed = product(_ALTERATIONS + _ADDITIONS, _STEMS + _SMALLER)
    names += [stem + _bracketed(stem, change) for change, stem in changed]
    names += map("".join, product(_SEVENTHS, _ALTERATIONS, _ALTERATIONS))
    chords = ((parse_symbol(f"C{name}"), name) for name in reversed(names))
    return {frozenset(chord[1]): name for chord, name in chords if chord}


def _bracketed(stem: str, change: str) -> str:
    return change if stem[-1:].isdigit() and change[0] in "b#" else f"({change})"
