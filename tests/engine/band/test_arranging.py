"""The shape that the band gives a tune: its phrases and verses, its drummer, and one band from start to end."""

from itertools import combinations, product

import numpy as np
import pytest
from scores import accompany, played, sent, strikes

from sideman.engine.band import kit
from sideman.engine.band.arranger import Arrangement
from sideman.engine.band.casting import Wanted, suited
from sideman.engine.band.patterns import Section
from sideman.engine.band.phrasing import Phrasing
from sideman.engine.events import BASS, CHORDS, DRUMS, PROGRAM, Groove, Midi, Order, Sync
from sideman.engine.theory.metre import Metre
from sideman.engine.time.timeline import Timeline
from sideman.models.store import patterns, styles
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings

DAW = {"clock": "file", "key": "C", "style": "folk", "pattern": "pop"}
BEAT, BAR = 500_000, 2_000_000
SHIPPED = [patterns.load(path) for path in sorted(patterns.SHIPPED.iterdir())]
PHRASE = "C5 E5 G5 E5 F5 A5 G5 E5 F5 D5 B4 D5 G5:4 "  # It has a gap in its last bar.


def under(timelines, events, **options):
    """What the band plays under a clock outside, which gives each timeline at its time."""
    settings = Settings().changed({"clock": "file", "song": "none", "key": "C"} | options)
    merged = sorted([*(Sync(*pair) for pair in timelines.items()), *events], key=lambda event: event.time)
    return replay(Performance(merged, merged[-1].time), Rig(settings))


def bars_with(actions, *drums):
    return sorted({time / BAR for time, struck in strikes(actions, DRUMS).items() if {*drums} & {*struck}})


def programs(actions):
    return [data[1] for data in sent(actions) if data[0] == PROGRAM | CHORDS]


def names(actions):
    return [action.pattern for action in actions if type(action) is Groove]


@pytest.mark.parametrize("pickup", ["", "-:3 G4 ", "-:2 G4 G4 "])
def test_crashes_start_phrases_which_are_counted_from_the_first_full_bar(pickup):
    crashes = bars_with(accompany(played(pickup + PHRASE * 7), **DAW), kit.CRASH)
    assert {8, 16, 24} <= {bar - bool(pickup) for bar in crashes} <= {4, 8, 12, 16, 20, 24}


def test_fills_lead_into_phrases_and_only_in_the_melodys_gaps():
    toms = kit.HIGH_TOM, kit.LOW_TOM, kit.FLOOR_TOM
    fills = bars_with(accompany(played(PHRASE * 10), **DAW), *toms)
    assert len({int(bar) for bar in fills}) >= 3
    assert all(bar % 4 >= 3.49 for bar in fills)
    assert not bars_with(accompany(played("C5:.5 E5:.5 " * 80), **DAW), *toms)


