"""Decides which song, if any, is being followed. The song's clock and its harmonizer both go by that."""

from collections import deque

import numpy as np

from sideman.engine.events import Action, Following
from sideman.engine.listener.player import Onset
from sideman.engine.songs.follower import Follower
from sideman.engine.songs.form import shift_to
from sideman.engine.songs.recogniser import Recogniser
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import Song
from sideman.engine.time.timeline import Timeline

REMEMBERED = 24  # onsets
SECOND_CHANCE = 12  # onsets for which a song that has been let go is still listened for


class CurrentSong:
    def __init__(self, recogniser: Recogniser | None, told: Song | None = None, key: Key | None = None) -> None:
        """It follows the song that it is told, if any. A chart is moved to a given key."""
        self.recogniser, self.told, self.key = recogniser, told, key
        self._onsets: deque[Onset] = deque(maxlen=REMEMBERED)
        self._refused: set[str] = set()
        self.follower: Follower | None = None
        self._doubted: Follower | None = None  # the song that was last let go
        self._chances, self._may_be_another = 0, False
        self.count: Timeline | None = None  # of this tune's count-in

    def hear(self, onset: Onset) -> list[Action]:
        return self.follow(onset) + self.recognise(onset.time)

    def follow(self, onset: Onset) -> list[Action]:
        """Takes a melody note. One at the time of the last takes its place."""
        before, again = self.follower, bool(self._onsets) and self._onsets[-1].time == onset.time
        if again:
            self._onsets.pop()
        self._onsets.append(onset)
        self._take_up_told()
        if follower := self.follower or self._doubted:
            follower.hear(onset.time, onset.pitch, again)
            self._chances = SECOND_CHANCE if self.follower else self._chances - 1
            self.follower = follower if follower.place.is_locked or follower.is_established else None
            self._doubted = follower if self._chances else None
        self._may_be_another |= not again and not (
            follower and follower.place.is_locked and not follower.song.is_learned
        )
        return self._news(onset.time, before)

    def recognise(self, now: int) -> list[Action]:
        """Listens for a song in the latest notes. Taking one up is slow, so this comes after the note's chord."""
        before, is_due, self._may_be_another = self.follower, self._may_be_another, False
        if self.recogniser and is_due and not self.told:
            self._recognise(self.recogniser)
        return self._news(now, before)

    def begin(self, now: int) -> list[Action]:
        """Starts the song that it is told, with no note."""
        before = self.follower
        self._take_up_told()
        return self._news(now, before)

    def move_to(self, key: Key | None) -> None:
        """A chart that is being played changes key at once."""
        self.key = key
        if self.follower and self.follower.song.is_chart:
            self.follower.place.shift = shift_to(self.follower.song, key)

    def correct(self, song: Song) -> None:
        """Takes a song with other chords in place of its namesake, wherever that is held."""
        if self.told and self.told.title == song.title:
            self.told = song
        if (follower := self.follower or self._doubted) and is_version(follower.song, song):
            follower.correct(song)

    def refuse(self, now: int) -> list[Action]:
        """Lets go of the song until the tune is over."""
        if self.follower:
            self._refused.add(self.follower.song.title)
        return self._let_go(now)

    def end(self, now: int) -> list[Action]:
        """The onsets are kept, so that a player who takes the song up again is soon recognised."""
        self._refused, self.count = set(), None
        return self._let_go(now)

    def _let_go(self, now: int) -> list[Action]:
        before, self.follower, self._doubted = self.follower, None, None
        return self._news(now, before)

    def _news(self, now: int, before: Follower | None) -> list[Action]:
        return [Following(now, self.follower.song if self.follower else None)] * (self.follower is not before)

    def _take_up_told(self) -> None:
        if not self.follower and self.told and self.told.title not in self._refused:
            self.follower = Follower(self.told, True, self.count, shift_to(self.told, self.key))

    def _recognise(self, recogniser: Recogniser) -> None:
        """The index proposes a song, and following the latest notes through it decides."""
        song = recogniser.name(self._onsets, self._refused)
        if song and (not self.follower or _gives_way(self.follower.song, song)):
            follower = Follower(song, False, self.count)
            for onset in self._onsets:
                follower.hear(onset.time, onset.pitch)
            self.follower = follower if follower.place.is_locked else self.follower


def is_version(old: Song, new: Song) -> bool:
    """Returns whether two songs have one title and line up, note for note and beat for beat."""
    lines_up = np.array_equal(old.melody["pitch"], new.melody["pitch"]) and np.array_equal(old.places, new.places)
    return old.title == new.title and lines_up


def _gives_way(old: Song, new: Song) -> bool:
    """A learned tune gives way to a later version of itself, and to any written song."""
    if old.is_learned and new.is_learned:
        return old.title == new.title and old is not new
    return old.title != new.title
