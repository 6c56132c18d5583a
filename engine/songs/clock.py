"""The clock of a known song. It hands over to another clock wherever the song cannot say where the beat is."""

import math

from sideman.engine.listener.player import Onset
from sideman.engine.pulse.clock import Clock
from sideman.engine.pulse.taps import Count
from sideman.engine.songs.current import CurrentSong
from sideman.engine.songs.follower import Follower
from sideman.engine.songs.landmarks import ON_THE_BEAT, landmarks_of
from sideman.engine.time.timeline import Timeline

SAME_PULSE = 0.2  # how far the log of the other clock's period may be from the song's, for it to lead an improvisation


class SongClock:
    def __init__(self, song: CurrentSong, other: Clock, follows: bool, waits: bool) -> None:
        """Unless it `follows` the player, the other clock gives the time, and the song only the bar lines."""
        self._song, self._other, self._follows, self._waits = song, other, follows, waits
        self._theirs: Timeline | None = None  # the other clock's latest
        self._began: int | None = None  # the time of the tune's first note
        self._sent: Timeline | None = None
        self._leads = False

    def hear(self, onset: Onset) -> Timeline | None:
        self._theirs = self._other.hear(onset) or self._theirs
        if not onset.is_melody and (self._leads or self._began is None):
            return None
        self._began = onset.time if self._began is None else self._began
        follower, timeline = self._song.follower, self._theirs
        self._leads = bool(follower and follower.place.is_locked and self._follows and follower.has_come_round)
        if follower and self._leads:
            timeline = self._led(follower, bool(onset.lag))
        elif follower and timeline and (not follower.song.is_chart or not self._song.count):
            timeline = self._barred(follower, timeline, onset.time)
        before, self._sent = self._sent, timeline
        return timeline if timeline != before else None

    def ponder(self) -> None:
        self._other.ponder()

    def tap(self, count: Count) -> Timeline:
        self._song.count = self._theirs = self._sent = self._other.tap(count)
        return self._sent

    def hesitation(self, time: int) -> int:
        return 0 if self._song.follower else self._other.hesitation(time)

    def allow_waiting(self, waits: bool) -> None:
        self._waits = waits and self._follows
        self._other.allow_waiting(waits)

    def pause(self, afresh: bool) -> None:
        self._other.pause(afresh)
        self._theirs = self._sent = self._began = None

    def _led(self, follower: Follower, is_late: bool) -> Timeline:
        """A count-in makes the beat sure. In the last bar the band waits for each note, even of a steady player."""
        timeline, place, starts = follower.timeline(self._waits, is_late), follower.place, follower.song.melody["start"]
        sure = timeline.sure or bool(self._song.count and self._song.count.sure)
        timeline = timeline._replace(sure=sure, is_written=self._waits)
        if self._waits and place.note + 1 < len(starts):
            ahead = float(starts[place.note + 1]) - place.pulse.beat
            if landmarks_of(follower.form).may_slow_down(place.pulse.beat + ahead):
                return timeline._replace(until=math.ceil(timeline.beat_at(place.pulse.time) + ahead - ON_THE_BEAT))
        return timeline

    def _barred(self, follower: Follower, theirs: Timeline, now: int) -> Timeline:
        """Returns the other clock's beats in the song's bars."""
        pulse = follower.place.pulse
        if follower.song.is_chart and (now == self._began or not theirs.sure):  # A chart starts at the first note.
            pulse.move(self._began or 0, 0, theirs.period)
        elif self._follows and abs(math.log(theirs.period / pulse.period)) > SAME_PULSE and not follower.song.is_chart:
            return follower.timeline(waits=False) if follower.place.played else theirs
        if now == self._began and not self._song.count:
            self._theirs = theirs = theirs._replace(origin=now - pulse.beat % 1 * theirs.period)
        line = theirs.time_of(round(theirs.beat_at(now)))
        place, metre = follower.form.bar(round(pulse.beat_at(line)))
        return Timeline(line - place * theirs.period, theirs.period, metre, theirs.sure)
