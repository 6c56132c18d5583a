import mir_eval
import numpy as np
import pytest
from scores import FRERE, TWINKLE, accompany, beat_times, beats, messages, played, song

from sideman.engine.errors import SidemanError
from sideman.models.rhythm.performer import Performer


def f_measure(truth, actions, after=5):
    ours = beat_times(actions)
    return mir_eval.beat.f_measure(truth[(truth > after) & (truth < ours[-1] + 0.1)], ours[ours > after])


@pytest.mark.parametrize("tempo", [84, 100, 126])
@pytest.mark.parametrize("tune", [TWINKLE, FRERE], ids=["twinkle", "frere"])
def test_it_follows_an_unsteady_player(tune, tempo):
    notes, truth = Performer(jitter=0.015, drift=0.008, accent=8).play(song(tune, tempo), np.random.default_rng(0))
    assert f_measure(truth, accompany(messages(notes.tolist()))) > 0.8


def test_a_given_metre_is_kept():
    assert {str(beat.metre) for beat in beats(accompany(played(TWINKLE), metre="3/4"))} == {"3/4"}


def test_a_metre_it_cannot_follow_is_refused():
    with pytest.raises(SidemanError, match="--clock fixed"):
        accompany(played(TWINKLE), metre="7/8")


def test_the_fixed_clock_starts_with_the_first_note():
    kept = beats(accompany(played("C4 D4 E4 F4 G4", start=1.234), clock="fixed", tempo=100, metre="3/4"))
    assert [(beat.time, beat.place) for beat in kept] == [
        (1234000, 1),
        (1834000, 2),
        (2434000, 3),
        (3034000, 1),
        (3634000, 2),
    ]
