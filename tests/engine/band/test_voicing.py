import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sideman.engine.band.voicing import Voicer
from sideman.engine.theory.chords import QUALITIES, Chord

chords = st.builds(Chord, st.integers(0, 11), st.sampled_from(list(QUALITIES)), st.just(0))


@given(st.lists(st.tuples(chords, st.integers(57, 96)), min_size=1, max_size=8))
def test_the_whole_chord_sounds_under_the_melody_over_its_root(changes):
    voicer = Voicer()
    for chord, melody in changes:
        bass, voices = voicer.voice(chord, melody, melody)
        assert bass % 12 == chord.root
        assert bass < voices[0] < voices[-1] < melody
        assert {pitch % 12 for pitch in (bass, *voices)} == set(chord.tones)


def test_voices_move_by_step_or_stay():
    progression = [Chord(0), Chord(9, "min"), Chord(5), Chord(0), Chord(7), Chord(0)]
    voicer = Voicer()
    voices = np.array([voicer.voice(chord, 76, 72)[1] for chord in progression])
    assert np.abs(np.diff(voices, axis=0)).max() <= 2
