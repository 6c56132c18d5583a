"""A song is laid out as it would be written."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideman.engine.theory.keys import Key
from sideman.models.corpus import abc
from sideman.models.corpus.chart import read_chart
from sideman.models.corpus.symbols import parse_symbol
from sideman.models.songs.chart_layout import lay_out
from sideman.models.songs.chord_names import symbol_of


def written(song):
    """Gives a line for each row, with a dot for each empty column."""

    def text(bar):
        chords = [(symbol_of(c, song.key) if c else "N.C.") + f"@{at + 1:g}" * bool(at) for at, c in bar.chords]
        before = [f"[{bar.section}]"] * bool(bar.section) + ["("] * bar.opens + [f"{n}." for n in bar.endings]
        return "".join([*before, "^" * bar.is_pickup, ",".join(chords), f"){bar.closes}" * bool(bar.closes)])

    return [" ".join(["."] * row[0].column + list(map(text, row))) for row in lay_out(song)]


def tune(music, metre="4/4"):
    return abc.read_tune(*next(iter(abc.split_tunes(f"X:1\nM:{metre}\nL:1/4\nK:C\n{music}\n"))))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("| C | % | F / / G | N.C. | C/E |", ["C C F,G@4 N.C.", "C/E"]),
        ("[A] | C | G |\n[B] | C | G |\n[A]", ["[A]C G", "[B]C G", "[A]C G"]),
        ("|: C | G :| x3\n| F |", ["(C G)3", "F"]),
        ("|: C | Am | Dm |1. G :|2. C | F |", ["(C Am Dm 1.G)2", ". . . 2.C", "F"]),
        ("|: C | Am |1. G :|2. C |", ["(C Am 1.G)2 2.C"]),
        ("|: C | Am | F |1,2. G :|3. C |", ["(C Am F 1.2.G)3", ". . . 3.C"]),
        ("| C | F | Fine G | Am | D.C. al Fine", ["C F G Am", "C F G"]),
    ],
)
def test_a_typed_chart_comes_back_as_it_was_typed(text, rows):
    assert written(read_chart("", text)) == rows


def test_a_pickup_stands_before_the_first_bar_and_outside_the_repeat():
    song = tune('G |: "C"c2 e | "G7"d2 G :| "F"A3 |]', "3/4")
    assert written(song) == ["^N.C. (C G7)2", "F"]
    assert [bar.starts for bar in lay_out(song)[0]] == [[0], [3, 9], [6, 12]]


def test_the_rests_before_and_after_a_tune_are_not_marked_as_having_no_chord():
    song = tune('z "C"c d e | "G7"d4 | "C"c z3 |]')
    song = replace(song, chords=(*song.chords[:-1], song.chords[-1]._replace(end=9.0)))
    assert written(song) == ["C G7 C"]


def test_other_notes_over_the_same_chords_are_no_repeat():
    song = tune('"C"c4 | "G"d4 | "C"e4 | "G"g4 |]')
    assert written(replace(song, sections=((0, ""), (8, "")))) == ["C G", "C G"]


BARS = st.lists(st.sampled_from(["C", "C", "G7", "F Am", "N.C.", "3/4 Dm", "4/4 C"]), min_size=1, max_size=6)
SECTIONS = st.tuples(st.sampled_from(["| {0} ||", "|: {0} :|", "|: {0} |1. {1} :|2. {2} |"]), BARS, BARS, BARS)


@given(st.lists(SECTIONS, min_size=1, max_size=4))
def test_each_beat_is_in_one_bar_which_shows_its_chord(sections):
    text = "\n".join(form.format(*map(" | ".join, parts)) for form, *parts in sections)
    song, shown = read_chart("", f"| C |\n{text}"), []
    for bar in (bar for row in lay_out(song) for bar in row):
        for beat in range(bar.beats):
            chord = [chord for at, chord in bar.chords if at <= beat][-1]
            shown += [(start + beat, chord) for start in bar.starts]
    sounding = (next((c[2:] for c in song.chords if c.start <= n < c.end), None) for n in range(len(song.places)))
    assert sorted(shown, key=lambda entry: entry[0]) == list(enumerate(sounding))


@pytest.mark.parametrize("symbol", ["Bb13", "F#m7b5/A", "C6/9", "G7#9", "Ebmaj7#11", "Dm11", "A7b9b13", "C7alt"])
def test_a_chord_keeps_its_extensions(symbol):
    assert symbol_of(parse_symbol(symbol), Key(0)) == symbol


def test_a_cluster_gets_the_name_that_the_band_plays():
    assert symbol_of((0, (0, 1, 2, 3, 4, 5, 7, 10), 0), None) == "C9"
