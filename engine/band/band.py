"""Turns the chord and the pattern into notes."""

import math
from random import Random

from sideman.engine.band.arranger import Arrangement
from sideman.engine.band.bassist import Bassist
from sideman.engine.band.casting import Casting
from sideman.engine.band.held_notes import HeldNotes
from sideman.engine.band.lead import Lead
from sideman.engine.band.patterns import ABOVE, DOWN, UP, WHOLE_CHORD, Hit, is_answer
from sideman.engine.band.voicing import HIGHEST, Voicer, Voicing
from sideman.engine.events import BASS, CHORDS, DRUMS, MELODY, PROGRAM, Action, Midi
from sideman.engine.listener.player import Player
from sideman.engine.theory.chords import Chord
from sideman.engine.time.units import MILLISECOND, NEVER

HELD_ACCENT, HELD_BASS = 0.75, 1.2  # The second is how much louder the bass is.
HIGH_WOOD_BLOCK, LOW_WOOD_BLOCK, CLICK_LENGTH = 76, 77, 50 * MILLISECOND
WORTH_MOVING = 120 * MILLISECOND  # a ringing chord with less to go stops at a change, rather than moves
MOVED = {CHORDS: 0.65, BASS: 0.9}  # its accent then
STRINGS = {DOWN: slice(None), WHOLE_CHORD: slice(-4, None), UP: slice(None, -4, -1)}  # that each stroke passes over
STRING_TO_STRING = 6 * MILLISECOND
TRIAL = 900 * MILLISECOND  # for which a chord that is tried sounds
UNDER_A_SOLO = 70, 70, 66


