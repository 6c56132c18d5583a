import numpy as np
import pytest

from sideman.engine.base.errors import SidemanError
from sideman.realtime.workshop.samples import cut, font, instrument

RATE = 16_000
TIME = np.arange(round(2.4 * RATE)) / RATE


def as_played(sample, seconds):
    """The page goes round the loop, and fades it."""
    start = round(sample.loop * RATE)
    sound = np.concatenate([sample.sound[:start], *[sample.sound[start:]] * seconds])
    return sound * np.exp(-np.maximum(np.arange(len(sound)) - start, 0) / RATE / (sample.fade or np.inf))


@pytest.mark.parametrize("hertz", [41.2, 261.63, 440.5, 1318.5])
@pytest.mark.parametrize("fade", [1.2, np.inf])
def test_a_looped_note_goes_on_as_it_began_with_no_click_or_dip(hertz, fade):
    note = np.r_[np.zeros(50), np.sin(2 * np.pi * hertz * TIME) * np.exp(-TIME / fade)]
    played = as_played(cut(note, RATE, may_loop=True), 3)[: 4 * RATE]
    level = played * np.exp(np.arange(len(played)) / RATE / fade)
    assert level.reshape(40, -1).std(1) == pytest.approx(0.5**0.5, rel=0.12)
    assert np.abs(np.diff(level)).max() < 1.2 * 2 * np.pi * hertz / RATE


def test_a_short_note_and_a_drum_have_no_loop():
    assert len(cut(np.cos(999 * TIME) * np.exp(-TIME / 0.05), RATE, may_loop=True).sound) < RATE / 2
    cymbal = cut(np.cos(999 * TIME), RATE, may_loop=False)
    assert (cymbal.loop, cymbal.sound[-1]) == (0, 0)


def test_without_fluidsynth_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SidemanError, match="apt install fluidsynth"):
        font(None)
    with pytest.raises(SidemanError, match="no such instrument"):
        instrument(-1, None)
