"""A left hand's strokes, as the band answers them."""

from itertools import pairwise

import numpy as np
import pytest
from scores import accompany, label_at, labels, messages, played

from sideman.engine.theory.metre import Metre

MELODY = "E5:2 A5 G5:2 F5 F5:2 E5 D5:2 C5 A5:2 G5 F5:2 D5 E5:2 D5 C5:3 "
OOMS = 36, 36, 43, 43, 41, 41, 36, 36
PAHS = [(52, 55, 60)] * 2 + [(53, 55, 59)] * 2 + [(53, 57, 60)] * 2 + [(52, 55, 60)] * 2


def waltz(ooms, pahs, start):
    """Each key of a stroke comes up to 30 ms early or late, and is up again before the next."""
    random = np.random.default_rng(0)
    strokes = [stroke for oom, pah in zip(ooms, pahs, strict=True) for stroke in ((oom,), pah, pah)]
    keys = [(start + beat / 2, key) for beat, stroke in enumerate(strokes) for key in stroke]
    return messages((time + random.uniform(-0.03, 0.03), time + 0.25, key, 60) for time, key in keys)


def heard(actions, start, end):
    return [label_at(actions, time) for time in np.arange(start, end, 0.05)]


@pytest.mark.parametrize("pattern", ["block", "waltz"])
@pytest.mark.parametrize("start", [1.5, 2.0], ids=["on the band's bar line", "off it"])
def test_oom_pah_pah_is_one_chord_to_a_harmony(pattern, start):
    events = played(MELODY * 2, start=start) + waltz(OOMS * 2, PAHS * 2, start)
    second = heard(accompany(sorted(events), clock="file", metre=Metre(3), pattern=pattern), start + 12.2, start + 23.5)
    assert list(dict.fromkeys(second)) == ["C:maj", "G:7", "F:maj"]
    assert sum(one != other for one, other in pairwise(second)) == 3


def test_a_bass_that_alternates_keeps_its_chord():
    events = played("E5:3 G5:3 " * 5, start=1.5) + waltz((36, 43) * 5, PAHS[:1] * 10, 1.5)
    assert set(heard(accompany(sorted(events), clock="file", metre=Metre(3)), 9, 16)) == {"C:maj"}


def test_a_chord_lasts_while_the_hand_is_lifted_but_not_for_ever():
    hand = [event for name in ("A2", "C3", "E3") for event in played(f"{name}:.5 -:3.5 " * 3)]
    actions = accompany(sorted(played("E5:4 E5:4 E5:2 G5:2 " + "G5 D5 B4 D5 " * 2) + hand), clock="file")
    assert set(heard(actions, 4.1, 6)) == {"A:min"}
    assert label_at(actions, 8.6).startswith("G")


def test_a_run_down_from_a_chord_is_passing_notes():
    hand = played("C3:4 C3:3 B2 A2:4 ") + played("E3:4 E3:3 -:1 C3:4") + played("G3:4 G3:3 -:1 E3:4")
    assert labels(accompany(sorted(played("E5:4 E5:4 E5:4") + hand), clock="file"))[-2:] == ["C:maj", "A:min"]


@pytest.mark.parametrize(
    "hands", [["C2 E2 G2 A2"], ["C2 C2 C2 C2", "G2 A2 G2 A2"], ["C2 C2 C2 C2", "G2 A2 Bb2 A2"]], ids=str
)
def test_a_boogie_s_sixth_is_no_new_chord(hands):
    hand = [event for line in hands for event in played(f"{line} " * 4)]
    actions = accompany(sorted(played("E5:2 G5:2 " * 4) + hand), clock="file")
    assert {label.split(":")[0] for label in heard(actions, 2.1, 7.9)} == {"C"}