class Band:
    def __init__(self, player: Player, actions: list[Action], arrangement: Arrangement, casting: Casting) -> None:
        """Appends what it plays to `actions`."""
        self.notes, self.bassist = HeldNotes(player, actions), Bassist(Random(arrangement.seed))
        self.lead = Lead(self.notes, actions)
        self.arrangement, self._casting = arrangement, casting
        self._player, self._actions, self._voicer = player, actions, Voicer()
        self._programs: dict[int, int] = {}  # that have been sent
        self._chord, self._voicing, self._bass = Chord(0), Voicing.CLOSE, 0
        self._voices: tuple[int, ...] = ()
        self.tune: tuple[int, ...] = ()  # the latest pitches of an introduction's melody, which stand for the player's
        self._changed = self._broken = False  # since the last hits; and whether the chords' last was of one voice

    def rearrange(self, time: int, arrangement: Arrangement) -> None:
        self.arrangement = arrangement
        for part in (CHORDS, BASS, DRUMS):
            if not self._plays(part):
                self.notes.lift(time, part)
        if not arrangement.solo or MELODY in arrangement.muted:
            self.lead.stop(time)

    def prepare(self, chord: Chord, may_invert: bool) -> Chord:
        """Takes up a chord for the notes to come, and returns it as it was voiced."""
        self._voicing = self.arrangement.voicing or self._casting.players.voicing or self.arrangement.usual_voicing
        self._chord = chord
        self._voice(may_invert)
        self._changed = True
        return self._chord

    def hold(self, time: int, accent: float = HELD_ACCENT) -> None:
        """Sounds the chord until it is let go."""
        self.let_go(time)
        if has_bass := self._casting.pattern.has_bass:
            self._strike(time, BASS, (self.bassist.note(1),), HELD_BASS * accent, NEVER)
        low = (self._bass,) * (self._plays(BASS) and not has_bass and self._bass not in self._voices)
        self._strike(time, CHORDS, low + self._voices, accent, NEVER)
        self._changed = self._broken = False

    def let_go(self, time: int) -> None:
        self.notes.lift(time, CHORDS)
        self.notes.lift(time, BASS)

    def play(self, time: int, hits: tuple[Hit, ...], period: float) -> None:
        """Strikes a pattern's hits. A part that rings with an older chord moves to the new."""
        if self._changed and self.notes.sung and self.notes.sung[1] % 12 not in self._chord.tones and not self.tune:
            self.notes.sung = None
        walks_on = self.bassist.is_walking and bool(hits) and bool(hits[0].offset)  # and finds the chord on its beat
        for part in (CHORDS, BASS)[: 2 - walks_on] if self._changed else ():
            end = max(self.notes.down(part).values(), default=0)
            self.notes.lift(time, part, self._chord.tones if part == CHORDS and self._broken else ())
            if end > time + WORTH_MOVING and all(hit.part != part or is_answer(hit) for hit in hits):
                if part == BASS:
                    self._strike(time, BASS, (self.bassist.note(1),), MOVED[BASS], end)
                elif not self._broken:
                    self._comp(time, Hit(0, CHORDS, WHOLE_CHORD, 0, MOVED[CHORDS]), end)
        self._changed = False
        for hit in hits:
            end = time + round(hit.length * period) if hit.length < math.inf else NEVER
            if hit.part == CHORDS:
                self._comp(time, hit, end)
            elif hit.part == BASS:
                self.notes.lift(time, BASS)
                self._strike(time, BASS, (self.bassist.note(hit.what, not hit.offset),), hit.accent, end)
            else:
                self._strike(time, DRUMS, (hit.what,), hit.accent, end)

    def sing(self, time: int, pitch: int, accent: float, end: int) -> None:
        """Plays a note of a melody on the chords' instrument."""
        self._strike(time, CHORDS, (pitch,), accent, end)
        self.notes.sung = CHORDS, pitch

    def try_chord(self, time: int, chord: Chord) -> None:
        """Sounds a chord for a moment, and leaves the tune's own as it is."""
        bass, voices = Voicer().voice(chord, (HIGHEST,) * 3)
        self._strike(time, CHORDS, tuple(sorted({bass, *voices})), HELD_ACCENT, time + TRIAL)

    def click(self, time: int, place: int) -> None:
        self.notes.strike(time, DRUMS, (HIGH_WOOD_BLOCK if place == 1 else LOW_WOOD_BLOCK,), 1.1, time + CLICK_LENGTH)

    def silence(self, time: int) -> None:
        self.lead.stop(time)
        self.notes.silence(time)

    def _plays(self, part: int) -> bool:
        return part not in self.arrangement.muted and not (part == BASS and self.arrangement.solo)

    def _voice(self, may_invert: bool) -> None:
        recent = self.tune or self._player.recent or (HIGHEST,)
        line = UNDER_A_SOLO if self.arrangement.solo else (recent[-1], recent[-min(len(recent), 2)], min(recent))
        self._bass, self._voices = self._voicer.voice(self._chord, line, self._voicing, may_invert)
        self._chord = Chord(self._chord.root, self._chord.quality, (self._bass - self._chord.root) % 12)
        self.bassist.take_up(self._chord, self._bass)

    def _clear_voices(self) -> tuple[int, ...]:
        """Returns the voices that are out of the way of the melody's note, and do not rub against it."""
        melody = min(self.tune) if self.tune else self._player.pitch
        if melody is None or self.arrangement.solo:
            return self._voices
        if self._voices[-1] >= melody or self._voicing is Voicing.GUITAR:
            self._voice(may_invert=False)
        return tuple(pitch for pitch in self._voices if (melody - pitch) % 12 != 1) or self._voices

    def _comp(self, time: int, hit: Hit, end: int) -> None:
        """Plays the chord, a strum of it, one of its voices or a tone above them."""
        voices, is_guitar, gap = self._clear_voices(), self._voicing is Voicing.GUITAR, 0
        if hit.what >= ABOVE:
            for pitch in self._above()[hit.what - ABOVE :][:1]:
                self.sing(time, pitch, hit.accent, end)
            return
        if hit.what > 0:
            self._broken, four = True, (voices[0], *voices[1:][-3:])
            octave = four[0] + 12 if four[-1] < four[0] + 12 < (self._player.pitch or 128) else four[len(four) // 2]
            voices = ((*four, octave)[min(hit.what - 1, len(four))],)
        else:
            self._broken = False
            self.notes.lift(time, CHORDS)
            if is_guitar:
                strings, gap = self._voices[STRINGS[hit.what]], STRING_TO_STRING
                voices = tuple(pitch for pitch in strings if pitch in voices)
        self._strike(time, CHORDS, voices, hit.accent, end, gap)

    def _above(self) -> tuple[int, ...]:
        """Returns the chord's tones over its top voice, but for any that rub against the melody's note."""
        melody, top, tones = self._player.pitch or 0, self._voices[-1], self._chord.tones
        pitches = (pitch for pitch in range(top + 1, top + 25) if pitch % 12 in tones)
        return tuple(pitch for pitch in pitches if abs(pitch - melody) not in (0, 1, 2, 13))

    def _strike(self, time: int, part: int, pitches: tuple[int, ...], accent: float, end: int, gap: int = 0) -> None:
        if not self._plays(part) or not pitches:
            return
        program = self._casting.players.programs.get(part, self._casting.pattern.programs.get(part))
        if program is not None and program != self._programs.get(part):
            self._programs[part] = program
            self._actions.append(Midi(time, (PROGRAM | part, program)))
        if gap:
            self.notes.strum(time, pitches, accent, end, gap)
        else:
            self.notes.strike(time, part, pitches, accent, end)
