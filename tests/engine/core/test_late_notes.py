"""Notes that are made out in sound arrive some time after they began."""

from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import FRERE, TWINKLE, accompany, beat_times, labels, left_on, played, sent, strikes, taps

from sideman.engine.events import Following, Heard
from sideman.engine.listener.listener import Listener

LAGS = 45_000, 85_000, 60_000, 50_000, 75_000


def sung(events, lags=LAGS):
    late, time = [], 0
    for event, lag in zip(events, cycle(lags)):
        time = max(time, event.time + lag)
        late.append(Heard(time, event.data, event.time) if event.is_note_on else event._replace(time=time))
    return late


@pytest.mark.parametrize("clock", ["follow", "fixed"])
def test_the_beat_is_where_the_notes_began(clock):
    kept = beat_times(accompany(sung(played(FRERE, start=1)), clock=clock, pattern="pop"))
    errors = (kept[kept > 6] + 0.25) % 0.5 - 0.25
    assert len(errors) > 15
    assert np.median(np.abs(errors)) < 0.01


def test_a_held_chord_waits_for_the_note_and_is_the_one_that_a_keyboard_gets():
    keys, options = played(TWINKLE, start=2), {"clock": "file", "style": "folk", "key": "C"}
    voice = sung(keys, [60_000])
    actions = accompany(voice, **options)
    assert labels(actions) == labels(accompany(keys, **options))
    assert len(strikes(actions).keys() & {event.time for event in voice if type(event) is Heard}) > 15


def test_a_sung_song_is_recognised():
    actions = accompany(sung(played(TWINKLE)), song="auto")
    assert "Twinkle" in next(action.song.title for action in actions if type(action) is Following)


def test_a_leap_down_is_no_left_hand_and_quick_notes_are_no_chord():
    listener = Listener()
    assert listener.strike(Heard(60_000, (0x90, 84, 80), 0))
    assert listener.strike(Heard(70_000, (0x90, 48, 80), 10_000))
    assert list(listener.recent) == [84, 48]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 900_000), min_size=1, max_size=7), st.sampled_from(["auto", "none", "Twinkle"]))
def test_whatever_the_lag_the_band_plays_in_order_and_leaves_no_note_on(lags, song):
    events = sorted(taps(4, 120, 0.02) + sung(played(TWINKLE, start=1.5)[:40], lags), key=lambda event: event.time)
    actions = accompany(events, song=song, pattern="auto")
    times = [action.time for action in actions]
    assert times == sorted(times)
    assert strikes(actions)
    assert not left_on(sent(actions))
