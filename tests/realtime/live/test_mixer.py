from hypothesis import given, settings
from hypothesis import strategies as st
from scores import left_on

from sideman.engine.midi.one_channel import OneChannel
from sideman.engine.midi.sounding import Sounding
from sideman.realtime.live.bindings import Bindings
from sideman.realtime.live.echo import EchoGuard
from sideman.realtime.live.mixer import Mix, Mixer
from sideman.realtime.ports.routing import Sound

pitches, values = st.integers(60, 62), st.sampled_from([0, 1, 63, 64, 127])
keys = st.tuples(st.sampled_from([0x90, 0x90, 0x93, 0x80, 0xE0]), pitches, values)
controls = st.tuples(st.just(0xB0), st.sampled_from([64, 66, 120, 121, 123]), values)
channels = st.lists(st.tuples(st.sampled_from([0, 1, 2]), st.integers(0, 3)), max_size=2).map(tuple)
mixes = st.builds(Mix, st.sampled_from(list(Sound)), channels, st.sampled_from([None, True]), channels, channels)
band = st.lists(st.tuples(st.sampled_from([0x91, 0x92, 0x99]), pitches, st.just(70)), max_size=2)


@settings(max_examples=300)
@given(st.lists(keys | controls | mixes | band, max_size=40))
def test_nothing_is_left_sounding_once_every_key_and_pedal_is_up(happenings):
    mixer, player, held, out = Mixer(), OneChannel(0), Sounding(), []
    for happening in happenings:
        if isinstance(happening, Mix):
            out += mixer.remix(happening)
            continue
        for data in happening if isinstance(happening, list) else [happening]:
            held.note(data)
            out += mixer.band([data]) if isinstance(happening, list) else mixer.player(player.convert(data))
    for data in held.releases():
        out += mixer.band([data]) if data[0] & 15 in (1, 2, 9) else mixer.player(player.convert(data))
    assert left_on(out) == []
    assert not any({data[:2]: data[2] for data in out if data[0] & 0xF0 == 0xB0 and data[1] in (64, 66)}.values())


def test_a_piano_gets_no_drums_programs_bends_or_echo():
    mixer = Mixer()
    mixer.remix(Mix(Sound.PIANO))
    out = mixer.band([(0xC1, 25), (0x99, 36, 90), (0x91, 60, 70), (0x90, 72, 70), (0xE0, 0, 70)])
    assert out + mixer.player([(0x90, 76, 80)]) == [(0x91, 60, 70), (0x93, 72, 70)]


def test_a_new_channel_gets_the_program():
    mixer = Mixer()
    mixer.band([(0xC2, 33), (0x92, 40, 80)])
    assert mixer.remix(Mix(channels=((2, 6),))) == [(0x82, 40, 0), (0xC6, 33)]


def test_a_player_in_exact_unison_loses_no_note_to_a_loop():
    guard, chord = EchoGuard(), [(0x91, pitch, 70) for pitch in (55, 60, 64)]
    guard.sent(0, chord, by_band=True)
    heard = [guard.is_echo(2000, data) for data in (*chord, (0x90, 64, 70))]
    assert heard == [True, True, True, False]


def test_with_no_loop_a_repeated_note_is_no_echo_of_its_own_thru():
    guard = EchoGuard()
    for time, data in enumerate([(0x90, 60, 80), (0x80, 60, 0)] * 6):
        assert not guard.is_echo(time * 40_000, data)
        guard.sent(time * 40_000, [data], by_band=False)


def test_learning_waits_for_a_press_and_a_sweep_is_one_press():
    bindings = Bindings({})
    bindings.learning = "style next"
    for data in ((0xF8,), (0xFE,), (0xD0, 90), (0xE0, 0, 100), (0xB0, 0, 127), (0x80, 60, 64)):
        assert bindings.hear(data) is None
    sweep = [(0xB0, 66, value) for value in (*range(128), *range(127, -1, -1))]
    assert [order for data in sweep * 2 if (order := bindings.hear(data))] == ["style next"]
    assert bindings.orders == {"cc66": "style next"}


def test_learning_passes_over_whatever_playing_sends():
    bindings = Bindings({})
    mpe = (0xB0, 101, 0), (0xB0, 100, 6), (0xB0, 6, 15), (0x99, 60, 80), (0xB9, 74, 100)
    bindings.learning = "end"
    for data in ((0x90, 28, 80), (0x90, 100, 80), (0xB0, 64, 127), (0xB0, 1, 127), (0xB0, 2, 127), *mpe):
        assert bindings.hear(data, in_tune=True) is None
    bindings.hear((0x90, 21, 80), in_tune=True)
    bindings.learning = "tap"
    bindings.hear((0xB0, 64, 127), in_tune=False)
    assert bindings.orders == {"note21": "end", "cc64": "tap"}


def test_a_pedal_holds_the_chord_while_it_is_down_and_a_pad_toggles():
    bindings = Bindings({"cc66": "hold", "pad36": "hold"})
    presses = (0xB0, 66, 127), (0xB0, 66, 0), (0x99, 36, 5), (0x89, 36, 0), (0x90, 36, 80)
    assert [bindings.hear(data) for data in presses] == ["hold on", "hold off", "hold", "", None]


def test_a_bouncing_pedal_is_no_echo():
    guard = EchoGuard()
    for time, value in enumerate((127, 0, 127, 0)):
        assert not guard.is_echo(time * 4000, (0xB0, 64, value))
        guard.sent(time * 4000, [(0xB0, 64, value)], by_band=False)


def test_a_piano_clicks_on_its_top_notes():
    mixer = Mixer()
    mixer.remix(Mix(Sound.PIANO))
    assert mixer.band([(0x99, 76, 90), (0x89, 76, 0)]) == [(0x91, 108, 90), (0x81, 108, 0)]


def test_a_chosen_instrument_outlasts_the_patterns_until_it_is_given_up():
    mixer = Mixer()
    assert mixer.remix(Mix(channels=((1, 4),), instruments=((0, 73), (1, 21)))) == [(0xC0, 73), (0xC4, 21)]
    assert mixer.band([(0xC1, 25), (0xC2, 33), (0x91, 60, 70)]) == [(0xC4, 21), (0xC2, 33), (0x94, 60, 70)]
    assert sorted(mixer.remix(Mix(channels=((1, 4),)))) == [(0xC0, 0), (0xC2, 33), (0xC4, 25)]


def test_a_volume_changes_while_the_notes_ring_and_goes_back_to_the_usual():
    mixer = Mixer()
    mixer.band([(0xC2, 33), (0x92, 40, 80)])
    assert mixer.remix(Mix(volumes=((2, 60),))) == [(0xB2, 7, 60)]
    assert mixer.remix(mixer.mix) == [(0xC2, 33), (0xB2, 7, 60)]  # for an output that has just come
    assert mixer.remix(Mix()) == [(0xB2, 7, 100)]


def test_a_piano_gets_its_volumes_as_touch():
    mixer = Mixer()
    assert mixer.remix(Mix(Sound.PIANO, volumes=((1, 50), (2, 127)), instruments=((1, 21),))) == []
    assert mixer.band([(0x91, 60, 70), (0x92, 40, 120)]) == [(0x91, 60, 35), (0x92, 40, 127)]
