"""What the note tracker remembers of the band."""

import numpy as np

from sideman.engine.events import ALL_NOTES_OFF, BASS, CHORDS, CONTROL, DRUMS, NOTE_OFF, NOTE_ON, Midi
from sideman.engine.sound.loudspeakers import KEYS, Loudspeakers
from sideman.engine.time.units import SECOND


def sounding(messages, seconds):
    loudspeakers = Loudspeakers()
    for time, *data in messages:
        loudspeakers.expect(Midi(time * SECOND, tuple(data)))
    return [np.flatnonzero(roll[0, :KEYS]).tolist() for roll in loudspeakers.at(np.array(seconds) * SECOND)]


def test_a_key_may_be_heard_until_a_while_after_the_last_part_has_released_it():
    struck = [(1, NOTE_ON | CHORDS, 48, 80), (1, NOTE_ON | BASS, 48, 80), (1, NOTE_ON | DRUMS, 38, 80)]
    released = [(2, NOTE_OFF | CHORDS, 48, 0), (10, NOTE_ON | BASS, 48, 0)]
    assert sounding(struck + released, [0.5, 9, 10.5, 13]) == [[], [48], [48], []]


def test_all_notes_off_releases_its_own_channel():
    messages = [(0, NOTE_ON | CHORDS, 60, 80), (0, NOTE_ON | BASS, 36, 80), (1, CONTROL | CHORDS, ALL_NOTES_OFF, 0)]
    assert sounding(messages, [0.5, 5]) == [[36, 60], [36]]
