import pytest

from sideman.engine.errors import SidemanError
from sideman.realtime.live import names

ALSA = [
    "Midi Through:Midi Through Port-0 14:0",
    "Digital Piano:Digital Piano MIDI 1 24:0",
    "Ardour:out 129:0",
    "sideman:out 130:0",
]


def test_hardware_is_chosen_and_loops_are_not():
    assert names.keyboards(ALSA, "alsa") == [1]
    assert names.keyboards(["IAC Driver Bus 1", "Keystation 49"], "core") == [1]
    assert names.keyboards(["ardour:a", "system:midi_capture_1"], "jack") == [1]
    assert names.keyboards(["ardour:a", "ardour:b"], "jack") == []


def test_the_way_back_to_a_keyboard():
    assert names.way_back(ALSA[1], ALSA, "alsa") == 1
    assert names.way_back("Piano 0", ["Mapper 0", "Piano 1"], "winmm") == 1
    assert names.way_back("system:midi_capture_2", ["system:midi_playback_1", "system:midi_playback_2"], "jack") == 1


def test_ports_are_found_by_name_part_or_number():
    assert [names.find(text, ALSA, "input") for text in (" piano ", "3", "ardour:OUT")] == [1, 2, 2]
    assert names.find("port 1", ["USB Port 10", "USB Port 1"], "input") == 1


def test_doubt_is_an_error_that_lists_the_ports():
    with pytest.raises(SidemanError, match=r"several inputs.*\n  1  Keys\n  2  Keys"):
        names.find("keys", ["Keys", "Keys"], "input")
    with pytest.raises(SidemanError, match="no MIDI input called 'Port 1'"):
        names.find("Port 1", ["Port 10"], "input")
