import re

import pytest
from charts import bars

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.models.corpus.chart import read_chart
from sideman.models.corpus.chart_mistakes import ChartError
from sideman.models.corpus.folder import read_songs, song_files


def read(text):
    return read_chart("x", text)


def test_its_bars_alone_are_a_whole_chart():
    song = read("| Ebmaj7 | C7 | Fm7 Bb7 | Ab |")
    assert [chord[:3] for chord in song.chords] == [(0, 4, 3), (4, 8, 0), (8, 10, 5), (10, 12, 10), (12, 16, 8)]
    assert song.chords[0].tones == (2, 3, 7, 10)
    assert (song.key, set(song.metres), song.times[-1], len(song.melody)) == (Key(3), {Metre()}, 8, 0)


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("C | F | G7", "C F G7"),
        ("|C|F|\r\n\r\n|G7|C||", "C F G7 C"),
        ("[| c | am |]", "C Am"),
        ("│ C │ B♭ │", "C Bb"),
        ("C Am\nF G", "C Am F G"),
        ("| C | | G |", "C C G"),
        ("| C G | % | ./. | F % |", "C,G@3 C,G@3 C,G@3 F"),
        ("| C | G | %% | F |", "C G C G F"),
        ("| C | G | %% | | F |", "C G C G F"),
        ("| C | G | %% | %% | F |", "C G C G F"),
        ("| C F G | C D E F | C, G |", "C,F@3,G@4 C,D@2,E@3,F@4 C,G@3"),
        ("| C / / G | C . G . | C///|C/E//G/B| / / F / |", "C,G@4 C,G@3 C C/E,G/B@4 G/B,F@3"),
        ("| C - G | C / / G / / / / |", "C,G@3 C,G@2.5"),
        ("| C / / | F / G |", "C F,G@3"),
        ("3/4 | C G | C F G | 2/4 C G |", "C,G@3 C,F@2,G@3 C,G@2"),
        ("Time: 6/8\n| C G | C / / / / G | C F G |", "C,G@2 C,G@2.67 C,F@1.67,G@2.33"),
        ("| C | N.C. | G N.C. | (NC) |", "C - G -"),
        ("| C7 (b9) | C7 #9 | C7(b9,#11) | C6/9 | C (G7) |", "C7 C7 C7 C C,G7@3"),
        ("| C /B | Am |\n|----|---|", "C,C/B@3 Am"),
        ("| F#h7 | B⁷ |", "F#m7 B7"),
        ("| Do | Lam | Sol7 |", "C Am G7"),
        ("| Fis | H7 | B |", "F# B7 Bb"),
        ('# mine\n| C (softly) | "stop time" G | # F\n// D E\n----\n| F | // the end', "C G F"),
    ],
)
def test_bars_and_beats(text, played):
    assert bars(read(text)) == played


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("| D |: C | G :| F |", "D C G C G F"),
        ("||: C :||: G :|| \n𝄆 F 𝄇", "C C G G F F"),
        ("|: C :| |: G :|", "C C G G"),
        ("|: C | G :| x3", "C G C G C G"),
        ("|: C (3x) :| F |", "C C C F"),
        ("| D |\n| C | G | x2\n| F |", "D C G C G F"),
        ("|: C |1. D | E :|2. F | G |", "C D E C F G"),
        ("|: C |\n1) | D :|\n2) | F |", "C D C F"),
        ("|: C |[1,2 D :|[3 F |", "C D C D C F"),
        ("| C | 1st ending: D | 2nd ending: F |", "C D C F"),
        ("|: C |1 D :|2 E | F :|3 G |", "C D C E F C G"),
        ("|: C |1. D :|: 2. E :|", "C D C E E"),
        ("| C | D | Fine\n| E | D.C. al Fine", "C D E C D"),
        ("| C | Segno D | E To Coda | F D.S. al Coda |\nCoda: | G |", "C D E F D E G"),
        ("| C | 𝄋 D | ⊕\n| F | (DS al Coda)\n⊕ | G |", "C D F D G"),
        ("|: C |1. D :|2. E | F | D.C. al 3rd ending\n|3. G |", "C D C E F C G"),
        ("|: C | To Coda | D :|\n[Coda]\n| G |", "C D C G"),
        ("| C | To Coda | D |\nCoda\n| G |", "C D C G"),
        ("[A] x2\n| C |\n| D |\n[B]\n| E |\n[A]", "C D C D E C D"),
        ("Verse 1: | C |\nChorus\n| F |\nVerse 2\nchorus x2", "C F C F F"),
        ("Intro (x2)\n| C |\nChorus\n| G |\nRepeat\n| F | play 3 times\nRepeat intro", "C C G G F F F C"),
        ("A\n| C |\nB\n| F |\n(A)", "C F C"),
    ],
)
def test_repeats_and_jumps_are_played_out(text, played):
    assert bars(read(text)) == played


