"""The harmonizer that plays by ear as the melody comes, in one style or in whichever of several suits it."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.harmony.audition import Audition
from sideman.engine.harmony.context import Context
from sideman.engine.harmony.decoder import Decoder
from sideman.engine.harmony.harmonizer import ALTERNATIVES, Choice, Expected, Feel, StepsOnly
from sideman.engine.harmony.key_change import KeyChangeDetector
from sideman.engine.harmony.lingering import Lingering
from sideman.engine.harmony.preferences import Preferences, Richness
from sideman.engine.harmony.style import Style, View, transposed, triads_of
from sideman.engine.theory.chords import CHORDS, Chord
from sideman.engine.theory.metre import DOWNBEAT
from sideman.engine.time.steps import Step

BRIEFING = 8  # steps that a style is told before it takes over
UNSURE = 3  # the different notes that a tune must have had before a chord has a doubtful third
SETTLING = 12  # steps that a style must lead before the band takes up its feel


class LiveHarmonizer(StepsOnly):
    """Several styles must share a codebook, and each have a network. The one least surprised by the melody plays."""

    listens = True

    def __init__(self, styles: Sequence[Style], preferences: Preferences) -> None:
        self.resolution = styles[0].resolution
        self._context = Context(bare=styles[0].view is View.FIRST)
        self._decoders = [Decoder(style, preferences, self._context, cautious=len(styles) > 1) for style in styles]
        self._audition = Audition(styles) if len(styles) > 1 else None
        self._chord = Chord(0)
        self._needs_third = preferences.richness is Richness.SIMPLE or styles[0].feel.voicing == "choral"
        self._roams = not preferences.key and styles[0].signatures > 1
        self._open = Step(0)
        self.restart()
        self._openings = self.decoder.openings() if self._roams else []

    def restart(self) -> None:
        self.decoder = self._decoders[0]  # of the style that plays
        self._forget()
        if self._audition:
            self._audition.restart()
        self.entry = self._key = -1  # of the sounding chord, in the codebook and in KEYS
        self._left: tuple[int, ...] = ()  # the left hand's say in that chord
        self._lingering, self._heard = Lingering(), 0  # The second counts the notes of the steps that are over.
        self._tones: set[int] = set()  # their pitch classes
        self.feel: Feel = self.decoder.style.feel
        self._lead = self._lilt = 0  # the steps for which another feel has led, and the sum of the steps' lilts

    def choose(self, step: Step) -> Choice:
        decoder, step = self.decoder, self._lingering.fill(step)
        if self._heard < 2 and self._is_opening(step):
            return Choice(self._chord, decoder.speller.keys[self._key])
        entry, self._key = decoder.vote.choose(decoder.belief(step), step, self.entry, self._key)
        if not self._hand_stays(step, entry):
            if entry != self.entry or step.left or self._left or self._chord.quality == "5":
                self._chord = decoder.speller.spell(entry, self._key, self.entry, step.left)
            self.entry = entry
        self._left = step.left
        if len(self._tones) < UNSURE and self._openings and not step.left and not self._needs_third:
            self._leave_out_doubtful_third(step)
        return Choice(self._chord, decoder.speller.keys[self._key])

    def commit(self, step: Step, following: Step) -> None:
        self._learn(step := self._lingering.commit(step, self.resolution.steps_per_beat(step.metre)), following)
        self._heard += sum(note.struck for note in step.notes)
        self._tones.update(note.pitch % 12 for note in step.notes)
        self._open, self._lilt, feel = following, self._lilt + step.lilt, self.decoder.style.feel
        suits = not feel.swings or self._lilt > 0  # A style that was only guessed makes no straight player swing.
        self._lead = (self._lead + 1) * (suits and feel != self.feel)
        if self._lead >= SETTLING:
            self.feel = feel
        if self._roams and self._key >= 0:
            self._key_change.hear(step, self._key)

    def reflect(self) -> Expected:
        expected = self._expected() if self.entry >= 0 else ()
        if self._key_change.has_happened:
            steps = *self._key_change.since, self._open
            self._forget()
            for step, following in pairwise(steps):
                self._learn(step, following)
        self._hold_audition()
        for scorer in self.decoder.scorers:
            scorer.reflect()
        return expected

    def _is_opening(self, step: Step) -> bool:
        """Takes up the opening chord for a tune's first note. An open fifth lasts until another note says more."""
        if not self._openings or step.left:
            return False
        if self._heard or not step.notes:
            return self._chord.quality == "5" and self.entry >= 0 and not step.struck
        chord, self.entry, self._key = self._openings[step.notes[0].pitch % 12]
        self._chord = self.decoder.style.chords[self.entry] if self._needs_third else chord
        return True

    def _leave_out_doubtful_third(self, step: Step) -> None:
        root, third, *_ = self._chord.tones
        is_played = any(note.pitch % 12 == third for note in step.notes)
        if self._chord.quality in ("maj", "min", "7") and not is_played and self.decoder.vote.doubts(third):
            self._chord = Chord(root, "5")

    def _hand_stays(self, step: Step, entry: int) -> bool:
        """Tells whether the left hand only goes on with the chord that sounds, given the entry that won the vote."""
        if not step.left or not self._left:
            return False
        played, bass = {pitch % 12 for pitch in step.left}, step.left[0] % 12
        if not played <= set(self._chord.tones):
            return False
        if bass == self._left[0] % 12:
            return step.strength != DOWNBEAT or len(played) > 2 or len(self._left) > 2
        return entry == self.entry and bass == (self._chord.root + 7) % 12  # The bass alternates.

    def _forget(self) -> None:
        self._context.restart()
        self.decoder.restart()
        self._key_change = KeyChangeDetector()
        self._latest: deque[tuple[Step, Array]] = deque(maxlen=BRIEFING)  # with the context's row after each
        self._is_unheard = False  # whether the audition has yet to hear the last of them

    def _learn(self, step: Step, following: Step) -> None:
        self._hold_audition()
        if self.decoder.network:
            self._context.advance(step, following)
        self.decoder.commit(step)
        if self._audition:
            self._latest.append((step, self._context.row.copy()))
            self._is_unheard = True

    def _hold_audition(self) -> None:
        """Lets the style that foresees the melody best take over, once it has been told the latest steps."""
        if not self._audition or not self._is_unheard:
            return
        self._is_unheard = False
        self._audition.hear(self._context.row, max(self._key, 0) // 2)
        if (leader := self._decoders[self._audition.leader]) is not self.decoder:
            self.decoder, self._context.row[:] = leader, 0
            leader.restart()
            for step, row in self._latest:
                self._context.row[:] = row
                leader.commit(step)

    def _expected(self) -> Expected:
        signature, decoder = self._key // 2, self.decoder
        odds = decoder.vote.changes[transposed(triads_of(decoder.style.qualities)[self.entry], -signature)]
        if decoder.network:
            odds = np.sqrt(odds) * decoder.network.next_odds(signature)
        likeliest = odds.argsort()[: -ALTERNATIVES - 1 : -1]
        chords = (CHORDS[triad] for triad in transposed(likeliest, signature))
        return tuple(zip(chords, (odds[likeliest] / odds.sum()).tolist(), strict=True))
