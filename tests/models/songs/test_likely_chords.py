from dataclasses import replace

from scores import song

from sideman.models.corpus.chart import read_chart
from sideman.models.songs.likely_chords import likely_chords


def symbols(piece, start, end):
    return [chord.symbol(piece.key) for chord in likely_chords(piece, start, end)]


def test_the_melody_decides_among_the_chords_of_the_key():
    chart = read_chart("", "Key: C\n| C | F#m | C | C |")
    for bar, best in (("F4 A4 C5 A4", "F"), ("D4 G4 B4 G4", "G"), ("A4 E4 C5 A4", "Am")):
        assert symbols(replace(chart, melody=song(f"C4:4 {bar} C4:8").melody), 4, 8)[0] == best


def test_a_chart_of_sevenths_gets_sevenths_that_lead_on_and_other_kinds_of_its_own_chord():
    found = symbols(read_chart("", "Key: Eb\n| Ebmaj7 | Fm7 | Am7 | Ebmaj7 |"), 8, 12)
    assert found[0] == "Bb7"
    assert "Am7b5" in found
    assert "Am7" not in found
    assert len(set(found)) == len(found)