@pytest.mark.parametrize(
    "heading",
    [
        "Title: Am I Late\nKey: Eb minor\nTime: 3/4\nTempo: 90",
        "Am I Late\nby Nobody\nKey of Ebm, 3/4, 90 bpm",
        "Am I Late\nComposer: A. N. Other\nSlow waltz (♩ = 90)\n3/4\nkey = E♭m",
        "Tempo: 90 relaxed\nAm I Late\nStyle: 3/4 waltz\nKey: Ebm",
        "T: Am I Late\nK: Ebm\nM: 3/4\nQ: 1/4=90",
        "Am I Late\nEb minor\nTempo: Medium waltz\nTime signature: 3/4\n90bpm",
        "{key: E flat minor}\n{title: Am I Late}\nMetre: 3/4   Tempo: about 90 BPM",
    ],
)
def test_the_heading(heading):
    song = read(f"{heading}\n| C | G |")
    assert (song.title, song.key, song.metres[0], bars(song)) == ("Am I Late", Key(3, True), Metre(3), "C G")
    assert song.times[-1] == pytest.approx(4)


@pytest.mark.parametrize("title", ["A Train", "Fine and Dandy", "Time After Time", "Key Largo", "1999", "Solo: Late"])
def test_a_title_that_looks_like_music(title):
    song = read(f"{title}\n| C | G |")
    assert (song.title, bars(song)) == (title, "C G")


def test_the_tempo_counts_the_metres_beats_and_may_change():
    assert read("6/8 60 bpm\n| C |\nTempo: ♪ = 360\n| G |").times.tolist() == [0, 1, 2, 2.5, 3]


