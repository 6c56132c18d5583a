"""Practising a song, putting one on the stand, and correcting it, all by orders."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import accompany, beats, labels, left_on, played, sent, strikes

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import DRUMS, Following, Midi, Order, Place
from sideman.engine.theory.song import WrittenChord
from sideman.engine.time.units import SECOND
from sideman.models.corpus import abc
from sideman.models.corpus.chart import read_chart
from sideman.models.songs import song_file
from sideman.models.songs.completion import completed
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.takes import take

ABC = """X:1
T:The Short Mile
M:4/4
L:1/4
K:C
g | "Am"c' e' d' b | "Dm"d' f' a'2 | "E7"^g' b' e' d' | "F"c' a f'2 | "G7"g' d' b a | "C"c'3 |]
"""
TUNE = "G5 C6 E6 D6 B5 D6 F6 A6:2 G#6 B6 E6 D6 C6 A5 F6:2 G6 D6 B5 A5 C6:3"
MILE = completed(abc.read_tune(*next(iter(abc.split_tunes(ABC)))), "")
VAMP = completed(read_chart("", "Four Bars\nKey: Eb\n| Ebmaj7 | C7 | Fm7 | Bb7 |"), "")


def order(seconds, name, value=None):
    value = song_file.to_json(value) if hasattr(value, "melody") else value
    return Order(round(seconds * SECOND), name, value if isinstance(value, str) else json.dumps(value) * bool(value))


def practise(song, seconds, *more, own=None, options=None, **plan):
    """The count-in starts at a second, so at 120 the band comes in at three."""
    orders = [order(0, "practice", song), order(0, "plan", plan), order(0, "song-settings", own), order(0.85, "start")]
    return accompany(sorted([*orders, *more], key=lambda event: event.time), seconds * SECOND, **options or {})


def places(actions):
    return [action for action in actions if isinstance(action, Place)]


def with_chord(song, bar, root, tones):
    chords = [WrittenChord(*chord[:2], root, tones) if chord.start == 4 * bar else chord for chord in song.chords]
    return replace(song, chords=tuple(chords))


def test_the_band_counts_in_and_goes_round_with_nobody_playing():
    actions = practise(VAMP, 43)
    assert list(strikes(actions, DRUMS)) == [1_000_000, 1_500_000, 2_000_000, 2_500_000]
    assert labels(actions) == ["Eb:maj7", "C:7", "F:min7", "Bb:7"] * 5
    assert places(actions) == [Place(3_000_000 + n * 500_000, n % 16, 0, n // 16) for n in range(80)]


def test_a_loop_may_be_entered_from_an_earlier_bar():
    actions = practise(VAMP, 15, start=0, loop=[9, 14])
    assert labels(actions) == ["Eb:maj7", "C:7", "F:min7", "Bb:7", "F:min7", "Bb:7"]


def test_each_round_is_faster_and_in_another_key():
    actions = practise(VAMP, 14, own={"tempo": 100, "key": "F"}, loop=[0, 4], faster=20, up=5)
    assert labels(actions)[:6] == ["F:maj7", "D:7", "Bb:maj7", "G:7", "Eb:maj7", "C:7"][: len(labels(actions))]
    gaps = np.diff([place.time for place in places(actions)])
    assert gaps[:19] == pytest.approx([600_000] * 8 + [500_000] * 8 + [428_571] * 3, abs=1)
    assert [beat.place for beat in beats(actions)][:24] == [1, 2, 3, 4] * 6


def test_the_tempo_stops_rising_where_a_band_can_still_play():
    assert max(beat.tempo for beat in beats(practise(VAMP, 20, loop=[0, 0], faster=60))) == pytest.approx(360)


def test_the_band_plays_the_tune_from_its_pickup_and_the_next_pickup_in_the_next_key():
    actions = practise(MILE, 18, played("C3", start=5.01)[0], tune=True, up=2)
    tune = [max(pitches) for time, pitches in strikes(actions).items() if time % 500_000 == 1]
    assert tune[:24] == [*MILE.melody["pitch"], 81, 86, 90]


def test_without_the_tune_a_song_starts_at_its_first_full_bar():
    assert labels(practise(MILE, 17)) == ["A:min", "D:min", "E:7", "F:maj", "G:7", "C:maj", "A:min"]


def test_the_bar_lines_follow_a_change_of_metre():
    actions = practise(completed(read_chart("", "| C | 3/4 F | 2/4 G |"), ""), 12)
    assert [beat.place for beat in beats(actions)][4:] == [1, 2, 3, 4, 1, 2, 3, 1, 2] * 2


def test_another_loop_tempo_and_key_take_over_without_a_stop():
    changes = order(3.7, "plan", {"loop": [8, 12]}), order(8.1, "song-settings", {"tempo": 60, "key": "C"})
    actions = practise(VAMP, 12, *changes)
    assert [place.beat for place in places(actions)] == [0, 1, 2, 3, *range(8, 16), 8, 9, 10]
    assert labels(actions) == ["Eb:maj7", "F:min7", "Bb:7", "G:7", "D:min7"]
    assert beats(actions)[-1].tempo == 60


@pytest.mark.parametrize("start", [1.0, 1.6, 2.5, 2.97])
def test_a_note_in_the_count_in_does_not_move_the_top(start):
    assert places(practise(VAMP, 5, *played("G4", start=start)))[0] == Place(3_000_000, 0, 0, 0)


@pytest.mark.parametrize("options", [{"clock": "file"}, {"click": "on"}])
def test_under_a_running_beat_practice_starts_at_the_next_downbeat(options):
    actions = practise(VAMP, 9, options=options, start=4)
    assert places(actions)[0] == Place(2_000_000, 4, 0, 0)
    assert labels(actions) == ["C:7", "F:min7", "Bb:7", "Eb:maj7"]


def test_after_practice_the_band_follows_the_player_again():
    actions = practise(VAMP, 14, order(4, "practice"), *played("C5 E5 G5 E5 C5 E5 G5", tempo=90, start=8))
    assert places(actions)[-1].time < 4 * SECOND
    assert labels(actions)[-1] == "C:maj"
    assert beats(actions)[-1].tempo == pytest.approx(90, abs=3)


def test_a_chosen_song_starts_in_its_own_tempo_key_and_pattern():
    own = order(0, "song-settings", {"tempo": 60, "key": "G", "pattern": "bossa"})
    actions = accompany([order(0, "song", VAMP), own, order(1, "start")], 12 * SECOND)
    assert labels(actions) == ["G:maj7", "E:7"]
    assert {beat.tempo for beat in beats(actions)} == {60}
    assert len(strikes(actions, DRUMS)) > 12


def test_the_next_song_ends_the_last_and_has_none_of_its_settings():
    first = [order(0, "song", VAMP), order(0, "song-settings", {"tempo": 60, "key": "G"}), order(0, "start")]
    actions = accompany([*first, order(6, "song", MILE), *played(TUNE, start=10)])
    assert [action.song and action.song.title for action in actions if isinstance(action, Following)] == [
        *("Four Bars", None, "The Short Mile", None)
    ]
    assert labels(actions)[-6:] == ["A:min", "D:min", "E:7", "F:maj", "G:7", "C:maj"]


def test_the_place_is_reported_in_the_players_key():
    actions = accompany([order(0, "song", MILE), *played(TUNE, start=1, up=-3)])
    assert [(place.beat, place.shift) for place in places(actions)][:20] == [(beat, 9) for beat in range(3, 23)]


def test_a_correction_keeps_the_place():
    correction = order(3.2, "correct", with_chord(MILE, 4, 8, (8, 0, 3)))
    events = [order(0, "song", MILE), *played(TUNE, start=1)]
    before, after = accompany(events), accompany(sorted([*events, correction], key=lambda event: event.time))
    assert places(after) == places(before)
    assert labels(after) == [label.replace("F:maj", "Ab:maj") for label in labels(before)] != labels(before)


def test_a_correction_of_the_bar_that_is_practised_sounds_from_the_next_beat():
    actions = practise(VAMP, 7, order(5.2, "correct", with_chord(VAMP, 1, 7, (7, 10, 2))))
    assert labels(actions) == ["Eb:maj7", "C:7", "G:min"]
    assert 5_500_000 in strikes(actions)


def test_a_chord_that_is_tried_sounds_and_stops():
    actions = accompany([order(1, "try-chord", "D:min7/b7")], 3 * SECOND)
    assert {pitch % 12 for pitch in strikes(actions)[SECOND]} == {2, 5, 9, 0}
    assert max(action.time for action in actions if isinstance(action, Midi)) < 2 * SECOND


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("try-chord", "H:7"),
        ("try-chord", ""),
        ("song", "{"),
        ("correct", "[]"),
        ("practice", replace(MILE, chords=())),
        ("plan", {"loop": [8, 4]}),
        ("plan", {"start": 99}),
        ("plan", {"faster": float("nan")}),
        ("song-settings", {"tempo": 0}),
        ("song-settings", {"pattern": "mine.pattern"}),
        ("song-settings", {"model": "mine.model"}),
    ],
)
def test_a_faulty_order_is_refused_and_changes_nothing(name, value):
    rig = Rig(Settings(song="none"))
    rig.hear(order(0, "practice", VAMP))
    standing = rig.standing
    with pytest.raises(SidemanError):
        rig.hear(order(1, name, value))
    assert rig.standing == standing


ORDERS = [
    *((name, song) for name in ("song", "practice") for song in (VAMP, MILE, None)),
    *(("plan", plan) for plan in ({"tune": True, "up": 1}, {"loop": [4, 8], "faster": 30}, {"start": 12})),
    *(("song-settings", own) for own in ({"tempo": 200, "key": "A"}, {"pattern": "swing"})),
    *((name, None) for name in ("start", "start", "end", "panic", "tap", "not-this-song")),
    ("correct", with_chord(MILE, 2, 1, (1, 5, 8))),
    ("correct", with_chord(VAMP, 2, 1, (1, 5, 8))),
    ("try-chord", "C:maj"),
    ("style", "blues"),
    ("key", "D"),
]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 12), st.sampled_from(ORDERS)), min_size=4, max_size=14))
def test_a_take_with_any_orders_replays_exactly_and_leaves_no_note_on(tmp_path_factory, timed):
    events = sorted([*played(TUNE, start=2), *(order(time, *given) for time, given in timed)], key=lambda e: e.time)
    actions = replay(Performance(events, 14 * SECOND), Rig(Settings()))
    lines = sorted(
        [*map(take.event_line, events), *take.action_lines(actions).splitlines(keepends=True)],
        key=lambda line: json.loads(line)[0],
    )
    (path := tmp_path_factory.mktemp("take") / "x.take").write_text(take.header({}, {}) + "".join(lines))
    kept = take.read_take(path)
    again = replay(Performance(kept.events, 14 * SECOND), Rig(Settings(), held=kept.songs))
    assert [action for action in again if isinstance(action, Midi)] == kept.sent
    assert all(earlier.time <= later.time for earlier, later in pairwise(actions))
    assert not left_on(sent(actions))
