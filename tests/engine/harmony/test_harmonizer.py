import pytest
from scores import FRERE, TWINKLE, accompany, label_at, played

from sideman.engine.events import Harmony
from sideman.engine.theory.keys import Key


def keys(actions):
    return [action.key for action in actions if isinstance(action, Harmony)]


@pytest.mark.parametrize("up", range(12))
def test_the_key_is_found_by_listening(up):
    assert keys(accompany(played(TWINKLE, up=up - 6), clock="file", style="folk"))[-1] == Key((up - 6) % 12)


def test_it_follows_a_change_of_key():
    actions = accompany(played(TWINKLE) + played(TWINKLE, start=24, up=-8), clock="file", style="folk")
    assert label_at(actions, 23.5) == "C:maj"
    assert label_at(actions, 47.5) == "E:maj"
    assert keys(actions)[-1] == Key(4)


def test_a_given_key_decides_the_chords():
    melody = played("A4:4 A4:4")
    assert label_at(accompany(melody, clock="file", style="folk", key="D"), 0.5) == "D:maj"
    assert label_at(accompany(melody, clock="file", style="folk", key="Am"), 0.5) == "A:min"
    assert set(keys(accompany(played(FRERE), clock="file", key="E"))) == {Key(4)}
