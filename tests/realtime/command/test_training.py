import json
import os
import subprocess
import sys

import pytest
import songbook
from midi_files import rows, save, track
from scores import TWINKLE

from sideman.models.store import styles
from sideman.realtime.command.outputs import LIST


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    return songbook.write(tmp_path_factory.mktemp("songs"), range(10))


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return songbook.write(tmp_path_factory.mktemp("others"), range(10, 13))


def figures(sideman, folder, path, *options):
    assert sideman("evaluate", folder, "--json", path, *options)[0] == 0
    return json.loads(path.read_text())


def test_ten_songs_teach_a_style_without_pynini(sideman, songs, others, tmp_path):
    script = (
        "import sys; sys.modules['pynini'] = None; from sideman.realtime.command.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "train", songs, "--out", tmp_path / "my.model"]
    subprocess.run([*command, "--from", "folk", "--credit", "Our band"], check=True)
    before = figures(sideman, others, tmp_path / "x.json", "--style", "folk")
    after = figures(sideman, others, tmp_path / "x.json", "--model", tmp_path / "my.model")
    for mode in ("live", "offline"):
        assert after[mode]["agreement"] > max(before[mode]["agreement"] + 0.1, 0.85)
        assert after[mode]["cross_entropy"] < before[mode]["cross_entropy"]
    card = sideman("styles", tmp_path / "my.model")[1]
    assert all(words in card for words in ("GPL-3.0", "Nottingham", "Our band"))
    for words in ([*command, "--order", "3"], [*command[:3], "export", "--style", "folk", "--out", tmp_path / "x.fst"]):
        assert subprocess.run(words, capture_output=True, text=True).stderr.startswith("sideman: a new or exported")
    assert "would overwrite" in sideman("train", songs, "--from", command[-1], "--out", command[-1])[2]


def test_a_tune_and_its_sheet_are_one_song(sideman, tmp_path):
    sideman("harmonize", save(tmp_path / "x.mid", track(TWINKLE)), "--out", tmp_path / "songs", "--sheet")
    _, shown, errors = sideman("train", tmp_path / "songs", "--from", "folk", "--out", tmp_path / "my.model")
    assert "Learned from 1 song." in shown
    assert "x.mid: it is the same tune as x.musicxml" in errors


def test_it_starts_from_the_nearest_style_and_names_bad_files(sideman, songs, tmp_path):
    (tmp_path / "bad.xml").write_text("?")
    status, shown, errors = sideman("train", songs, tmp_path / "bad.xml", "--out", tmp_path / "my.model")
    assert status == 0
    assert "Started from" in shown
    assert "bad.xml: it is not MusicXML" in errors


@pytest.mark.parametrize(
    "options",
    [
        "--from nothing",
        "--order 4 --resolution half-beat",
        "--paper --codebook bt24 --order 1",
        "--paper --codebook BT36 --resolution onset",
        "--paper --codebook BT276 --order 3",
        "--paper --codebook K24 --keys none",
        "--codebook K36",
        "--paper --codebook K276 --order 4",
    ],
)
def test_every_kind_of_model_can_be_played_and_leaned(sideman, songs, tmp_path, options):
    pytest.importorskip("pynini")
    assert sideman("train", songs, "--out", tmp_path / "a.model", *options.split())[0] == 0
    assert sideman("train", songs, "--out", tmp_path / "b.model", "--from", tmp_path / "a.model")[0] == 0
    melody = save(tmp_path / "x.mid", track(TWINKLE))
    for verb, model in (("replay", "a.model"), ("harmonize", "a.model"), ("replay", "b.model")):
        assert sideman(verb, melody, "--out", tmp_path / "o", "--model", tmp_path / model, "--clock", "file")[0] == 0
        labels = [label for _, _, label in rows(tmp_path / "o/x.lab")]
        assert "C:maj" in labels
        assert len(set(labels)) > 2


def test_an_interrupted_run_leaves_the_older_model_whole(sideman, songs, tmp_path, monkeypatch):
    (path := tmp_path / "my.model").write_bytes(older := styles.shipped_path("pop").read_bytes())

    def interrupted(file):
        os.ftruncate(file, 4)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupted)
    assert sideman("train", songs, "--out", path, "--from", "folk", "--force")[0] == 130
    assert path.read_bytes() == older
    assert [file for file in tmp_path.iterdir() if file.name != LIST] == [path]


def test_a_song_is_never_overwritten(sideman, songs):
    assert "overwrite an input" in sideman("train", songs, "--out", songs / "0.abc", "--force")[2]


def test_evaluate_cross_validates_and_plots(sideman, songs, tmp_path):
    pytest.importorskip("pynini")
    report = figures(sideman, songs, tmp_path / "x.json", "--folds", 3, "--plot", tmp_path / "x.png")
    assert report["offline"]["accuracy"] > 0.9
    assert report["offline"]["distortion"] < 0.05
    assert report["written"] == {"note_in_chord": 1, "changes_per_beat": 14 / 64}
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_the_graph_exports_for_openfst(sideman, tmp_path):
    pynini = pytest.importorskip("pynini")
    assert sideman("export", "--style", "folk", "--with-melody", "--out", tmp_path / "x.fst")[0] == 0
    fst = pynini.Fst.read(str(tmp_path / "x.fst"))
    melody = pynini.accep("C E G C F A G B C C", token_type=fst.input_symbols())
    assert pynini.shortestpath(melody @ fst).project("output").string(fst.output_symbols()).endswith("G:7 C:maj C:maj")
