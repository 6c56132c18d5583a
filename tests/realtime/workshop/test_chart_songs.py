"""Which song a correction goes to, and whether it is kept."""

from dataclasses import replace

import pytest
from charts import bars

from sideman.engine.base.errors import SidemanError
from sideman.models.corpus.chart import read_chart
from sideman.models.songs import own_songs, repertoire, song_file
from sideman.realtime.workshop import chart_songs, chart_typing

TEXT = "Two\nKey: C\n|: C | F :|"


@pytest.fixture
def song(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return chart_songs.fetch(chart_typing.add(TEXT), ())["song"]


def corrected(song, symbol="Em", spans=([2, 4], [10, 12]), folders=()):
    version = chart_songs.describe(song, folders)["chart"]["version"]
    return chart_songs.correct(song, version, list(spans), symbol, 2, folders)["song"]


def test_a_correction_is_in_the_written_key_and_a_band_with_the_old_chords_is_given_the_new(song):
    assert chart_songs.describe(song, ())["newer"] is None
    new = corrected(song)
    assert bars(own_songs.read("Two").song) == "C,Dm@3 F C,Dm@3 F"
    assert chart_songs.describe(song, ())["newer"] == new


def test_a_namesake_from_a_file_is_corrected_only_for_now(song):
    other = song_file.to_json(replace(read_chart("two.chart", TEXT.replace("F", "G")), title="Two"))
    assert chart_songs.describe(other, ())["newer"] is None
    assert bars(song_file.from_json(corrected(other))) == "C,Dm@3 G C,Dm@3 G"
    assert bars(own_songs.read("Two").song) == "C F C F"


def test_a_song_of_a_given_folder_keeps_its_correction_while_its_file_stays(song, tmp_path):
    (folder := tmp_path / "gig").mkdir()
    (folder / "three.chart").write_text(text := TEXT.replace("Two", "Three"))
    new = corrected(chart_songs.fetch("Three", (folder,))["song"], folders=(folder,))
    assert chart_songs.describe(new, (folder,))["newer"] is None
    assert [path.read_text() for path in folder.iterdir()] == [text]


@pytest.mark.parametrize(
    ("symbol", "span"), [("", [0, 4]), ("C" + "9" * 99, [0, 4]), ("C", [4, 4]), ("C", [16, 20]), ("C", [1])]
)
def test_a_faulty_correction_changes_nothing(song, symbol, span):
    with pytest.raises(SidemanError):
        corrected(song, symbol, [[4, 8], span])
    assert bars(own_songs.read("Two").song) == "C F C F"


def test_a_song_is_played_without_a_pattern_that_has_gone_or_settings_that_are_damaged(song):
    repertoire.remember("Two", {"pattern": "gone", "tempo": "90"})
    assert chart_songs.fetch("Two", ())["remembered"] == {"tempo": "90"}
    repertoire.path().write_text("{")
    assert chart_songs.fetch("Two", ())["remembered"] == {}
