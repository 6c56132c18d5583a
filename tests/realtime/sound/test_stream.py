import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from voices import starts, sung

from sideman.engine.events import Heard
from sideman.engine.time.units import MILLISECOND, SECOND
from sideman.realtime.sound.resampler import Resampler
from sideman.realtime.sound.sample_clock import SampleClock
from sideman.realtime.sound.stream import Stream


def tone(hertz, rate, delay=0.0):
    return np.sin(2 * np.pi * hertz * (np.arange(rate // 4) / rate - delay)).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 48_000, 96_001])
def test_resampling_keeps_a_tone_and_delays_it_by_a_millisecond_or_so(rate):
    converted = Resampler(rate, 16_000).convert(tone(700, rate))[:4000]
    delays = np.linspace(0, 0.0012, 1201)
    assert min(np.abs(converted - tone(700, 16_000, delay))[99:].max() for delay in delays) < 0.01


def test_resampling_does_not_fold_a_high_tone_down():
    assert np.abs(Resampler(48_000, 16_000).convert(tone(11_000, 48_000))[99:]).max() < 0.003


@given(st.integers(4000, 200_000), st.lists(st.integers(0, 999), max_size=6))
def test_resampling_in_any_blocks_is_resampling_at_once(rate, cuts):
    sound, resampler = np.random.default_rng(rate).normal(size=999).astype(np.float32), Resampler(rate, 16_000)
    blocks = [resampler.convert(block) for block in np.split(sound, sorted(cuts))]
    assert np.array_equal(np.concatenate(blocks), Resampler(rate, 16_000).convert(sound))


@pytest.mark.parametrize("drift", [-3e-4, 0, 3e-4])
def test_the_clock_sees_through_delays_and_follows_drift_and_lost_samples(drift):
    clock, delays = SampleClock(48_000), np.random.default_rng(0).exponential(8 * MILLISECOND, 6000)
    for number, delay in enumerate(delays, 1):
        nominal = number * 10 * MILLISECOND
        made = round(7 * SECOND + nominal * (1 + drift) + 100 * MILLISECOND * (number > 3000))
        error = clock.origin(480 * number, made + round(delay)) + nominal - made
        assert abs(error) < MILLISECOND or number < 100 or 3000 < number < 3220


def test_notes_are_dated_by_their_sound_however_late_its_blocks_come():
    phrase, zero, events = "C4 E4 G4 E4 C4", 1000 * SECOND, []
    stream, sound = Stream(48_000, zero), sung(phrase, 48_000)[:, None]
    for end in range(480, len(sound), 480):
        made = zero + end * SECOND // 48_000
        events += stream.hear(sound[end - 480 : end], arrived := made + -made % (150 * MILLISECOND))  # in bursts
        assert not stream.is_stale(arrived)
    began = np.array([event.began - zero for event in events if isinstance(event, Heard)]) / SECOND
    assert began == pytest.approx(starts(phrase), abs=0.03)
    assert stream.is_stale(arrived + SECOND)
