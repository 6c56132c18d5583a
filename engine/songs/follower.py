"""Follows the player through one song. While the notes are not the song's, its form goes on by the beat."""

import math
from copy import copy
from dataclasses import dataclass

from sideman.engine.songs.alignment import Aligner, Match
from sideman.engine.songs.form import Form
from sideman.engine.songs.pulse import Pulse
from sideman.engine.songs.transducer import NEAR_MISS, Transducer
from sideman.engine.theory.song import Song
from sideman.engine.time.timeline import Timeline
from sideman.engine.time.units import MINUTE, SECOND

# Trust in the place grows by 1 with each right note that is in time and follows two others. These say, for a new song
# and for an established one, how high it can get, and how far it falls with an extra note.
MOST_TRUST, EXTRA = (5.0, 8.0), (1.5, 0.6)
SLIP, MISTAKE = 1.5, 2.0  # how far it falls with a near miss in time; and with any other wrong note, or a leap
LOCK, RESUME = 4.0, 1.0  # how much of it finds a new place; and the place that the form has come to by the beat
# Right notes in a row that prove a new key: at the top of a verse, elsewhere, and if the old key has all of them too.
NEW_VERSE, NEW_KEY, SAME_NOTES = 1, 4, 10
OPENING, QUICK = 6, 0.14 * SECOND  # the notes at a song's top; and the gap after which an extra note is an ornament
IN_TIME = 1.5  # the most that an onset in time costs
CONVINCING = 5  # right notes in a row that mark a place to go on from, should the player start to improvise
ESTABLISHED = 40  # notes of the song, after which others are improvisation and not another tune
NEAR = 0.6  # beats
SURE_AFTER = 4  # notes of the song, after which the band may beat time


@dataclass
class Place:
    """Holds all that the follower believes, so that it can take back a note."""

    pulse: Pulse
    shift: int  # semitones up from the written key
    note: int = 0  # the written one that was last played
    played: int = 0  # how many of the song's notes have been
    trust: float = LOCK
    heard: float = -math.inf  # when the latest note was played
    in_key: float = math.inf  # how many notes in a row have been ones that the song has, in this key
    is_locked: bool = False  # whether the player is playing the melody, and at this place


