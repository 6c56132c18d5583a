"""Leads the band through a tune: holds chords at first, brings the pattern in, waits for the player, and ends."""

import math
from collections import deque
from enum import Enum
from random import Random

from sideman.engine.band.arranger import Arrangement, Arranger
from sideman.engine.band.band import Band
from sideman.engine.band.bassist import Bassist
from sideman.engine.band.casting import Casting
from sideman.engine.band.ending import Ending, last_chord
from sideman.engine.band.introduction import Introduction
from sideman.engine.band.patterns import Hit, is_answer
from sideman.engine.band.phrasing import Phrasing
from sideman.engine.events import CHORDS, DRUMS, MELODY, Action, Groove, Harmony, Outlook, Place
from sideman.engine.harmony.harmonizer import Choice, Expected, Feel
from sideman.engine.listener.player import Player
from sideman.engine.pulse.grid import Grid
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.theory.metre import DOWNBEAT, MIDBAR, Metre
from sideman.engine.time.bearings import PHRASE, Bearings
from sideman.engine.time.steps import Line
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import NEVER

ANSWER_AFTER = 1.25  # beats from the melody's last note
CHANGES = {DOWNBEAT: 0.95, MIDBAR: 0.6}  # what a change of chord on such a beat counts for, by ear
TIE, OVERDUE = -0.08, 0.5  # beats from one that waits, at which what rings is tied, and a chord is struck if none does
WAITING_ACCENT = 0.55
LEEWAY = 0.3  # beats by which a song's last note may miss its place between two beats
LONG_NOTE = 1.4  # how much longer a last note is than a beat, or than the notes before it if they are quicker
SILENT_BAR = 0.8  # the least of a bar that is silent after it


class Playing(Enum):
    CHORDS = "held chords, which answer the player's notes"
    PULSE = "an even beat, since the bar line is in doubt"
    PATTERN = "the pattern"
    ENDING = "the ending, after which the player may yet go on"