def test_sections_start_at_names_and_at_each_pass_of_a_repeat():
    song = read("Intro: | G |\n[A] |: C | F :|\n| D |\nBridge:\n| E || A |")
    assert song.sections == ((0, "Intro"), (4, "A"), (12, "A"), (20, ""), (24, "Bridge"), (28, ""))


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("| Dm7 | G7 | Cmaj7 | % |", "C"),
        ("| Am | G | F | E7 |", "Am"),
        ("| F7 | Bb7 | F7 | % | Bb7 | % | F7 | % | C7 | Bb7 | F7 | C7 |", "F"),
        ("| Cm7 | F7 | Bbmaj7 | Ebmaj7 | Am7b5 | D7 | Gm | % |", "Gm"),
        ("| G | D | Em | C |", "G"),
        ("| E5 |", "E"),
    ],
)
def test_the_chords_tell_the_key(text, key):
    assert read(text).key == Key.parse(key)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("| C |\n\n| Gmja7 |", "line 3, column 3: 'Gmja7' is not a chord"),
        ("| C | Xm |", "line 1, column 7: 'Xm' is not a chord"),
        ("| C/X |", "line 1, column 3: 'C/X' is not a chord"),
        ("C G Xm F", "line 1, column 5: 'Xm' is not a chord"),
        ("| C |\nsung softly", "line 2, column 1: 'sung' is not a chord"),
        ("| C 7 |", "line 1, column 5: '7' is not a chord"),
        ("| C | 2. G |", "line 1, column 7: '2.' is not a chord; endings"),
        ("C / G /", "line 1, column 3: '/' is not in a bar"),
        ("Key: Q\n| C |", "line 1, column 6: 'Q' is not a key"),
        ("Time: 4/5\n| C |", "line 1, column 7: '4/5' is not a metre"),
        ("Tempo: 9000\n| C |", "line 1, column 8: '9000' is not a tempo"),
        ("Tmepo: 90\n| C |", "line 1, column 1: a chart has no setting called 'tmepo'; did you mean 'tempo'?"),
        ("Kye: Eb\n| C |", "line 1, column 1: a chart has no setting called 'kye'; did you mean 'key'?"),
        ("Capo: 2\n| C |", "line 1, column 1: a chart has no setting called 'capo'"),
        ("| % | C |", "line 1, column 3: a sign repeats a bar that is not there"),
        (":| C |", "line 1, column 1: a repeat ends before the first bar"),
        ("| C | G x2 | F |", "line 1, column 9: 'x2' is inside a bar"),
        ("x2\n| C |", "line 1, column 1: 'x2' has nothing to repeat"),
        ("| C | x100", "line 1, column 7: 'x100' is not a number of times"),
        ("| C |\n| G | D.S.", "line 2, column 7: 'D.S.' has no sign to go back to"),
        ("Chorus: | C |\n[Chrous]", "line 2, column 2: 'Chrous' has no bars"),
        ("", "it has no chords"),
        ("Only a Title\n| N.C. |", "it has no chords"),
        ("| C |\n" * 9000, "it is longer than the limit of 50000 characters"),
        ("| " + "C " * 17, "line 1, column 35: a bar has more than the limit of 16 chords"),
        ("| C " * 600, "line 1, column 1: it is longer than the limit of 2000 characters"),
        ("| C " * 400 + "| x99", "line 1, column 1603: it is longer than the limit of 20000 beats"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_its_line_column_and_word(text, message):
    with pytest.raises(SidemanError, match=f"^{re.escape(message)}"):
        read(text)


def test_every_mistake_is_found_where_it_was_typed():
    text = "Kye: C\n│ Cmaj7 ││ Cmja │ C7  (b8) │\n\n  |: Q | Qm | Q :| % |  # Q\nTempo: 1 # slow"
    with pytest.raises(ChartError, match=r"^line 1, column 1: .* \(and 6 more\)$") as caught:
        read(text)
    lines = text.splitlines()
    found = [(n, at, lines[n - 1][at - 1 : at - 1 + length]) for n, at, length, _ in caught.value.mistakes]
    assert found == [
        *((1, 1, "Kye"), (2, 12, "Cmja"), (2, 19, "C7  (b8)")),
        *((4, 6, "Q"), (4, 10, "Qm"), (4, 15, "Q"), (5, 8, "1")),
    ]


def test_a_folder_of_charts_serves_the_songbook_but_not_training(tmp_path):
    (tmp_path / "a.chart").write_text("Café\r\n| B♭ | F |", encoding="utf-16")
    (tmp_path / "a.txt").write_text("irealbook://One=W=Swing=C=n=[C Z=Two=W=Swing=C=n=[H Z=List")
    (tmp_path / "b.HTML").write_text('<a href="irealbook://Three=W=Swing=G=n=[G Z">Three</a>')
    (tmp_path / "notes.txt").write_text("Buy strings")
    songs, refusals = read_songs(song_files([tmp_path]), needs_melody=False)
    assert [(song.title, bars(song)) for song in songs] == [("Café", "Bb F"), ("One", "C"), ("Three", "G")]
    assert [name for name, _ in refusals] == [f"{tmp_path / 'a.txt'} (2. Two)", str(tmp_path / "notes.txt")]
    songs, refusals = read_songs([tmp_path / "a.chart", tmp_path / "b.HTML"])
    assert (songs, [reason for _, reason in refusals]) == ([], ["it has chords but no melody"] * 2)