class Follower:
    def __init__(self, song: Song, told: bool, count: Timeline | None = None, shift: int = 0) -> None:
        """A song that it is `told` is established from the start. A count-in gives the tempo."""
        self.song, self.form, self._told = song, Form(song), told
        period = count.period if count else MINUTE / song.tempo
        self.place = self._before = self._trusted = Place(Pulse(period, bool(count)), shift)
        self.has_begun = not song.is_chart  # A chart has not, until it is given its first beat.
        if not song.is_chart:
            self._tones = _tones_of(song)
            self._transducer = Transducer.of(song, self.form)
            self._aligner = Aligner(self._transducer, period / SECOND, 0.08 if count else 0.45)

    @property
    def is_established(self) -> bool:
        """A learned song never is, since it may be only the first part of its tune."""
        enough = self.place.played >= min(ESTABLISHED, 0.8 * len(self.song.melody))
        return self._told or (enough and not self.song.is_learned)

    @property
    def has_come_round(self) -> bool:
        """A learned song may be only part of its tune. So it keeps no time until it has been followed past its end."""
        return not self.song.is_learned or self.place.played > len(self.song.melody) + OPENING

    def correct(self, song: Song) -> None:
        """Takes the same song with other chords, and keeps its place."""
        self.song, self.form, self._tones = song, Form(song), _tones_of(song)

    def is_departing(self, beat: float, pitch: int) -> bool:
        """Returns whether a pitch is foreign to the song near a beat, and likelier a new part of the tune than a slip.

        It is so at the end of a round, and after another such note.
        """
        if (
            max(self._before.trust, self.place.trust) == MOST_TRUST[0]
            and 0 < self.place.note < len(self.song.melody) - 1
        ):
            return False
        beats, near = self._transducer.beats, self.form.within(math.floor(beat)) + beat % 1
        first, last = beats.searchsorted((near - NEAR, near + NEAR)).tolist()
        written = self._transducer.pitches.take(range(first - 1, max(last, first)), mode="wrap")
        return (pitch - self.place.shift) % 12 not in written.tolist()

    def hear(self, time: int, pitch: int, again: bool = False) -> None:
        """Takes the next onset, or the latest `again` with another pitch."""
        if self.song.is_chart:
            return
        before = self._before = self._before if again else self.place
        match, kind = self._aligner.hear(time / SECOND, pitch, again), self.is_established
        in_key = before.in_key + 1 if (pitch - before.shift) % 12 in self._tones else 0
        if match.shift != before.shift and before.played > OPENING and match.run < _proof_of_key(match, in_key):
            match, change = match._replace(step=0), -MISTAKE
        elif not match.step:
            change = -EXTRA[kind] * (time - before.heard > QUICK)
        elif match.run:
            change = float(match.run > 2 and match.cost < IN_TIME)
        else:
            change = -SLIP if match.step == 1 and match.cost < NEAR_MISS else -MISTAKE
        trust = min(max(before.trust + change * bool(before.played), 0.0), MOST_TRUST[kind])
        is_locked = trust > 0 if before.is_locked else trust >= (RESUME if self._is_due(time, match) else LOCK)
        source = self._trusted if before.is_locked and not is_locked else before  # The last notes led it astray.
        place = self.place = copy(source)
        place.pulse, place.heard, place.in_key, place.is_locked = copy(source.pulse), time, in_key, is_locked
        place.trust = max(trust, LOCK) if is_locked and not before.is_locked else trust
        if is_locked and match.step:
            self._move(time, match, goes_on=before.is_locked and match.step > 0)

    def timeline(self, waits: bool, is_late: bool = False) -> Timeline:
        """If it `waits`, the timeline stops at the next written note.

        For a steady player, or one whose notes are heard late, it stops at the beat after.
        """
        pulse, next_note = self.place.pulse, self._transducer.beats[self.place.note + 1]
        in_bar, metre = self.form.bar(math.floor(pulse.beat))
        downbeat = math.floor(pulse.beat) - in_bar
        until = math.ceil(next_note + (0.05 if pulse.is_steady or is_late else -0.05)) - downbeat if waits else math.inf
        origin = pulse.time - (pulse.beat - downbeat) * pulse.period
        return Timeline(float(origin), float(pulse.period), metre, self.place.played >= SURE_AFTER, until)

    def _is_due(self, time: int, match: Match) -> bool:
        """Returns whether a note is within a beat of where the form has got to, in any round."""
        early = self._transducer.beats[match.note] - self._before.pulse.beat_at(time)
        return match.shift == self._before.shift and bool((early + 1) % self.form.length < 2)

    def _move(self, time: int, match: Match, goes_on: bool) -> None:
        place, beats, period = self.place, self._transducer.beats, match.period * SECOND
        if goes_on and (match.run > 1 or (match.note - place.note) % len(self.song.melody) == match.step):
            last = (match.note - match.step) % len(self.song.melody)
            place.pulse.hear(time, beats[match.note], max(beats[last + match.step] - beats[last], 0.02), period)
        else:
            place.pulse.move(time, beats[match.note], period)
        if match.run >= CONVINCING or not place.played:
            self._trusted = place
        place.note, place.shift = match.note, match.shift
        place.played += match.run > 0 or not place.played


def _tones_of(song: Song) -> set[int]:
    return {*(song.melody["pitch"] % 12).tolist(), *(tone for chord in song.chords for tone in chord.tones)}


def _proof_of_key(match: Match, in_key: float) -> int:
    """A few steps of a scale fit most songs in some key, so a solo must not be taken for a change of key."""
    return SAME_NOTES if in_key > match.run else NEW_VERSE if match.note < OPENING else NEW_KEY
