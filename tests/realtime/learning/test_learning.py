import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scores import FRERE, TWINKLE, label_at, messages, notes, played, taps

from sideman.engine.events import Following, Harmony, Midi, Order
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.song import LEARNED
from sideman.models.songs import library, own_songs, song_file
from sideman.realtime.learning.learner import Learner
from sideman.realtime.learning.live import replies
from sideman.realtime.learning.rounds import Note, Rounds, Verse
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.takes import take

# This tune is in no songbook. It is 32 beats long.
TUNE = (
    "D5 B4:.5 C5:.5 D5 G5 E5:1.5 D5:.5 C5 A4 B4 G4:.5 B4:.5 E5 D5 A4:3 A4 "
    "C5 E5:.5 D5:.5 C5 A4 B4:1.5 D5:.5 G5 E5 D5 B4 A4 F#4 G4:4"
)
BY_EAR = Settings(pattern="block", song="none")


def verses_found(pitches):
    rounds = Rounds()
    found = [rounds.hear(Note(700_000 * number, pitch)) for number, pitch in enumerate(pitches)]
    return list(dict.fromkeys(filter(None, found)))


def phrase(seed):
    return np.random.default_rng(seed).integers(60, 73, 20).tolist()


@given(st.integers(0, 99), st.integers(-5, 6), st.integers(0, 19), st.sampled_from(["wrong", "missing", "extra"]))
def test_a_verse_is_found_in_any_key_and_through_a_mistake(seed, up, place, mistake):
    verse, again = phrase(seed) + phrase(seed + 1), [pitch + up for pitch in phrase(seed) + phrase(seed + 1)]
    again[place + 3 : place + 4] = {"wrong": [90], "missing": [], "extra": [90, again[place + 3]]}[mistake]
    assert verses_found(verse + again) == [Verse(0, 40)]


def test_an_opening_that_comes_back_inside_the_verse_is_outgrown():
    a, b = phrase(0), phrase(1)
    assert verses_found((a + a + b + a) * 3) == [Verse(0, 20), Verse(0, 60), Verse(0, 80)]


@given(st.integers(0, 999))
def test_notes_that_never_come_round_have_no_verse(seed):
    assert not verses_found(np.random.default_rng(seed).choice([60, 62, 64, 65, 67, 69, 71, 72], 120).tolist())


def perform(events, settings=BY_EAR):
    return replay(Performance(events, events[-1].time), Rig(settings), learn=Learner(settings).hear)


def chords_of(actions, start, up=0):
    chords = [Chord.from_label(label_at(actions, start + 0.6 * beat + 0.3)) for beat in range(8, 32)]
    return [chord._replace(root=(chord.root - up) % 12) for chord in chords]


@pytest.mark.parametrize(("breath", "up"), [(0, 0), (1.1, 0), (0.5, 2), (12, 0)])
def test_later_verses_have_the_same_chords_after_a_breath_a_mistake_a_new_key_or_an_ending(breath, up):
    starts = 1 + np.arange(3) * (32 * 0.6 + breath)
    texts = TUNE, TUNE, TUNE.replace("B4:1.5", "C5:1.5")
    events = [
        event
        for text, start, shift in zip(texts, starts, (0, 0, up), strict=True)
        for event in played(text, 100, start, shift)
    ]
    actions = perform(events)
    song = next(action.song for action in actions if type(action) is Following)
    assert song.is_learned
    assert song.melody["pitch"].tolist() == [pitch for _, _, pitch in notes(TUNE)]
    assert chords_of(actions, starts[1]) == chords_of(actions, starts[2], up)


def test_a_left_hand_in_the_first_verse_gives_the_chords_of_the_second():
    bars = [
        (52, 55, 59),
        (45, 48, 52),
        (52, 55, 59),
        (50, 54, 57),
        (45, 48, 52),
        (52, 55, 59),
        (50, 54, 57),
        (52, 55, 59),
    ]
    left = messages((1 + 2.4 * bar, 3.3 + 2.4 * bar, pitch, 70) for bar, chord in enumerate(bars) for pitch in chord)
    actions = perform(sorted(left + played(f"{TUNE} {TUNE}", 100, 1)))
    triads = [Chord.from_label(label_at(actions, 21.5 + 2.4 * bar)).triad for bar in (4, 5, 6, 7)]
    assert triads == [Chord(9, "min"), Chord(4, "min"), Chord(2), Chord(4, "min")]


@pytest.mark.parametrize("settings", [Settings(style="blues"), Settings()], ids=["blues", "known"])
def test_neither_a_blues_nor_a_known_song_is_learned(settings):
    learner, events = Learner(settings), played(f"{TWINKLE} {TWINKLE}", 110)
    replay(Performance(events, events[-1].time), Rig(settings), learn=learner.hear)
    assert learner.song is None


def logged(events):
    """The lines that the live loop would write, and what the band did."""
    rig, learner, lines, done = Rig(BY_EAR), Learner(BY_EAR), take.header(BY_EAR.as_text(), {}), []
    for event in events:
        before, answer = rig.accompanist.advance(event.time), rig.hear(event)
        lines += take.action_lines(before) + take.event_line(event) + take.action_lines(answer)
        done += before + answer
        if song := learner.hear(event, before + answer):
            rig.learn(song)
    return lines, done


