"""Describes a song's chart for the page, with its chords named in every key."""

from typing import Any

from sideman.engine.songs.form import nearest_chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import Song
from sideman.models.corpus.symbols import Tones, transposed
from sideman.models.songs.chart_layout import ChartBar, lay_out
from sideman.models.songs.chord_names import symbol_of


def picture(song: Song) -> dict[str, Any]:
    """A bar gives each of its chords as a beat, and an index in `chords` or None for no chord."""
    rows, keys = lay_out(song), [(song.key or Key(0)).transposed(up) for up in range(12)]
    used = dict.fromkeys(chord for row in rows for bar in row for _, chord in bar.chords if chord)
    numbers = {chord: number for number, chord in enumerate(used)}

    def described(bar: ChartBar) -> dict[str, Any]:
        chords = [(beat, chord and numbers[chord]) for beat, chord in bar.chords]
        return vars(bar) | {"metre": str(bar.metre), "chords": chords}

    return {
        "title": song.title,
        "keys": list(map(str, keys)),
        "tempo": round(song.tempo),
        "has_melody": not song.is_chart,
        "chords": [_names(chord, keys) for chord in used],
        "rows": [list(map(described, row)) for row in rows],
    }


def _names(chord: Tones, keys: list[Key]) -> dict[str, Any]:
    symbols = [symbol_of(transposed(chord, up) or chord, key) for up, key in enumerate(keys)]
    return {"symbols": symbols, "numeral": nearest_chord(*chord).numeral(keys[0])}
