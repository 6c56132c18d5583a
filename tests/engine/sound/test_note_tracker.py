"""Hearing notes in sound. The plain tones here are made in another way than the model's training sound."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import TWINKLE
from voices import pitches, starts, sung

from sideman.engine.events import BASS, BEND, CHORDS, DRUMS, NOTE_OFF, NOTE_ON, Heard, Midi
from sideman.engine.midi.pitch_bend import Bends
from sideman.engine.sound.tracker import RATE, NoteTracker
from sideman.engine.time.units import SECOND
from sideman.models.sound.voice import sing
from sideman.models.store.hearing import shipped_hearing

TUNE = "C4 E4 G4 G4 A4:0.5 F4:0.5 D4 B3 C4:2"
VOWEL, REED, SINE = 1 / np.arange(1, 13) ** 1.2, [1, 0.05, 0.6, 0.05, 0.4, 0.02, 0.2], [1]
CHANGES = (60, 64, 67), (60, 65, 69), (59, 62, 67), (60, 64, 67)


def hear(sound, band=(), sizes=()):
    tracker = NoteTracker(shipped_hearing())
    for message in band:
        tracker.expect(message)
    blocks = np.split(sound.astype(np.float32), np.cumsum(sizes, dtype=int))
    return [event for block in blocks for event in tracker.hear(block)] + tracker.finish()


def struck(events):
    return [event for event in events if type(event) is Heard]


def keys(events):
    return [event.data[1] for event in struck(events)]


def bends(events):
    wheel = Bends()
    return [wheel.hear(event.data) or wheel.of(0) for event in events if event.data[0] == BEND]


def clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def tone(pitch, weights=VOWEL):
    """Takes a pitch for each sample."""
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    phase, time = 2 * np.pi * np.cumsum(hertz) / RATE, np.arange(len(pitch)) / RATE
    wave = sum(w * np.sin(n * phase) for n, w in enumerate(weights, 1) if n * hertz.max() < 0.48 * RATE)
    return 0.1 * wave * np.minimum(np.minimum(time, time[::-1]) / 0.02, 1)


def hiss(seconds, level=1e-4):
    return np.random.default_rng(1).normal(0, level, round(seconds * RATE))


def framed(sound):
    return np.pad(sound, RATE // 2) + hiss(len(sound) / RATE + 1)


def band(seconds, weights, delay, strikes=True):
    """Returns the messages and the sound of chords, with bass and drums if it strikes. A bar lasts a second."""
    notes = [(0, seconds, CHORDS, key) for key in CHANGES[0]] * (not strikes)
    for beat in range(2 * seconds * strikes):
        chord, at = CHANGES[beat // 2 % 4], beat / 2
        notes += [(at, 0.45, CHORDS, key) for key in chord] if beat % 2 else [(at, 0.4, BASS, chord[0] - 24)]
        notes.append((at, 0.1, DRUMS, 38))
    sound, messages = np.zeros((seconds + 1) * RATE), []
    for at, length, part, key in notes:
        drum = hiss(length, 0.05) * np.exp(-clock(length) / 0.03)
        wave = drum if part == DRUMS else tone(key + 0 * clock(length), weights)
        sound[round((at + delay) * RATE) :][: len(wave)] += wave
        messages.append(Midi(round(at * SECOND), (NOTE_ON | part, key, 90)))
        messages.append(Midi(round((at + length) * SECOND), (NOTE_OFF | part, key, 0)))
    return sorted(messages), sound + hiss(seconds + 1)


@pytest.mark.parametrize("up", [-17, -12, 0, 12, 24, 38])
def test_a_tune_is_heard_from_a_bass_voice_to_a_piccolo(up):
    events = struck(hear(sung(TUNE, up=up)))
    assert keys(events) == pitches(TUNE, up)
    assert np.abs([event.began / SECOND for event in events] - starts(TUNE)).max() < 0.025
    assert np.median([event.time / SECOND for event in events] - starts(TUNE)) < 0.075


def test_a_simulated_bass_is_mostly_heard_down_to_his_low_d():
    """This voice is the one that the model learned from. A tone as steady as those above is taken for hum down here."""
    written = np.array([(0.5 + 0.6 * n, 1.1 + 0.6 * n, key) for n, key in enumerate([43, 40, 38, 41, 40, 45, 38, 40])])
    found = []
    for seed in range(3):
        sound = sing(written, np.random.default_rng(seed)).sound
        heard = struck(hear(0.05 * sound + hiss(len(sound) / RATE)))
        for start, _, key in written:
            found.append(any(abs(e.began / SECOND - start) < 0.03 and abs(e.data[1] - key) <= 1 for e in heard))
    assert np.mean(found) > 0.85


@pytest.mark.parametrize(("key", "rate", "depth"), [(48, 5, 0.5), (64, 5.5, 0.9), (76, 6.5, 0.7)])
def test_vibrato_is_one_note_and_does_not_bend_it_to_another(key, rate, depth):
    time = clock(3)
    events = hear(framed(tone(key + depth * np.minimum(time / 0.4, 1) * np.sin(2 * np.pi * rate * time))))
    assert keys(events) == [key]
    assert np.abs([0, *bends(events)]).max() < 0.5


@pytest.mark.parametrize(("key", "depth", "seconds"), [(50, 1.5, 0.08), (62, 2, 0.1), (69, 3, 0.12)])
def test_a_scoop_is_the_note_that_it_arrives_at(key, depth, seconds):
    way = np.minimum(clock(0.8) / seconds, 1)
    assert keys(hear(framed(tone(key - depth * (1 + np.cos(np.pi * way)) / 2)))) == [key]


def test_slurred_notes_are_told_apart():
    steps = np.repeat([67.0, 69, 71, 72, 71, 67, 74], RATE // 3)
    slurred = np.convolve(np.pad(steps, 200, "edge"), np.ones(401) / 401, "valid")
    assert keys(hear(framed(tone(slurred)))) == [67, 69, 71, 72, 71, 67, 74]


def test_a_slow_slide_ends_at_its_last_pitch():
    events = hear(framed(tone(np.interp(clock(3), (0.5, 2.3), (57, 64)))))
    assert keys(events)[0] == 57
    assert keys(events)[-1] + bends(events)[-1] == pytest.approx(64, abs=0.45)


def test_a_repeated_syllable_is_a_new_note_though_the_voice_never_stops():
    time = clock(1.92)
    pitch, mouth = 57 + 0.1 * np.sin(30 * time), np.convolve(time % 0.5 < 0.42, np.hanning(320) / 160, "same")
    events = hear(framed(mouth * tone(pitch) + (1 - mouth) * tone(pitch, [0.6, 0.15, 0.02])))
    assert keys(events) == [57] * 4
    assert [event.began / SECOND for event in struck(events)] == pytest.approx([0.5, 1, 1.5, 2], abs=0.03)


NOISES = {
    "silence": lambda time: 0 * time,
    "a constant": lambda time: 0.3 + 0 * time,
    "hiss": lambda time: hiss(4, 0.1),
    "breaths": lambda time: np.convolve(hiss(4, 0.1), np.hanning(9), "same") * np.sin(np.pi * time) ** 4,
    "consonants": lambda time: np.diff(hiss(4, 0.1), prepend=0) * (time % 0.4 > 0.3),
    "hum at 50": lambda time: sum(0.03 / n * np.sin(2 * np.pi * 50 * n * time) for n in range(1, 9)),
    "hum at 60": lambda time: sum(0.03 / n * np.sin(2 * np.pi * 60 * n * time) for n in (1, 3, 5)),
    "buzz at 100": lambda time: 0.03 * np.abs(np.sin(2 * np.pi * 50 * time)) + hiss(4),
    "buzz at 120": lambda time: 0.03 * np.abs(np.sin(2 * np.pi * 60 * time)) + hiss(4),
}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_no_note(noise):
    assert hear(NOISES[noise](clock(4))) == []


@pytest.mark.parametrize("noise", [name for name in NOISES if name != "consonants"])  # Those would make syllables.
def test_a_singer_is_heard_over_noise(noise):
    voice = sung("A3 C4 E4 D4", tail=1.5)
    assert keys(hear(voice + 0.2 * NOISES[noise](clock(4)))) == pitches("A3 C4 E4 D4")


@pytest.mark.parametrize(("first", "last"), [(-0.5, -0.5), (0.5, 0.5), (0, -0.6)])
def test_a_singer_between_two_keys_is_heard_in_one(first, last):
    written = np.array(pitches(TWINKLE))
    sung_at = written + np.linspace(first, last, len(written)) + np.random.default_rng(0).normal(0, 0.1, len(written))
    events = hear(framed(np.concatenate([np.pad(tone(pitch + 0 * clock(0.33)), 500) for pitch in sung_at])))
    assert len(set(np.round(sung_at) - written)) == 2
    assert len(set((keys(events) - written)[1:])) == 1


def test_velocity_follows_loudness_whatever_the_gain():
    sound = framed(np.concatenate([np.pad(tone(62 + 0 * clock(0.4)), 800) * level for level in (1, 1, 0.4, 1, 2)]))
    loud, faint = ([event.data[2] for event in struck(hear(sound * gain))] for gain in (2, 0.002))
    assert loud == pytest.approx(faint, abs=2)
    assert loud[2] + 10 < loud[1] < loud[4] - 10


@pytest.mark.parametrize("strikes", [True, False])
@pytest.mark.parametrize("weights", [VOWEL, REED, SINE], ids=["bright", "hollow", "pure"])
@pytest.mark.parametrize("delay", [0.015, 0.12, 0.3])
def test_the_band_alone_is_no_melody(delay, weights, strikes):
    messages, sound = band(5, weights, delay, strikes)
    assert hear(sound, messages) == []


def test_it_is_by_being_told_that_it_knows_the_band():
    assert keys(hear(band(5, VOWEL, 0.05)[1]))


@pytest.mark.parametrize("strikes", [True, False])
@pytest.mark.parametrize("delay", [0.02, 0.25])
def test_a_singer_on_the_chords_tones_is_heard_over_the_band_and_then_nothing_is(delay, strikes):
    messages, sound = band(8, REED, delay, strikes)
    voice = sung(text := "E4 C4 F4 G4 D4 G4 G4")
    sound *= 0.3 * voice.std() / sound.std()
    sound[: len(voice)] += voice
    events = hear(sound, messages)
    assert keys(events) == pitches(text)
    assert events[-1].time < len(voice) / RATE * SECOND


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3000), min_size=1, max_size=12), st.integers(0, 3 * RATE))
def test_neither_the_blocks_nor_the_future_change_what_is_heard(sizes, cut):
    messages, sound = band(2, VOWEL, 0.04)
    sound = sound / 8 + sung(TUNE)[: len(sound)]
    whole = hear(sound, messages)
    assert len(keys(whole)) > 3
    assert hear(sound, messages, sizes * 10) == whole
    moment = cut * SECOND // RATE
    other = hear(np.r_[sound[:cut], sound[cut:][::-1]], [message for message in messages if message.time < moment])
    assert [event for event in other if event.time < moment] == [event for event in whole if event.time < moment]


def test_every_note_is_released_once_and_finish_releases_the_last():
    events = [event.data[:2] for event in hear(sung(TUNE)[: round(4.4 * RATE)]) if event.data[0] != BEND]
    assert events == [(kind, key) for key in pitches(TUNE) for kind in (NOTE_ON, NOTE_OFF)]


def test_the_tracker_is_not_imported_unless_sound_is_used():
    modules = "import sys, sideman.realtime.command.accompanying, sideman.realtime.command.live; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", modules], capture_output=True, text=True, check=True).stdout
    assert "sideman.engine.core" in loaded
    assert "sideman.engine.sound" not in loaded
