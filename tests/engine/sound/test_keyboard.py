"""What is struck, given what the network makes of each frame."""

import numpy as np
import pytest

from sideman.engine.events import Heard
from sideman.engine.sound.keyboard import Keyboard
from sideman.engine.sound.model import AGES
from sideman.engine.sound.opinions import Opinion
from sideman.engine.sound.spectrum import FRAME


def struck(*stretches):
    """Each stretch is its frames, its pitch or None, the band's shadow and its loudness."""
    keyboard, events, frame = Keyboard(), [], 0
    for frames, pitch, shadow, loudness in stretches:
        for age in range(frames):
            ages, frame = (np.arange(AGES) == age) * float(bool(pitch)), frame + 1
            opinion = Opinion(frame * FRAME, ages, ages.sum(), float(bool(pitch)), pitch or 60, 1.0, shadow, loudness)
            events += keyboard.follow(opinion)
    return [event.data[1] for event in events if isinstance(event, Heard)]


@pytest.mark.parametrize(
    ("rest", "shadow", "loudness", "is_heard"),
    [(300, 1.0, -29, False), (300, 0.0, -29, True), (300, 1.0, -21, True), (30, 1.0, -29, True)],
)
def test_only_a_faint_note_on_a_key_of_the_bands_after_a_rest_is_the_bands(rest, shadow, loudness, is_heard):
    keys = struck((50, 72, 0.0, -20), (rest, None, 0.0, -60), (50, 60, shadow, loudness))
    assert keys == [72, 60][: 1 + is_heard]
