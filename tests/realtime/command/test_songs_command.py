import re

import mido
import numpy as np
import pytest
from made_takes import take_text
from midi_files import rows, save, track
from scores import FRERE, TWINKLE, notes, played
from songbook import tune, write

from sideman.models.corpus.midi import read_midi
from sideman.models.songs import library

WALTZ = 'X:1\nT:Little Waltz\nM:3/4\nL:1/4\nQ:1/4=90\nK:F\nC |: "F"F A c |1 "C7/E"B2 G :|2 "Gm7b5"G2 z | "F"F3 |]\n'


@pytest.fixture(autouse=True)
def _in_empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(library, "SHIPPED", write(tmp_path / "shipped", [1]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "waltz.abc").write_text(WALTZ)


@pytest.fixture
def listed(sideman):
    return lambda *words: [re.split(r"  +", line) for line in sideman("songs", *words)[1].splitlines()]


def test_a_line_for_each_song(sideman, listed, tmp_path):
    assert sideman("songs", "add", "waltz.abc") == (0, "Added Little Waltz\n", "")
    assert (tmp_path / "waltz.abc").read_text() == WALTZ
    assert listed("--songbook", write(tmp_path / "more", [2]).name) == [
        ["Little Waltz", "F major", "3/4", "90 bpm", "melody", "yours"],
        ["Song 1", "C major", "4/4", "120 bpm", "melody", "shipped"],
        ["Song 2", "C major", "4/4", "120 bpm", "melody", "more"],
    ]
    assert listed("WAL", "little") == listed("litle walts") == listed()[:1]
    assert listed("polka") == []


def test_adding_twice_makes_no_double(sideman, listed):
    sideman("songs", "add", "waltz.abc")
    sideman("export", "little waltz", "--out", "copy.song")
    assert sideman("songs", "add", "waltz.abc", "copy.song") == (0, "You already have Little Waltz\n" * 2, "")
    assert len(listed("waltz")) == 1


def test_namesakes_are_both_kept_and_keep_their_numbers(sideman, listed, tmp_path):
    (tmp_path / "other.abc").write_text(WALTZ.replace("F A c", "c A F"))
    assert sideman("songs", "add", "waltz.abc", "other.abc")[1] == "Added Little Waltz\nAdded Little Waltz (2)\n"
    assert [library.find(title).melody["pitch"][1] for title in ("little waltz", "little waltz 2")] == [65, 72]
    sideman("songs", "remove", "Little", "Waltz")
    assert sideman("songs", "add", "other.abc")[1] == "You already have Little Waltz (2)\n"


def test_one_bad_file_stops_no_other(sideman, listed, tmp_path):
    (write(tmp_path / "more", [2, 3]) / "bad.mid").write_text("nonsense")
    (tmp_path / "bad.take").write_text("nonsense")
    (tmp_path / "empty").mkdir()
    status, _, errors = sideman("songs", "add", "missing.abc", "bad.take", "empty", "x" * 300, "more")
    assert (status, len(errors.splitlines())) == (1, 5)
    assert all(name in errors for name in ("missing.abc", "bad.take", "empty", "bad.mid"))
    assert [line[0] for line in listed()] == ["Song 1", "Song 2", "Song 3"]


def test_an_unread_chord_symbol_is_named(sideman, tmp_path):
    (tmp_path / "waltz.abc").write_text(WALTZ.replace("Gm7b5", "Gm7zz9"))
    status, output, errors = sideman("songs", "add", "waltz.abc")
    assert (status, output, "Gm7zz9" in errors) == (0, "Added Little Waltz\n", True)


@pytest.mark.parametrize("title", ["../../up", "CON", "...", "𠮷" * 400], ids=len)
def test_any_title_gets_a_safe_file(title, sideman):
    assert sideman("songs", "add", "--title", title, "waltz.abc")[0] == 0
    (path,) = library.own_folder().iterdir()
    assert re.fullmatch(r"\w{1,50}-[0-9a-f]{6}\.song", path.name)
    assert library.find(title[:190]).title == title[:190]


def test_a_title_is_for_one_song(sideman):
    assert "one song at a time" in sideman("songs", "add", "--title", "x", "waltz.abc", "shipped")[2]
    assert not library.own_folder().exists()


def test_a_take_is_written_down(sideman, tmp_path):
    events = played(TWINKLE, 120, start=20, off_by={5: 0.03, 8: -0.03})
    (tmp_path / "Monday.take").write_text(take_text(events, clock="file"))
    assert sideman("songs", "add", "Monday.take") == (0, "Added Monday\n", "")
    song = library.find("monday")
    assert song.melody[["start", "end", "pitch"]].tolist() == notes(TWINKLE)
    assert (song.tempo, len(song.places), song.chords[0].start, song.chords[-1].root) == (120, 48, 0, 0)


def test_so_is_a_midi_file_played_without_a_click(sideman, tmp_path):
    slower = " ".join(word.replace(":2", ":2.74") if ":" in word else f"{word}:1.37" for word in TWINKLE.split())
    path = save(tmp_path / "free.mid", track(f"-:2.3 {slower}"))
    assert sideman("songs", "add", path) == (0, "Added free\n", "")
    song = library.find("free")
    assert song.melody[["start", "end", "pitch"]].tolist() == notes(TWINKLE)
    assert (round(song.tempo), song.chords[0].root, str(song.key)) == (88, 0, "C major")
    path.with_suffix(".lab").write_text("0 30 F:maj\n")
    assert "tempo map" in sideman("songs", "add", path)[2]


def test_charts_are_added_from_files_and_links(sideman, listed, tmp_path):
    (tmp_path / "Vamp.chart").write_text("| Ebmaj7 | C7 | Fm7 Bb7 | Eb |")
    link = "irealbook://One=W=Swing=G=n=[G   |D7   Z=Two=W=Swing=C=n=[H Z=" + "List" * 100
    status, output, errors = sideman("songs", "add", link, "Vamp.chart")
    assert (status, output, "the link (Two)" in errors) == (1, "Added One\nAdded Vamp\n", True)
    assert [(line[1], line[4]) for line in listed() if "yours" in line] == [("G major", "chart"), ("Eb major", "chart")]
    sideman("export", "vamp", "--out", "x.mid")
    tracks = {part.name: part.notes for part in read_midi(tmp_path / "x.mid").tracks}
    assert (list(tracks), (tracks["bass"]["pitch"] % 12).tolist()) == (["chords", "bass"], [3, 0, 5, 10, 3])
    assert "no melody" in sideman("export", "vamp", "--out", "x.musicxml")[2]


def test_a_removed_song_can_be_had_back(sideman, listed):
    for copy in "", "-2":
        sideman("songs", "add", "waltz.abc")
        aside = re.fullmatch(r"Removed Little Waltz\. .* add (.*)\n", sideman("songs", "remove", "waltz")[1])[1]
        assert re.search(rf"[0-9a-f]{{6}}{copy}\.song$", aside)
        assert listed("waltz") == []
    assert sideman("songs", "add", aside)[1] == "Added Little Waltz\n"


def test_what_is_not_removed(sideman, listed):
    sideman("songs", "add", "--title", "Song 1 for Ann", "waltz.abc")
    (library.own_folder() / "two.abc").write_text(tune(2) + "\n" + tune(3))
    for title, message in ("song 1", "comes with Sideman"), ("song 1 for anm", "did you mean"), ("song 2", "two.abc"):
        status, _, errors = sideman("songs", "remove", title)
        assert (status, message in errors) == (1, True)
    assert len(listed()) == 4


def test_a_midi_file_and_its_labels_stay_together(sideman, tmp_path):
    path = save(library.own_folder() / "round.mid", track(FRERE))
    path.with_suffix(".lab").write_text("0 16 F:maj\n")
    sideman("songs", "remove", "round")
    files = sorted((tmp_path / "data/sideman/removed-songs").iterdir())
    assert [file.name for file in files] == ["round.lab", "round.mid"]
    assert sideman("songs", "add", *files) == (0, "Added round\n", "")


@pytest.mark.parametrize("source", [["waltz.abc"], ["little waltz", "--songbook", "waltz.abc"]])
def test_a_song_is_exported_once_through(source, sideman, tmp_path):
    for name in "x.mid", "x.lab":
        assert sideman("export", *source, "--out", name)[0] == 0
    file = read_midi(tmp_path / "x.mid")
    melody, chords, bass = (file.find(name).notes for name in ("melody", "chords", "bass"))
    written = notes("-:2 C4 F4 A4 C5 Bb4:2 G4 F4 A4 C5 G4:2 - F4:3")
    assert [(start / 960, end / 960, pitch) for start, end, pitch, _ in melody.tolist()] == written
    assert sorted(chords["pitch"][chords["start"] == 12 * 960] % 12) == [1, 5, 7, 10]
    assert (bass["pitch"] % 12).tolist() == [5, 4, 5, 7, 5]
    assert (list(file.tempo_map.tempos.values()), str(file.tempo_map.metres[0])) == ([666_667], "3/4")
    assert {message.channel for message in mido.MidiFile("x.mid").tracks[1] if not message.is_meta} == {0}
    labels = rows(tmp_path / "x.lab")
    assert [label for _, _, label in labels] == ["F:maj", "C:7/3", "F:maj", "G:hdim7", "F:maj"]
    assert np.allclose([float(end) for _, end, _ in labels], [4, 6, 8, 10, 12], atol=1e-4)


def test_a_song_that_starts_within_a_bar_keeps_its_bar_lines(sideman, tmp_path):
    path = save(tmp_path / "late.mid", track("C5 D5 E5 F5 G5"))
    path.with_suffix(".beats").write_text("0 3\n0.5 1\n1 2\n1.5 3\n2 1\n")
    path.with_suffix(".lab").write_text("0.5 1 C:maj\n2 2.5 G:maj\n")
    sideman("export", path, "--out", "x.mid")
    sideman("export", path, "--out", "x.lab")
    assert read_midi(tmp_path / "x.mid").find("melody").notes["start"].tolist() == [960 * n for n in range(2, 7)]
    assert [(float(start), float(end)) for start, end, _ in rows(tmp_path / "x.lab")] == [(1.5, 2), (3, 3.5)]
    for suffix in ".mid", ".lab":
        assert "overwrite an input" in sideman("export", path, "--out", path.with_suffix(suffix), "--force")[2]


def test_a_songs_lead_sheet_is_the_same_song(sideman):
    sideman("export", "waltz.abc", "--out", "x.musicxml")
    before, after = library.find("waltz.abc"), library.find("x.musicxml")
    assert (after.title, after.chords, after.melody.tolist()) == (before.title, before.chords, before.melody.tolist())


def test_a_chart_is_printed_with_its_repeats_and_its_text_as_text(sideman, tmp_path):
    (tmp_path / "x.chart").write_text("title: <b>A & B\n|: Ebmaj7 | Fm7b5 Bb7/D :| Eb |")
    sideman("export", "x.chart", "--out", "x.html")
    page = (tmp_path / "x.html").read_text()
    assert "<h1>&lt;b&gt;A &amp; B</h1>" in page
    bars = re.findall(r'class="bar ?(.*?)".*?</div>(.*?)</div>', page)
    assert [(kind, re.sub("<.*?>", "", inside)) for kind, inside in bars] == [
        ("opens", "E♭maj7"),
        ("closes", "Fm7♭5B♭7/D"),
        ("", "E♭"),
    ]
