"""The harmonizer of a known song. Playing by ear always runs behind it, and has the say whenever there is no song."""

import math

from sideman.engine.events import Action, Cue, Order
from sideman.engine.harmony.harmonizer import BEGIN, PONDER, Choice, Expected, Feel, Harmonizer
from sideman.engine.harmony.preferences import Richness
from sideman.engine.harmony.spelling import holding, plain
from sideman.engine.listener.player import Onset
from sideman.engine.songs.current import CurrentSong
from sideman.engine.songs.follower import Follower
from sideman.engine.songs.landmarks import landmarks_of
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.keys import Key
from sideman.engine.time.bearings import Bearings
from sideman.engine.time.steps import Step
from sideman.engine.time.units import SECOND

LOOK_AHEAD = 32  # beats in which the next chord is sought
WITHIN = 0.45  # of a step: the chord that is written this far into it is the step's


class SongHarmonizer:
    def __init__(self, song: CurrentSong, by_ear: Harmonizer, richness: Richness) -> None:
        self._song, self._by_ear, self._richness = song, by_ear, richness
        self.resolution, self.listens = by_ear.resolution, by_ear.listens
        self._beat: float | None = None  # of the song, at the last step that had a chord from it
        self._kept = 0  # beats of it, since the tune began
        self._introduced = False  # whether the band began it, with its last bars

    @property
    def feel(self) -> Feel:
        return self._by_ear.feel

    def hear(self, event: Onset | Order) -> list[Action]:
        if isinstance(event, Onset):
            return self._song.follow(event)
        if event.name == PONDER:
            return self._song.recognise(event.time)
        if event.name == Cue.NOT_THIS_SONG:
            return self._song.refuse(event.time)
        if event.name == BEGIN:
            return self._begin(event.time)
        return self._song.end(event.time) if event.name == Cue.END else []

    def choose(self, step: Step) -> Choice:
        guess, follower = self._by_ear.choose(step), self._song.follower
        if not follower:
            return guess
        self._beat = self._locate(follower, step)
        chord, key = self._chord(follower, self._beat + WITHIN / self.resolution.steps_per_beat(step.metre))
        if follower.song.is_learned and step.notes and follower.is_departing(self._beat, step.notes[-1].pitch):
            return guess
        return Choice(_unless_contradicted(chord, step.left), key or guess.key, in_form=True)

    def bearings(self, step: Step) -> Bearings | None:
        if not (follower := self._song.follower):
            return self._by_ear.bearings(step)
        beat, marks, place = math.floor(self._locate(follower, step)), landmarks_of(follower.form), follower.place
        introduces = self._introduced and not place.played
        self._kept += not introduces
        verse = max(round((self._kept - marks.within(beat) + marks.top) / follower.form.length), 0)
        change, coming = self._next_change(follower, beat)
        written = follower.form.within(beat), place.shift
        found = marks.bearings(beat)._replace(verse=verse, coming=coming, change=change, place=written)
        if introduces:
            tune = marks.tune(beat, place.shift) if beat < follower.form.first else ()
            return found._replace(room=marks.room(beat), tune=tune)
        if not place.is_locked:
            return found
        ending = marks.ending(beat)
        last = self._chord(follower, math.ceil(marks.last - WITHIN) + WITHIN)[0] if ending < 1 else None
        return found._replace(room=marks.room(beat), ending=ending, last=last)

    def commit(self, step: Step, following: Step) -> None:
        self._by_ear.commit(step, following)
        if (follower := self._song.follower) and not follower.place.is_locked:
            self._locate(follower, step)
            follower.place.pulse.move(following.time, self._locate(follower, following), following.seconds * SECOND)

    def reflect(self) -> Expected:
        expected, follower = self._by_ear.reflect(), self._song.follower
        if not follower or self._beat is None:
            return expected
        coming = self._next_change(follower, self._beat)[1]
        return ((coming, 1.0),) if coming else ()

    def restart(self) -> None:
        self._beat, self._kept, self._introduced = None, 0, False
        self._by_ear.restart()

    def _begin(self, now: int) -> list[Action]:
        """A chart starts at its top. A song with a melody starts with its last bars, which lead into the first."""
        news = self._song.begin(now)
        if (follower := self._song.follower) and not follower.song.is_chart:
            marks, pulse = landmarks_of(follower.form), follower.place.pulse
            pulse.move(now, marks.top - marks.introduction, pulse.period)
            self._introduced = True
        return news

    def _next_change(self, follower: Follower, beat: float) -> tuple[float, Chord | None]:
        """Returns the next other chord, after the beats to it."""
        now = follower.form.chord(beat + WITHIN)
        ahead = next((n for n in range(1, LOOK_AHEAD) if follower.form.chord(beat + n + WITHIN) != now), 0)
        return (ahead, self._chord(follower, beat + ahead + WITHIN)[0]) if ahead else (math.inf, None)

    def _locate(self, follower: Follower, step: Step) -> float:
        """Returns the song's beat at a step's line. A chart's first step may be a pickup to its first bar."""
        pulse, per_beat = follower.place.pulse, self.resolution.steps_per_beat(step.metre)
        if not follower.has_begun:
            first = step.place - step.metre.beats * (2 * step.place >= step.metre.beats)
            pulse.move(step.time, first, step.seconds * SECOND)
            follower.has_begun = True
        beat = round(pulse.beat_at(step.time) * per_beat) / per_beat
        place, metre = follower.form.bar(math.floor(beat))
        if follower.song.is_chart and metre.beats == step.metre.beats:  # Taps or a DAW may move its bar lines.
            beat += (step.place - place + metre.beats // 2) % metre.beats - metre.beats // 2
        return beat

    def _chord(self, follower: Follower, beat: float) -> tuple[Chord, Key | None]:
        return harmony_of(follower.form.chord(beat), follower.song.key, follower.place.shift, self._richness)


def harmony_of(chord: Chord, key: Key | None, shift: int, richness: Richness) -> tuple[Chord, Key | None]:
    """Returns a written chord and key as the band plays them."""
    chord, key = chord.transposed(shift), key and key.transposed(shift)
    if richness is Richness.SIMPLE:
        return plain(chord), key
    return (_enriched(chord, key) if richness is Richness.RICH and key else chord), key


def _enriched(chord: Chord, key: Key) -> Chord:
    """Adds a seventh to a triad: a major one on the two degrees where the key has it, and otherwise a minor one."""
    major = "maj7" if (chord.root - key.signature) % 12 in (0, 5) else "7"
    return chord._replace(quality={"maj": major, "min": "min7", "dim": "hdim7"}.get(chord.quality, chord.quality))


def _unless_contradicted(chord: Chord, left: tuple[int, ...]) -> Chord:
    """Returns the chord, unless the left hand plays a whole chord of another triad that is not part of it."""
    played = tuple(dict.fromkeys(pitch % 12 for pitch in left))
    own = holding(chord, played)
    return own if len(played) > 2 and set(own.tones) == set(played) and own.triad != chord.triad else chord