def test_a_take_replays_exactly_with_nothing_to_learn_from(tmp_path):
    astray = TUNE.replace("B4 G4:.5 B4:.5 E5 D5", "F5 Bb4:.5 Eb5:.5 Ab4 C#5")
    lines, done = logged(played(f"{TUNE} {TUNE} {astray} {TUNE}", 100, 1))
    (path := tmp_path / "x.take").write_text(lines)
    kept = take.read_take(path)
    again = replay(Performance(kept.events, kept.end), Rig(BY_EAR, held=kept.songs))
    assert kept.songs
    assert [a for a in again if type(a) is Midi and a.time < kept.end] == [
        a for a in done if type(a) is Midi and a.time < kept.end
    ]


def test_a_correction_stays_with_a_learned_tune_in_its_take_and_when_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    events = played(f"{TUNE} {TUNE}", 100, 1)
    tune = next(action.song for action in logged(events)[1] if type(action) is Following)
    tune = replace(tune, chords=tuple(chord._replace(root=1, tones=(1, 5, 8), bass=0) for chord in tune.chords))
    events += [Order(40_000_000, "end"), Order(45_000_000, "correct", json.dumps(song_file.to_json(tune)))]
    lines, done = logged([*events, Order(46_000_000, "keep-tune"), *played(TUNE, 100, 50)])
    assert Chord.from_label(label_at([*done, Harmony(70_000_000, None, None)], 62)).root == 1
    (path := tmp_path / "x.take").write_text(lines)
    kept = take.read_take(path)
    again = replay(Performance(kept.events, kept.end), Rig(BY_EAR, held=kept.songs))
    assert [a for a in again if type(a) is Midi and a.time < kept.end] == [a for a in kept.sent if a.time < kept.end]
    header, *rows = lines.splitlines()
    [said] = [text for kind, text in replies([["take", header], *map(json.loads, rows)]) if kind == "say"]
    assert {chord.root for chord in own_songs.read(said.split('"')[1]).song.chords} == {1}


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_tune_that_is_corrected_and_kept_again_replaces_itself_unless_that_has_changed(
    tmp_path, monkeypatch, is_renamed
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    tune = replace(library.find("Bingo"), name=LEARNED, title="Tune 1")

    def keeping(root):
        chords = tuple(chord._replace(root=root, tones=(root,)) for chord in tune.chords)
        yield [0, "order", "correct", json.dumps(song_file.to_json(replace(tune, chords=chords)))]
        yield [0, "order", "keep-tune", ""]

    said = replies([*keeping(1), *keeping(2), *keeping(2)])
    title = next(said)[1].split('"')[1]
    if is_renamed:
        own_songs.rename(title, "Mine")
    assert [text.split()[3] for _, text in said] == ["now", "already"]
    assert own_songs.read(title).song.chords[0].root == 2
    assert len(list(library.own_folder().iterdir())) == 1 + is_renamed


def test_tunes_are_learned_once_the_song_that_was_named_is_put_away():
    events = [Order(0, "song", ""), *played(f"{TUNE} {TUNE}", 100, 1)]
    assert learned(events, Settings(song="Bingo")) == [("Tune 1", len(notes(TUNE)))]


def test_a_cue_keeps_the_tune_and_next_time_it_is_known(sideman, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    events = [Order(0, "keep-tune"), *played(f"{TUNE} {TUNE}", 100, 1), *[Order(45_000_000, "keep-tune")] * 2]
    header, *lines = logged(events)[0].splitlines()
    said = [text for kind, text in replies([["take", header], *map(json.loads, lines)]) if kind == "say"]
    assert [text.split()[:4] for text in said] == [
        ["No", "tune", "has", "been"],
        ["The", "tune", "is", "now"],
        ["The", "tune", "is", "already"],
    ]
    title = said[1].split('"')[1]
    assert title in sideman("songs", "tune of")[1]
    actions = replay(
        Performance(events := played(f"{FRERE} -:20 {TUNE}", 90, up=3), events[-1].time),
        Rig(Settings(songbook=str(tmp_path))),
    )
    assert title in [action.song.title for action in actions if type(action) is Following and action.song]


def learned(events, settings=BY_EAR):
    learner, songs = Learner(settings), []
    replay(
        Performance(events, events[-1].time),
        Rig(settings),
        learn=lambda *told: songs.append(learner.hear(*told)) or songs[-1],
    )
    return [(song.title, len(song.melody)) for song in songs if song]


def test_each_tune_is_learned_once_under_its_own_title():
    events = played(f"{TUNE} {TUNE} -:16 {FRERE} {FRERE} -:16 {TUNE} {TUNE}", 100)
    assert learned(events) == [("Tune 1", len(notes(TUNE))), ("Tune 2", len(notes(FRERE)))]


def test_a_long_stop_in_the_first_verse_and_a_count_in_on_a_key_cost_no_note():
    hunting = TUNE.replace("A4:3", "A4:3 -:15")
    assert learned(played(f"{hunting} {TUNE}", 100)) == [("Tune 1", len(notes(TUNE)))]
    events = taps(4, 100, 1, (0x90, 108)) + played(f"{TUNE} {TUNE}", 100, 3.4)
    assert learned(events, BY_EAR.changed({"tap": "C8"})) == [("Tune 1", len(notes(TUNE)))]


@pytest.mark.parametrize(("style", "is_followed"), [("jazz", True), ("blues", False)])
def test_a_change_of_style_has_the_tune_written_down_anew_but_not_as_a_blues(style, is_followed):
    events = sorted([*played(f"{TUNE} {TUNE} {TUNE}", 100), Order(30_000_001, "style", style)], key=lambda e: e.time)
    first, *later = [action.song for action in perform(events) if type(action) is Following and action.song]
    assert [song.chords != first.chords for song in later] == [True] * is_followed
