"""Fits the band's MIDI, and the player's, to the instrument that will sound it."""

from collections.abc import Sequence
from typing import NamedTuple

from sideman.engine.band.band import HIGH_WOOD_BLOCK, LOW_WOOD_BLOCK
from sideman.engine.events import CHORDS, CONTROL, DRUMS, MELODY, NOTE_OFF, NOTE_ON, PARTS, PROGRAM, SILENCERS, SUSTAIN
from sideman.engine.midi.sounding import Message, Sounding
from sideman.realtime.ports.routing import Sound

PIANO_CLICKS = {HIGH_WOOD_BLOCK: 108, LOW_WOOD_BLOCK: 103}  # at the top of the keyboard
SPARE_CHANNEL = 3  # for Sideman's own melody on a piano, whose player has the first
VOLUME, USUAL_VOLUME = 7, 100  # the controller, and where General MIDI starts it


class Mix(NamedTuple):
    sound: Sound = Sound.DAW
    channels: tuple[tuple[int, int], ...] = ()  # by part, where that is not the part's own
    thru: bool | None = None  # whether the player is sounded; by default, unless the instrument hears the keyboard
    volumes: tuple[tuple[int, int], ...] = ()  # by part, where one has been chosen
    instruments: tuple[tuple[int, int], ...] = ()  # likewise, as programs that take the place of the pattern's

    @property
    def sounds_player(self) -> bool:
        return self.sound in (Sound.PAGE, Sound.SYNTH) if self.thru is None else self.thru


class Mixer:
    def __init__(self) -> None:
        self.mix = Mix()
        self._channels = {part: part for part in PARTS}
        self._sounding = Sounding()
        self._programs: dict[int, int] = {}  # that the band asked for, by part, to set up a new instrument
        self._volumes: dict[int, int] = {}  # by part, of those that have ever been chosen

    def remix(self, mix: Mix) -> list[Message]:
        """Switches to a mix. Returns its programs and volumes, after the releases of all notes if they are to move."""
        before = self.mix
        is_rewired = mix._replace(volumes=before.volumes, instruments=before.instruments) != before
        released = self.release() if is_rewired else []
        self._volumes = dict.fromkeys(self._volumes, USUAL_VOLUME) | dict(mix.volumes)
        self.mix, self._channels = mix, {part: part for part in PARTS} | dict(mix.channels)
        if mix.sound is Sound.PIANO:
            self._channels[MELODY] = self._channels[MELODY] or SPARE_CHANNEL
            return released
        programs = dict.fromkeys(dict(before.instruments), 0) | self._programs | dict(mix.instruments)
        if mix != before and mix._replace(volumes=before.volumes) == before:
            programs = {}  # Some synths cut their notes short at a program, even the same one.
        settings: list[Message] = [(PROGRAM | self._channels[part], program) for part, program in programs.items()]
        settings += [(CONTROL | self._channels[part], VOLUME, volume) for part, volume in self._volumes.items()]
        return released + settings

    def band(self, messages: Sequence[Message]) -> list[Message]:
        piano, fitted = self.mix.sound is Sound.PIANO, []
        for data in messages:
            kind, part = data[0] & 0xF0, data[0] & 0x0F
            if kind == 0xF0:
                fitted.append(data)
                continue
            if kind == PROGRAM:
                self._programs[part] = data[1]
                data = data[0], dict(self.mix.instruments).get(part, data[1])
            elif piano and kind == NOTE_ON and part in self._volumes:  # A piano has one volume, which is the player's.
                data = *data[:2], min(round(data[2] * self._volumes[part] / USUAL_VOLUME), 127)
            if piano and part == DRUMS and data[1] in PIANO_CLICKS:
                fitted += self._on(self._channels[CHORDS], (data[0], PIANO_CLICKS[data[1]], data[2]))
            elif not piano or (part != DRUMS and kind in (NOTE_ON, NOTE_OFF)):
                fitted += self._on(self._channels[part], data)
        return fitted

    def player(self, messages: Sequence[Message]) -> list[Message]:
        """Returns what to send of the player's messages, on the channel of the player's part."""
        if not self.mix.sounds_player or self.mix.sound is Sound.PAGE:
            return []
        channels = dict(self.mix.channels)
        return [out for data in messages for out in self._on(channels.get(data[0] & 0x0F, data[0] & 0x0F), data)]

    def release(self) -> list[Message]:
        releases, self._sounding = self._sounding.releases(), Sounding()
        return releases

    def panic(self) -> list[Message]:
        controls = SUSTAIN, *SILENCERS
        return self.release() + [(CONTROL | channel, number, 0) for channel in range(16) for number in controls]

    def _on(self, channel: int, data: Message) -> list[Message]:
        """Moves a message to a channel. Parts may share one, so a key is released once before it is struck again."""
        kind = data[0] & 0xF0
        messages: list[Message] = []
        if kind in (NOTE_ON, NOTE_OFF) and self._sounding.is_down(channel, data[1]):
            messages.append((NOTE_OFF | channel, data[1], 0))
        if kind != NOTE_OFF:
            messages.append((kind | channel, *data[1:]))
        if messages:
            self._sounding.note(messages[-1])
        return messages
