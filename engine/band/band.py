"""The players: they strike notes, know which are sounding, and release every one."""

from sideman.engine.band.patterns import Hit
from sideman.engine.band.voicing import HIGHEST, Voicer
from sideman.engine.events import BASS, CHORDS, DRUMS, NOTE_OFF, NOTE_ON, PROGRAM, Action, Midi
from sideman.engine.listener import Listener
from sideman.engine.pulse.timeline import MILLISECOND, NEVER
from sideman.engine.theory.chords import Chord

HELD_ACCENT = 0.75
FINGERED_BASS = 33  # General MIDI, from 0
HIGH_WOOD_BLOCK, LOW_WOOD_BLOCK, CLICK_LENGTH = 76, 77, 50 * MILLISECOND
DRUM_SLOT = 128  # added to a drum's pitch to give it a slot of its own beside the parts


class Band:
    def __init__(self, listener: Listener, actions: list[Action]) -> None:
        """What it plays is appended to `actions`."""
        self._voicer = Voicer()
        self._listener = listener
        self._actions = actions
        self._sounding: dict[int, tuple[int, int, tuple[int, ...]]] = {}  # by slot: end, channel and pitches
        self._bass = 0
        self._voices: tuple[int, ...] = ()
        self.due = NEVER  # when to `release`

    def prepare(self, chord: Chord) -> None:
        """Takes up a chord for the notes to come."""
        recent = self._listener.recent or (HIGHEST,)
        self._bass, self._voices = self._voicer.voice(chord, recent[-1], min(recent))

    def hold(self, time: int) -> None:
        """Sounds the chord until further notice."""
        pitches = self._voices if self._bass in self._voices else (self._bass, *self._voices)
        self._strike(time, CHORDS, CHORDS, pitches, HELD_ACCENT, NEVER)

    def play(self, time: int, hits: tuple[Hit, ...], period: float) -> None:
        """Strikes a pattern's hits. A part that still rings with an older chord moves to the new one."""
        for hit in hits:
            end = time + round(hit.length * period)
            if hit.part == DRUMS:
                self._strike(time, DRUM_SLOT + hit.drum, DRUMS, (hit.drum,), hit.accent, end)
            else:
                self._strike(time, hit.part, hit.part, self._pitches(hit.part), hit.accent, end)
            self.due = min(self.due, end)
        for part in (CHORDS, BASS):
            if part in self._sounding and self._sounding[part][2] != self._pitches(part):
                self._strike(time, part, part, self._pitches(part), HELD_ACCENT, self._sounding[part][0])

    def click(self, time: int, place: int) -> None:
        block = HIGH_WOOD_BLOCK if place == 1 else LOW_WOOD_BLOCK
        self._strike(time, DRUM_SLOT + block, DRUMS, (block,), 1.1, time + CLICK_LENGTH)
        self.due = min(self.due, time + CLICK_LENGTH)

    def come_in(self, time: int) -> None:
        """Readies the bass for a rhythmic pattern."""
        self._actions.append(Midi(time, (PROGRAM | BASS, FINGERED_BASS)))

    def release(self, time: int) -> None:
        """Releases the notes whose time is up."""
        for slot in [slot for slot, (end, _, _) in self._sounding.items() if end <= time]:
            self._stop(time, slot)
        self.due = min((end for end, _, _ in self._sounding.values()), default=NEVER)

    def silence(self, time: int) -> None:
        for slot in list(self._sounding):
            self._stop(time, slot)
        self.due = NEVER

    def _pitches(self, part: int) -> tuple[int, ...]:
        return (self._bass,) if part == BASS else self._voices

    def _strike(self, time: int, slot: int, channel: int, pitches: tuple[int, ...], accent: float, end: int) -> None:
        if slot in self._sounding:
            self._stop(time, slot)
        velocity = min(max(int(self._listener.loudness * accent), 20), 127)
        for pitch in pitches:
            self._actions.append(Midi(time, (NOTE_ON | channel, pitch, velocity)))
        self._sounding[slot] = end, channel, pitches

    def _stop(self, time: int, slot: int) -> None:
        _, channel, pitches = self._sounding.pop(slot)
        for pitch in pitches:
            self._actions.append(Midi(time, (NOTE_OFF | channel, pitch, 0)))
