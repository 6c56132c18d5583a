"""The note tracker's training: that its scenes are labelled truly, and that the engine runs what was trained."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scores import FRERE, TWINKLE, song

from sideman.engine.base.errors import SidemanError
from sideman.engine.sound.frames import Framer
from sideman.engine.sound.model import NO_NOTE
from sideman.engine.sound.salience import best_pitches
from sideman.engine.sound.spectrum import RATE, hertz
from sideman.engine.sound.tracker import NoteTracker
from sideman.engine.theory.song import WrittenChord
from sideman.models.sound import instruments, pieces, scenes, synths, voice
from sideman.models.store import hearing

SONGS = [
    replace(song(text), chords=tuple(WrittenChord(at, at + 2, 0, (0, 4, 7)) for at in range(0, 32, 2)))
    for text in (TWINKLE, FRERE)
]
NOTES = np.array([(1, 2, 57), (2, 3, 64), (4, 5, 60.5)])


@pytest.mark.parametrize("perform", [voice.sing, instruments.play])
def test_a_performer_sounds_the_notes_that_are_labelled_and_rests_between_them(perform):
    sound, notes, _ = perform(NOTES, np.random.default_rng(0))
    assert notes == pytest.approx(NOTES, abs=0.5)
    for start, _, pitch in notes:
        middle = sound[round((start + 0.3) * RATE) :][: RATE // 2]
        periods = np.round(RATE / hertz(pitch + np.arange(-4, 5, 2))).astype(int)
        assert np.argmax([middle[:-period] @ middle[period:] for period in periods]) == 2
    assert sound[6 * RATE :].std() < sound[RATE : 3 * RATE].std() / 1000


def test_rendering_says_what_it_lacks():
    with pytest.raises(SidemanError, match=r"fluidsynth, and nowhere\.sf2"):
        scenes.render(SONGS, 1, Path("nowhere.sf2"), np.random.default_rng(0))


def test_a_little_training_finds_the_pitch_and_gives_a_model_that_the_tracker_runs(tmp_path):
    torch = pytest.importorskip("torch", reason="the networks extra is not installed")
    from sideman.models.sound import training

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    piece = pieces.cut(SONGS[0], random)
    solo = instruments.play(piece.melody, random)
    rendered = [scenes.Rendered(piece, synths.oscillated(piece.band, random), solo)]
    stage = partial(scenes.stage, SONGS, rendered, random)
    salience = training.train_salience(*training.pitch_examples(stage, 4, random), 100)
    found = best_pitches(salience, Framer().frames(solo.sound).planes).pitch
    assert np.median([abs(found[round(50 * (start + end))] - pitch) for start, end, pitch in solo.notes]) < 0.3

    inputs, states, offsets = training.note_examples(stage, 2, salience)
    assert {0, 5, NO_NOTE} < set(states.tolist())
    notes = training.train_notes(inputs, states, offsets, training.Recipe(note_steps=3, width=8, size=4))
    (path := tmp_path / "hearing.model").write_bytes(hearing.pack(training.HearingModel(salience, notes), {}))
    model = hearing.load(path)
    assert all(np.array_equal(a, b) for a, b in zip((*model.salience, *model.notes), (*salience, *notes), strict=True))
    assert NoteTracker(model).hear(np.zeros(RATE, np.float32)) == []
