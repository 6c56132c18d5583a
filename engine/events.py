"""What the engine hears and what it does. Every time is a whole number of microseconds."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song
from sideman.engine.time.timeline import Timeline

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0
SONG_POSITION, TICK, START, CONTINUE, STOP, ACTIVE_SENSING = 0xF2, 0xF8, 0xFA, 0xFB, 0xFC, 0xFE
SUSTAIN, ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 64, 120, 121, 123
MELODY, CHORDS, BASS, DRUMS = 0, 1, 2, 9  # channels, counted from 0
PARTS = {MELODY: "melody", CHORDS: "chords", BASS: "bass", DRUMS: "drums"}
SILENCERS = ALL_NOTES_OFF, ALL_SOUND_OFF
_LENGTHS = {status: 2 if 0xC0 <= status < 0xE0 else 3 for status in range(0x80, 0xF0)}
_LENGTHS |= {SONG_POSITION: 3} | dict.fromkeys((TICK, START, CONTINUE, STOP, ACTIVE_SENSING), 1)


def is_whole(data: Sequence[int]) -> bool:
    """Returns whether the bytes are one well-formed message, of a kind that Sideman uses."""
    return bool(data) and len(data) == _LENGTHS.get(data[0]) and max(data[1:], default=0) < 0x80


class Midi(NamedTuple):
    """A MIDI message was heard, or is to be sent."""

    time: int
    data: tuple[int, ...]

    @property
    def is_note_on(self) -> bool:
        return self.data[0] & 0xF0 == NOTE_ON and self.data[2] > 0


class Heard(NamedTuple):
    """A note was made out in sound, some time after it began. Its bends and its end are plain MIDI."""

    time: int
    data: tuple[int, ...]  # a note-on
    began: int

    @property
    def midi(self) -> Midi:
        return Midi(self.time, self.data)


class Sync(NamedTuple):
    """A clock outside says where the beat is from now on, or that it has stopped."""

    time: int
    timeline: Timeline | None


class Cue(StrEnum):
    HOLD = "hold"  # this chord: "on", "off", or with no value the other way
    TAP = "tap"
    START = "start"  # the song that was named, with an introduction
    END = "end"  # with a last chord, on the next downbeat
    PANIC = "panic"
    NOT_THIS_SONG = "not-this-song"
    KEEP_TUNE = "keep-tune"  # that has been learned, in the songbook
    NEXT_SONG = "next-song"  # of a set list
    PREVIOUS_SONG = "previous-song"


TRY_CHORD = "try-chord"  # the order to sound the chord that a label names, for a moment


class Order(NamedTuple):
    """The player gives a Cue, or changes a setting. The engine itself knows only cues."""

    time: int
    name: str
    value: str = ""


class Beat(NamedTuple):
    """The band kept a beat."""

    time: int
    place: int  # in the bar, from 1
    metre: Metre
    tempo: float  # beats a minute


class Harmony(NamedTuple):
    """The chord or the key changed. There is no chord once the band has stopped."""

    time: int
    chord: Chord | None
    key: Key | None  # unknown to a style that has no keys

    def transposed(self, up: int) -> "Harmony":
        return Harmony(self.time, self.chord and self.chord.transposed(up), self.key and self.key.transposed(up))


class Outlook(NamedTuple):
    """Other chords are expected next. They come with their chances, the likeliest first."""

    time: int
    chords: tuple[tuple[Chord, float], ...]
    key: Key | None


class Groove(NamedTuple):
    """The style or the pattern in use changed."""

    time: int
    style: str
    pattern: str


class Tap(NamedTuple):
    """The player tapped the beat."""

    time: int
    number: int  # in the count, from 1
    timeline: Timeline | None  # once the taps give one


class Following(NamedTuple):
    """The band took up a song, or let go of one."""

    time: int
    song: Song | None


class Place(NamedTuple):
    """The beat that was just kept is this one of the song."""

    time: int
    beat: int
    shift: int  # semitones up from the written key
    round: int  # from 0


Event = Midi | Heard | Sync | Order
Action = Midi | Beat | Harmony | Outlook | Groove | Tap | Following | Place