class Bandleader:
    def __init__(self, player: Player, actions: list[Action], arrangement: Arrangement, keep_going: bool) -> None:
        """If it is to `keep_going`, it goes round a song without an ending."""
        self._keeps_going = keep_going
        self._casting = Casting(arrangement)
        self.band = Band(player, actions, arrangement, self._casting)
        self._player, self._actions, self._ending = player, actions, Ending(self.band)
        self._introduction = Introduction(self.band)
        self.chord: Chord | None = None  # as it sounds
        self.key: Key | None = None
        self.attacks: deque[tuple[float, tuple[Hit, ...]]] = deque()  # left in this beat, by their offsets
        self._timeline = Timeline(0, 1)  # of the last beat
        self._beat_time = self._place = 0
        self._groove = "", ""
        self._stale = False  # whether the held chord was struck for another arrangement
        self._soloed: Line | None = None
        self._restart()

    def _restart(self) -> None:
        self._playing, self._phrasing, self._bearings = Playing.CHORDS, Phrasing(), Bearings(0)
        self._arranger = Arranger(self._player, Random(self.band.arrangement.seed))
        self.holding = False  # whether the player has asked for this chord to stay
        self.finishing = False  # whether they have asked for the next downbeat to be the last
        self._chosen: Chord | None = None  # before it was voiced
        self._expected: Expected = ()
        self._closes = NEVER  # when to play the ending
        self._patience = [OVERDUE, TIE]  # what is left to do if the next beat waits, last first
        self.attacks.clear()
        self._introduction.stop()

    @property
    def grooving(self) -> bool:
        """Returns whether a rhythmic pattern has come in."""
        return self._playing is not Playing.CHORDS

    @property
    def has_closed(self) -> bool:
        return self._playing is Playing.ENDING

    @property
    def due(self) -> int:
        """Returns when to `attend`."""
        return min(self.band.notes.due, self.band.lead.due, self._introduction.due, self._ending.due, self._closes)

    @property
    def is_home(self) -> bool:
        """Returns whether the chord and the melody's last note are both the tonic."""
        recent = self._player.recent
        return bool(self.chord and self.key and recent and self.chord.root == self.key.tonic == recent[-1] % 12)

    @property
    def may_change(self) -> bool:
        """Returns whether the chord may change at the next attack: on the beat, or where it is struck anyway."""
        offset, hits = self.attacks[0]
        return not offset or not self.chord or any(hit.part == CHORDS and not is_answer(hit) for hit in hits)

    def attend(self, now: int) -> None:
        if now >= self.band.notes.due:
            self.band.notes.attend(now)
        elif now >= self.band.lead.due:
            self.band.lead.play(now)
        elif now >= self._introduction.due:
            self._introduction.play(now)
        elif now >= self._closes:
            self._close(now)
        elif not self._ending.attend(now):
            self._fall_silent(now)

    def rearrange(self, now: int, arrangement: Arrangement) -> None:
        self._stale |= arrangement != self.band.arrangement
        self._casting.rearrange(now, arrangement)
        self.band.rearrange(now, arrangement)

    def begin(self, now: int, feel: Feel, timeline: Timeline) -> None:
        if self._ending.due < NEVER:
            self._fall_silent(now)
        self._casting.begin(now, feel, timeline)
        self._timeline, self.band.bassist = timeline, Bassist(Random(self.band.arrangement.seed))
        self._announce(now, feel)

    def hear_note(self, now: int) -> None:
        """Takes a melody note, once it has been answered. If it comes after the ending, the band goes on."""
        self._casting.hear(now)
        self._phrasing.hear(now)
        self.band.tune = ()  # The chords now keep clear of the player's notes.
        if self._bearings.ending >= 1:
            self._closes = NEVER
        elif self._closes - now < 2 * LEEWAY * self._timeline.period:  # It is the last note, between two beats.
            self._closes = now
        if self.has_closed and self._ending.is_cut_short(now):
            self._playing, self._chosen = Playing.CHORDS, None
            self._phrasing.start(now)

    def hear_silence(self, now: int, timeline: Timeline | None) -> None:
        """Takes the player's letting go of every key or, with no timeline, striking one again.

        By ear, a long tonic that ends a phrase is the tune's last note if a bar of silence follows.
        """
        if self._bearings.ending < math.inf:
            return
        self._closes = NEVER
        if not timeline:
            return
        beats, held = timeline.metre.beats, (now - self._player.onset.time) / timeline.period
        bar, recent = self._bearings.bar, self._player.recent
        ends_phrase = bar >= PHRASE - 1 and (bar % PHRASE >= PHRASE - 2 or held > beats - 1)
        on_tonic = self.key and recent and recent[-1] % 12 == self.key.tonic
        is_long = held > LONG_NOTE * min(max(self._player.interval / timeline.period, 0.4), 1)
        if on_tonic and is_long and ends_phrase:
            after = timeline.beat_at(now) + SILENT_BAR * beats
            every = 1 if timeline.until <= after else beats if beats % 4 else beats // 2  # or a strong beat
            self._closes = timeline.time_of(math.ceil(after / every) * every)

    def comes_in(self, line: Line) -> bool:
        """Returns whether a rhythmic pattern that has not yet begun does so on this line."""
        timeline = line.timeline
        every = timeline.metre.beats if timeline.bar_sure else 1
        return bool(self._casting.pattern.sections) and timeline.sure and not line.beat % every

    def keep_beat(self, now: int, feel: Feel, line: Line, bearings: Bearings | None, early: int) -> None:
        """A harmonizer that knows the form gives its bearings. The band may be playing so `early`."""
        timeline = self._timeline = line.timeline
        self._beat_time = min(now, max(line.time + line.wait, now) - early)  # A beat that waited could not be early.
        self._place, self._patience = int(line.beat) % timeline.metre.beats, [OVERDUE, TIE]
        self._phrasing.keep_beat(now, self._place, timeline)
        self._bearings = bearings or self._phrasing.bearings
        if bearings and bearings.place:
            self._actions.append(Place(now, *bearings.place, bearings.verse))
        if self.finishing or self._keeps_going:
            ending = timeline.metre.beats - self._place if self.finishing else math.inf
            self._bearings = self._bearings._replace(ending=ending)
        is_downbeat, before = not self._place and timeline.sure and timeline.bar_sure, self._casting.pattern
        self._casting.keep_beat(now, feel, timeline, is_downbeat)
        pattern = self._casting.pattern
        self._stale |= pattern is not before
        self._announce(now, feel)
        self.attacks.clear()
        if self.has_closed:
            return
        self.band.notes.untie(now)
        self._introduction.keep_beat(now, self._bearings.tune, timeline.period)
        if not pattern.sections or not (self.grooving or self.comes_in(line)):
            self._playing = Playing.CHORDS
            return
        if not self.grooving:
            self.band.let_go(now)
        if is_downbeat or (self._playing is Playing.PATTERN and timeline.bar_sure):
            self._playing = Playing.PATTERN
            by_ear = (self._closes - now) / timeline.period - 0.1 if self._closes < NEVER else math.inf
            ahead = self._bearings._replace(ending=min(self._bearings.ending, by_ear))
            self.attacks += self._arranger.attacks(now, pattern, self._place, timeline, ahead)
        else:
            self._playing = Playing.PULSE
            self.attacks += pattern.pulse(with_drums=timeline.sure)
        self._aim_bass(timeline.metre)
        if (ending := self._bearings.ending) < 1 and not self.holding:
            self._closes = now + round((ending + LEEWAY) * timeline.period) * (ending > 0)
            self.attacks = deque(attack for attack in self.attacks if attack[0] < ending - 0.05)

    def next_attack(self, timeline: Timeline) -> int:
        """Returns when to `attack`. Offbeats bend with the tempo."""
        return self._beat_time + round(self.attacks[0][0] * timeline.period) if self.attacks else NEVER

    def attack(self, now: int, timeline: Timeline) -> None:
        hits = self.attacks.popleft()[1]
        if not self.chord:
            hits = tuple(hit for hit in hits if hit.part == DRUMS)
        elif now - self._player.onset.time < ANSWER_AFTER * timeline.period:
            hits = tuple(hit for hit in hits if not is_answer(hit))
        self.band.play(now, hits, timeline.period)

    def next_wait(self, grid: Grid) -> int:
        """Returns when to `wait`."""
        if not (line := grid.next) or line.beat < line.timeline.until or not self._patience or not self.chord:
            return NEVER
        waits = self._playing in (Playing.PULSE, Playing.PATTERN)
        return line.time - grid.offset + round(self._patience[-1] * line.timeline.period) if waits else NEVER

    def wait(self, now: int, grid: Grid) -> None:
        """Lets the chord ring while the next beat waits for the player."""
        assert grid.next
        if self._patience.pop() == OVERDUE:
            self.attacks.clear()
            if len(self.band.notes.down(CHORDS)) < 2:
                self.band.hold(now, WAITING_ACCENT)
        self.band.notes.tie(grid.next.time - grid.offset)

    def take_up(self, now: int, choice: Choice, line: Line | None, left: tuple[int, ...]) -> bool:
        """Returns whether a held chord must be struck anew."""
        if self._playing is Playing.ENDING:
            return False
        chosen = self._chosen if self.holding and self._chosen else choice.chord
        changed, before, self._stale = chosen != self._chosen or self._stale, (self.chord, self.key), False
        if changed:
            self._chosen, self.chord = chosen, self.band.prepare(chosen, may_invert=not left)
        self.key, self.band.bassist.offer = choice.key, choice.walk if chosen == choice.chord else None
        if (self.chord, self.key) != before:
            self._actions.append(Harmony(now, self.chord, self.key))
        if choice.solo and line and (not self._soloed or line.time - self._soloed.time > line.span / 2):
            self._solo(now, choice.solo, line)
        return changed

    def answer(self, now: int, anew: bool) -> None:
        """Sounds the chord that was taken up outside a pattern's attacks."""
        if self.grooving:
            self.band.play(now, (), 0)
        elif anew:
            self.band.hold(now)

    def expect(self, now: int, expected: Expected) -> None:
        if [chord for chord, _ in expected] != [chord for chord, _ in self._expected]:
            self._actions.append(Outlook(now, expected, self.key))
        self._expected = expected
        self._aim_bass(self._timeline.metre)

    def end(self, now: int, with_ending: bool, ordered: bool) -> None:
        """A band that has played its ending lets it ring, and one that holds the tonic just stops."""
        if with_ending and self._ending.due == NEVER:
            self._close(now, is_final=True)
        if with_ending and self.has_closed:
            self._ending.finish(now)
        elif not with_ending or self._ending.due == NEVER:
            self._fall_silent(now)
        self._casting.end(ordered)
        self._restart()

    def _aim_bass(self, metre: Metre) -> None:
        """The bass makes for the chord that is known to come in this bar, or else for the next strong beat."""
        coming, change, place = self._bearings.coming, self._bearings.change, self._place
        beats = metre.beats - place
        if self._playing is Playing.PULSE:  # Any beat may be the last of a bar.
            odds, beats, place = tuple((chord, chance * CHANGES[MIDBAR]) for chord, chance in self._expected), 1, 1
        elif coming:
            odds = ((coming, 1.0),) if change <= beats else ()
            beats = min(max(math.ceil(change), 1), beats) if odds else beats
        else:
            beats = next(ahead for ahead in range(1, beats + 1) if metre.strength(place + ahead) in CHANGES)
            odds = tuple((chord, chance * CHANGES[metre.strength(place + beats)]) for chord, chance in self._expected)
        goals = tuple(((chord.root + chord.bass) % 12, chance) for chord, chance in odds if not self.holding)
        self.band.bassist.aim(goals, beats, place, self.key)

    def _close(self, now: int, is_final: bool = False) -> None:
        self._closes = NEVER
        if not self.chord or self.has_closed:
            return
        written = self._bearings.last if self._bearings.ending < 1 else None
        chord = written or last_chord(self.chord, self.key, self._player.pitch)
        if self.grooving or (is_final and chord.triad != self.chord.triad):
            before, self.chord = self.chord, self.band.prepare(chord, may_invert=False)
            self._actions += [Harmony(now, self.chord, self.key)] * (self.chord != before)
            self._ending.begin(now, self._casting.pattern if self.grooving else None, self._timeline)
            self._playing = Playing.ENDING
            self.attacks.clear()

    def _fall_silent(self, now: int) -> None:
        self.band.silence(now)
        self._ending.stop()
        if self.chord:
            self._actions.append(Harmony(now, None, self.key))
        self.chord = None

    def _announce(self, now: int, feel: Feel) -> None:
        if (groove := (feel.name, self._casting.pattern.name)) != self._groove:
            self._groove = groove
            self._actions.append(Groove(now, *groove))

    def _solo(self, now: int, pitches: tuple[float, ...], line: Line) -> None:
        self._soloed, band, pattern = line, self.band, self._casting.pattern
        if band.arrangement.solo and MELODY not in band.arrangement.muted:
            offsets = (pattern.swung(frame / len(pitches), line.timeline.metre) for frame in range(len(pitches)))
            times = (max(line.time + round(offset * line.span), now) for offset in offsets)
            band.lead.queue(list(zip(times, pitches, strict=True)))