def test_chords_answer_in_the_gaps_above_where_they_keep_time():
    struck = strikes(accompany(played(PHRASE * 4), **DAW))
    answers = [time for time, pitches in struck.items() if len(pitches) == 1]
    assert {time // BAR % 4 for time in answers} == {3}
    assert all(struck[time][0] > max(struck[time // BAR * BAR]) for time in answers)


def test_the_band_starts_sparse_and_builds():
    actions = accompany(played(PHRASE * 14), **DAW)
    times = np.array([action.time for action in actions if type(action) is Midi and action.is_note_on])
    opening, middle, late = (np.sum((times >= bar * BAR) & (times < (bar + 8) * BAR)) for bar in (0, 16, 48))
    assert 1.2 * opening < middle < late / 1.2


def test_a_drummer_varies_the_beat_but_keeps_it_and_the_seed_says_how():
    first, again = (accompany(played(PHRASE * 8), seed=1, **DAW) for _ in range(2))
    drums = strikes(first, DRUMS)
    bars = [{(round(t % BAR / 125_000), d) for t in drums if t // BAR == bar for d in drums[t]} for bar in range(8, 32)]
    assert len({frozenset(bar) for bar in bars}) >= 14
    assert all({(0, kit.KICK), (4, kit.SNARE)} <= bar for bar in bars)
    assert len({data[2] for data in sent(first) if data[:2] == (0x99, kit.HAT)}) > 15
    assert any(time % 125_000 for time in drums)
    assert first == again


def test_a_waltzs_kick_stays_on_the_beat():
    actions = under({0: Timeline(0, BEAT, Metre(3))}, played("C5 E5 G5 " * 48), pattern="waltz")
    assert {round(bar * BAR) % BEAT for bar in bars_with(actions, kit.KICK)} == {0}


@pytest.mark.parametrize("name", ["swing", "boogie"])
def test_sparse_chords_still_sound_in_the_second_half_of_each_bar(name):
    pattern, metre = patterns.usable()[name], Metre()
    for section, bar in product((Section.CALM, Section.USUAL), range(4)):
        hits = [(place, hit) for place in range(4) for hit in pattern.hits(CHORDS, section, bar, place, metre)]
        assert max(place + hit.offset + hit.length for place, hit in hits) > 2.3


def test_the_count_of_bars_survives_a_clock_that_changes_its_mind():
    phrasing = Phrasing()
    phrasing.hear(0)  # a pickup, on the last beat of a waltz's bar
    for beat in range(7):
        phrasing.keep_beat(beat * BEAT, beat % 4, Timeline(0, BEAT))
    for beat in range(7, 14):
        phrasing.keep_beat(beat * BEAT, (beat - 1) % 3, Timeline(BEAT, BEAT, Metre(3)))
    assert (phrasing.bar, phrasing.bearings.is_sure) == (4, False)


def test_a_band_whose_bar_line_has_just_moved_marks_no_phrase():
    moved = under({0: Timeline(0, BEAT), 13_900_000: Timeline(BEAT, BEAT)}, played(PHRASE * 7), pattern="pop")
    assert min(bars_with(moved, kit.CRASH)) > 13


def test_until_the_bar_line_is_sure_every_beat_is_the_same():
    doubt = {0: Timeline(0, BEAT, sure=False), 1_200_000: Timeline(0, BEAT, bar_sure=False)}
    actions = under(doubt | {6_700_000: Timeline(0, BEAT)}, played("C5:20"), pattern="rock")
    notes = [action for action in actions if type(action) is Midi and action.is_note_on]
    beats = [[(time % BEAT, data) for time, data in notes if time // BEAT == beat] for beat in range(3, 20)]
    drums = [[(offset, data) for offset, data in beat if data[0] == 0x99] for beat in beats]
    assert all(beat == drums[0] for beat in drums[:13])
    assert len({tuple({(offset, data[0], data[2]) for offset, data in beat}) for beat in beats[:13]}) == 1
    assert [data[1] for _, data in drums[0]] == [kit.HAT]
    assert kit.KICK in strikes(actions, DRUMS)[4 * BAR]


def test_one_band_stays_whatever_the_tempo_does():
    actions = under({0: Timeline(0, 2 * BEAT), 8 * BAR: Timeline(0, 0.8 * BEAT)}, played(PHRASE * 4), style="pop")
    assert names(actions) == ["ballad"]


def test_in_another_metre_only_the_rhythm_changes():
    actions = under(
        {0: Timeline(0, BEAT), 4 * BAR: Timeline(4 * BAR, BEAT, Metre(6, 8))}, played(PHRASE * 3), style="pop"
    )
    assert [patterns.usable()[name].metre.compound for name in names(actions)] == [False, True]
    actions = under(
        {0: Timeline(0, BEAT), 4 * BAR: Timeline(4 * BAR, BEAT, Metre(3))}, played(PHRASE * 3), style="folk"
    )
    assert [patterns.usable()[name].metre.beats for name in names(actions)] == [2, 3]
    assert programs(actions) == [25]


def test_the_player_may_ask_for_another_band():
    actions = under({0: Timeline(0, BEAT)}, [*played(PHRASE * 3), Order(12_100_000, "style", "jazz")], style="folk")
    assert (names(actions)[0], names(actions)[-1], programs(actions)) == ("boom-chick", "swing", [25, 0])


@pytest.mark.parametrize(("cue", "expected"), [("hold off", [0]), ("end", [0, 25])])
def test_a_syncopated_melody_gets_pops_band_which_outlasts_a_pause_but_not_the_end_cue(cue, expected):
    doubt, syncopated = {0: Timeline(0, BEAT, sure=False), 3 * BAR - 9: Timeline(0, BEAT)}, "C5:1.5 E5:1.5 G5 " * 5
    stop = {11_000_000: None, 10 * BAR - 9: Timeline(0, BEAT)}
    events = [*played(syncopated), Order(9_900_000, *cue.split()), *played(PHRASE, start=20)]
    actions = under(doubt | stop, events)
    assert (names(actions)[1], programs(actions)[1:]) == ("pop", expected)


def test_a_song_that_goes_on_after_a_long_interlude_is_not_greeted_by_another_instrument():
    doubt, syncopated = Timeline(0, BEAT, sure=False), "C5:1.5 E5:1.5 G5 " * 5
    clock = {0: doubt, 3 * BAR - 9: Timeline(0, BEAT), 11_000_000: None}
    clock |= {30 * BAR - 9: doubt, 33 * BAR - 9: Timeline(0, BEAT)}
    assert programs(under(clock, played(syncopated) + played(syncopated, start=60))) == [25, 0]


def test_a_busier_melody_gets_another_pattern():
    feel, shipped = styles.feel_of(styles.shipped_cards()["folk"]), Arrangement(tuple(SHIPPED))
    assert [suited(shipped, Wanted(feel, Metre(), 120, notes)).name for notes in (1, 2.1)] == ["boom-chick", "reel"]


@pytest.mark.parametrize("style", ["pop", "jazz", "folk", "chorale", "blues", "hymn", "rock"])
def test_every_style_has_choices_in_each_metre_and_at_each_tempo(style):
    for metre, tempo in product((Metre(), Metre(3), Metre(6, 8)), range(40, 260, 4)):
        fitting = [p for p in SHIPPED if (p.suits(metre) or not p.sections) and p.tempos[0] <= tempo < p.tempos[1]]
        assert sum(style in pattern.styles for pattern in fitting) >= 2, (metre, tempo)


def test_the_patterns_differ_and_each_has_an_ending_of_its_own():
    def rhythm(pattern):
        beats = product((CHORDS, BASS, DRUMS), range(4), range(pattern.metre.beats))
        hits = [
            (bar * pattern.metre.beats + place, hit)
            for part, bar, place in beats
            for hit in pattern.hits(part, Section.USUAL, bar, place, pattern.metre)
        ]
        return {(beat, round(hit.offset, 1), hit.part, hit.what) for beat, hit in hits if beat < 8}

    rhythmic = {pattern.name: rhythm(pattern) for pattern in SHIPPED if pattern.sections}
    assert len(rhythmic) >= 30
    for (name, one), (other_name, other) in combinations(rhythmic.items(), 2):
        assert len(one ^ other) > 0.25 * len(one | other), (name, other_name)
    assert all({Section.CADENCE, Section.ENDING} <= {*pattern.sections} for pattern in SHIPPED if pattern.sections)
