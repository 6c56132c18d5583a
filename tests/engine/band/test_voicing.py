from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scores import TWINKLE, accompany, played, strikes

from sideman.engine.band import guitar
from sideman.engine.band.voicing import Voicer, Voicing
from sideman.engine.theory.chords import CHORDS, QUALITIES, Chord

chords = st.builds(Chord, st.integers(0, 11), st.sampled_from(list(QUALITIES)), st.just(0))


@pytest.mark.parametrize("voicing", Voicing)
@given(st.lists(st.tuples(chords, st.integers(62, 96)), min_size=1, max_size=8))
def test_the_chord_sounds_under_the_melody_over_its_root(voicing, changes):
    voicer = Voicer()
    for chord, melody in changes:
        bass, voices = voicer.voice(chord, (melody,) * 3, voicing)
        assert bass % 12 == chord.root
        assert bass < voices[0] <= voices[-1] < melody or voicing in (Voicing.CHORAL, Voicing.GUITAR)
        assert (
            set(chord.tones) - {(chord.root + 7) % 12} <= {pitch % 12 for pitch in (bass, *voices)} <= set(chord.tones)
        )


@given(st.lists(st.tuples(chords, st.integers(72, 96)), min_size=1, max_size=8))
def test_no_minor_ninth_and_no_mud(changes):
    voicer = Voicer()
    for chord, melody in changes:
        bass, voices = voicer.voice(chord, (melody,) * 3)
        assert melody - 13 not in (bass, *voices)
        assert all(high - low >= 5 for low, high in pairwise((bass, *voices)) if low < 45)


def test_voices_move_by_step_or_stay():
    progression = [Chord(0), Chord(9, "min"), Chord(5), Chord(0), Chord(7), Chord(0)]
    voicer = Voicer()
    voices = np.array([voicer.voice(chord, (76, 76, 72))[1] for chord in progression])
    assert np.abs(np.diff(voices, axis=0)).max() <= 2
    assert (np.diff(voices, axis=0) == 0).any(1).all()


def test_shells_and_open_voicings():
    assert {pitch % 12 for pitch in Voicer().voice(Chord(7, "7"), (79,) * 3, Voicing.SHELL)[1]} == {11, 5}
    assert np.ptp(Voicer().voice(Chord(0), (79,) * 3, Voicing.OPEN)[1]) > 12


def test_every_chord_has_a_guitar_shape_that_a_hand_can_hold():
    for chord in CHORDS:
        frets, pitches = guitar.frets(*chord[:2]), guitar.strummed(*chord[:2], 60)
        stopped = [fret for fret in frets if fret]
        fingers = len(stopped) if 0 in frets else 1 + sum(fret > min(stopped) for fret in stopped)  # with a barre
        assert max(stopped, default=0) - min(stopped, default=0) <= 3, chord
        assert fingers <= 4 or frets[2:].count(frets[-1]) == 4, chord
        assert pitches[0] % 12 == chord.root, chord
        assert {*chord.tones} - {(chord.root + 7) % 12} <= {pitch % 12 for pitch in pitches} <= {*chord.tones}, chord


def test_a_guitar_strums_its_open_chords_down_and_up(tmp_path):
    (path := tmp_path / "strum.pattern").write_text("voicing: guitar\nchords d u . .")
    struck = strikes(accompany(played("G5:4"), clock="file", key="G", pattern=path))
    assert [pitch for (pitch,) in struck.values()] == [43, 47, 50, 55, 59, 67, 67, 59, 55]
    assert list(struck)[:3] == [0, 6000, 12_000]


def test_a_chorale_has_four_parts_and_no_parallels():
    melody = played(TWINKLE)
    tops = {event.time: event.data[1] for event in melody if event.is_note_on}
    struck = strikes(accompany(melody, clock="file", style="chorale", changes="often"))
    parts = [(*pitches, tops[max(at for at in tops if at <= time)]) for time, pitches in struck.items()]
    assert {len(voices) for voices in parts} == {4}
    assert len(parts) > 20
    for before, now in pairwise(parts):
        for low, high in combinations(range(4), 2):
            interval = (before[high] - before[low]) % 12
            assert not (
                interval in (0, 7) and (now[high] - now[low]) % 12 == interval and (now[low] - before[low]) % 12
            )


@pytest.mark.parametrize("voicing", [Voicing.CLOSE, Voicing.CHORAL])
@given(st.lists(st.tuples(st.sampled_from(CHORDS[:24]), st.integers(40, 66)), min_size=1, max_size=8))
def test_a_mans_voice_does_not_push_the_chord_down_into_the_mud(voicing, changes):
    voicer = Voicer()
    for chord, melody in changes:
        if melody % 12 in chord.tones:
            assert voicer.voice(chord, (melody, melody, min(melody, 55)), voicing)[1][0] >= 48
