"""A tune's first and last chords, and the tonics of the modes."""

import pytest
from scores import accompany, played, song

from sideman.engine.events import Harmony
from sideman.engine.harmony.offline import plans
from sideman.engine.harmony.preferences import Preferences
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.models.harmony.examples import example
from sideman.models.harmony.recipe import Recipe
from sideman.models.store import styles

DORIAN = (
    "D4 F4 A4:2 B4 A4 G4 A4 F4 E4 D4 E4 C4:2 E4:2 D4 F4 A4 B4 C5 B4 A4 G4 F4 D4 E4 C4 D4:4 "
    "A4 D5 D5 C5 B4 G4 A4:2 A4 F4 D4 F4 E4 C4 E4:2 D4 E4 F4 G4 A4 B4 C5 A4 G4 E4 C4 E4 D4:4"
)
MIXOLYDIAN = (
    "G4 B4 D5:2 E5 D5 B4 G4 F4 A4 C5 A4 F4:2 A4:2 G4 B4 D5 E5 F5 E5 D5 B4 C5 A4 F4 A4 G4:4 "
    "D5 G5 G5 F5 E5 C5 D5:2 D5 B4 G4 B4 A4 F4 A4:2 G4 A4 B4 C5 D5 E5 F5 D5 C5 A4 F4 A4 G4:4"
)
MODAL = [(DORIAN, Key(2, minor=True)), (MIXOLYDIAN, Key(7))]


def harmonies(events, **options):
    actions = accompany(events, end=events[-1].time + 8_000_000, clock="file", **options)
    return [action for action in actions if isinstance(action, Harmony) and action.chord]


def tonic(key):
    return Chord(key.tonic, "min" if key.minor else "maj")


@pytest.mark.parametrize("up", [0, 2, 7])
@pytest.mark.parametrize(("tune", "key"), MODAL, ids=["dorian", "mixolydian"])
def test_a_modal_tune_keeps_its_own_tonic(tune, key, up):
    key, last = key._replace(tonic=(key.tonic + up) % 12), harmonies(played(tune, up=up))[-1]
    assert (last.key, last.chord.triad) == (key, tonic(key))


@pytest.mark.parametrize("name", styles.auto_choices())
@pytest.mark.parametrize(("tune", "key"), MODAL, ids=["dorian", "mixolydian"])
def test_offline_it_ends_on_that_tonic_in_every_style(tune, key, name):
    style = styles.load(styles.shipped_path(name)).style
    choices = next(plans([style], Preferences(), example(song(tune), Recipe()).steps)).choices
    assert choices[-1].chord.root == key.tonic


@pytest.mark.parametrize("key", ["C", "G", "D", "F", "Am", "Em", "Dm"])
def test_no_tune_in_a_usual_key_starts_on_a_chord_outside_it(key):
    key = Key.parse(key)
    scale = {(key.signature + degree) % 12 for degree in (0, 2, 4, 5, 7, 9, 11, 8 * key.minor)}
    for pitch in (key.tonic, key.tonic + 7):
        assert set(harmonies(played("C4", up=pitch))[0].chord.tones) <= scale


def test_a_repeated_first_note_gives_the_first_chord_no_third_that_the_tune_then_belies():
    events = played("A4:.5 " * 10 + "D4 F4 A4 G4 F4 E4 D4:4")
    assert not any(6 in harmony.chord.tones for harmony in harmonies(events))
