import json
import re

import mido
import numpy as np
import pytest
from midi_files import rows, save, track

from sideman.engine.grammar.parser import Parser
from sideman.models.corpus.midi import read_midi
from sideman.models.grammar.choruses import find_tonic, read_solo
from sideman.models.store import grammars, styles

ROOTS = np.array([0, 0, 0, 0, 5, 5, 0, 0, 7, 5, 0, 0])
NAMES = "C C# D Eb E F F# G Ab A Bb B".split()  # noqa: SIM905


@pytest.fixture
def solos(tmp_path):
    """In D. Each bar's second note is bent by 40 cents, and by twice that in the first two."""
    bends = [(4 * bar + 1.1, 1638 * (1 + (bar < 2))) for bar in range(12)] + [(4 * bar + 2, 0) for bar in range(12)]
    for number in range(3):
        melody = " ".join(f"{NAMES[(root + step) % 12]}5" for root in ROOTS for step in (0, 3, 7, 4 + 6 * (number % 2)))
        wheel = [(beat, mido.Message("pitchwheel", pitch=value)) for beat, value in bends]
        save(tmp_path / f"solos/{number}.mid", track(melody, up=2, extra=wheel))
        save(tmp_path / f"solos/bass/{number}.mid", track(" ".join(f"{NAMES[root]}2:4" for root in ROOTS), up=2))
    return tmp_path / "solos"


def test_frames_keep_their_bends(solos):
    assert read_solo(solos / "0.mid").melody.frames(2)[16:22] == pytest.approx([74, 74, 77.4, 77.4, 81, 81], abs=0.01)


@pytest.mark.parametrize("start", ["--grammar=blues", "--from=blues", "--grammar=nothing"])
def test_training_raises_the_likelihood(sideman, solos, tmp_path, start):
    status, shown, _ = sideman("train", solos, start, "--passes", 4, "--out", tmp_path / "my.model")
    likelihoods = list(map(float, re.findall(r"likelihood (\S+)", shown)))
    assert (status, len(likelihoods)) == (0, 4)
    assert "3 choruses" in shown
    sideman("evaluate", solos, "--model", tmp_path / "my.model", "--json", tmp_path / "x.json")
    report = json.loads((tmp_path / "x.json").read_text())
    assert report["log_likelihood"] > likelihoods[0] + 0.5
    assert report["all_notes"]["low"] == pytest.approx(10, abs=0.1)


def test_an_exported_grammar_plays_as_its_model_does(sideman, solos, tmp_path):
    assert sideman("export", "--style", "blues", "--out", tmp_path / "x.grammar")[0] == 0
    for name, option in (("a", "--style=blues"), ("b", f"--model={tmp_path}/x.grammar")):
        assert sideman("harmonize", solos / "0.mid", option, "--out", tmp_path / name)[0] == 0
    assert rows(tmp_path / "a/0.lab") == rows(tmp_path / "b/0.lab")
    assert [row[2] for row in rows(tmp_path / "a/0.lab")] == ["D:7", "G:7", "D:7", "A:7", "G:7", "D:7"]


def test_the_best_bass_and_a_sampled_melody(sideman, solos, tmp_path):
    assert sideman("transduce", solos / "0.mid", "--out", tmp_path / "bass.mid")[0] == 0
    bass = read_midi(tmp_path / "bass.mid").find("bass").notes
    assert (bass["pitch"][bass["start"] % 3840 == 0] % 12).tolist()[:11] == ((ROOTS + 2) % 12).tolist()[:11]
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        sideman("transduce", solos / "bass/0.mid", "--to", "melody", "--seed", seed, "--out", tmp_path / f"{name}.mid")
    first, again, other = ((tmp_path / f"{name}.mid").read_bytes() for name in "abc")
    assert first == again != other
    assert len(read_midi(tmp_path / "a.mid").find("melody").bends)


def test_draw(sideman, solos, tmp_path):
    for path in (solos / "0.mid", solos / "bass/0.mid"):
        assert sideman("draw", path, "--out", tmp_path / "x.png")[0] == 0
        assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    assert "has 1 chorus" in sideman("draw", solos / "0.mid", "--chorus", 2, "--out", tmp_path / "x.png")[2]


def test_a_key_is_found_by_parsing_and_not_by_counting(solos):
    save(solos / "bass/0.mid", track(" ".join(f"{NAMES[root]}2 G2 G2 G2" for root in ROOTS), up=2))
    assert find_tonic(read_solo(solos / "0.mid"), Parser(grammars.load(styles.shipped_path("blues")).grammar)) == 2


@pytest.mark.parametrize(("rules", "cause"), [("S → [0/0 S] | 0/0", "bars: 12"), ("S → [0/ε 0/ε]", "no parse")])
def test_a_grammar_that_does_not_fit_the_files_says_so(sideman, solos, tmp_path, rules, cause):
    (tmp_path / "x.grammar").write_text(f"frames: 1\n{rules}")
    assert cause in sideman("train", solos, "--grammar", tmp_path / "x.grammar", "--out", tmp_path / "x.model")[2]


def test_the_bass_file_is_never_overwritten(sideman, solos):
    assert "overwrite" in sideman("transduce", solos / "0.mid", "--to", "melody", "--out", solos / "bass/0.mid")[2]
