"""Changes an accompanist's settings and song while it plays. Live play and replay both go through it."""

import json

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import TRY_CHORD, Action, Cue, Event, Order
from sideman.engine.harmony.harmonizer import Harmonizer
from sideman.engine.pulse.lead_in import BREATH
from sideman.engine.songs.current import is_version
from sideman.engine.songs.form import shift_to
from sideman.engine.songs.learned import LearnedTunes
from sideman.engine.songs.practice import Practice, PracticeHarmonizer
from sideman.engine.songs.recogniser import Recalled
from sideman.engine.theory.chords import Chord
from sideman.engine.theory.song import Song
from sideman.models.songs import song_orders
from sideman.models.store import patterns
from sideman.realtime import lineup
from sideman.realtime.settings import AUTO, Settings

HARMONIC = "style", "key", "chords", "changes", "solo"
CHANGEABLE = *HARMONIC, "pattern", "voicing", "mute", "transpose", "delay"
NEXT, LOCK = "next", "lock"
# The value of each of these orders is JSON. Those that name a song hold all of it, so that a take needs no songbook.
STANDING = SONG, PRACTICE, PLAN, SONG_SETTINGS = "song", "practice", "plan", "song-settings"
CORRECT = "correct"


class Rig:
    def __init__(self, settings: Settings, planned: Harmonizer | None = None, held: Recalled | None = None) -> None:
        """A planned harmonizer stays, whatever is ordered. The songs that a take has `held` replace the songbook."""
        self.settings, self._planned, self._held = settings, planned, held
        self._song = lineup.current_song(settings, held)
        self.accompanist = lineup.accompanist(settings, planned, self._song)
        self.song_settings: dict[str, str] = {}  # These outrank the player's, for one song.
        self.practice: Practice | None = None
        self._practice_harmonizer: PracticeHarmonizer | None = None
        self._given: dict[str, str] = {}  # It has the values of the STANDING orders.
        self._obeys = {
            SONG: self._choose,
            PRACTICE: self._practise,
            PLAN: self._replan,
            SONG_SETTINGS: self._set_for_song,
            CORRECT: self._correct,
            TRY_CHORD: self._try_chord,
            Cue.START: self._start,
        } | dict.fromkeys(CHANGEABLE, self._change)

    @property
    def in_force(self) -> Settings:
        return self.settings.changed(self.song_settings)

    @property
    def chosen(self) -> Song | None:
        return self._song.told

    @property
    def standing(self) -> list[tuple[str, str]]:
        """Returns the orders that would give a new rig this one's song and practice."""
        given = self._given | ({SONG_SETTINGS: json.dumps(self.song_settings)} if self.song_settings else {})
        return [(name, given[name]) for name in STANDING if given.get(name)]

    def obeys(self, name: str) -> bool:
        """Tells whether an order is one that a rig adds to the accompanist's cues."""
        return name in self._obeys

    def hear(self, event: Event) -> list[Action]:
        """First `advance` the accompanist to its time. An order that cannot be obeyed raises a SidemanError."""
        if isinstance(event, Order) and event.name in self._obeys:
            return self._obeys[event.name](event)
        return self.accompanist.hear(event)

    def learn(self, song: Song) -> None:
        """Listens for a tune from now on. A take needs no note of this, as it holds each song that is taken up."""
        if isinstance(self._song.recogniser, LearnedTunes):
            self._song.recogniser.add(song)

    def _change(self, order: Order) -> list[Action]:
        if self._planned and order.name in HARMONIC:
            return []
        settings = self.settings.changed({order.name: order.value})
        lineup.arrangement(settings)  # A pattern's file may be faulty, and then nothing must have changed.
        harmonizer, actions = None, []
        if order.name in HARMONIC and settings != self.settings:
            harmonizer = lineup.with_song(settings, self._song)
            if isinstance(self._song.recogniser, LearnedTunes):
                self._song.recogniser = LearnedTunes(lineup.recogniser(settings))
            learned = self._song.follower and self._song.follower.song.is_learned
            if learned or not (self.chosen or lineup.uses_songs(settings)):  # A learned tune has the old chords.
                actions = self.accompanist.hear(Order(order.time, Cue.NOT_THIS_SONG))
        self.settings = settings
        self.song_settings.pop(order.name, None)
        return actions + self._apply(order.time, None if self.practice else harmonizer)

    def _choose(self, order: Order) -> list[Action]:
        """Puts a song on the stand or, with none, goes back to listening for any."""
        song = song_orders.song(order) if order.value else None
        if not song:
            self.settings = lineup.put_away(self.settings)
        if not song and self._song.recogniser is None:
            self._song.recogniser = lineup.current_song(self.settings, self._held).recogniser
        self._song.told, self._given, self.song_settings = song, {SONG: order.value}, {}
        return self._start_over(order.time, None)

    def _practise(self, order: Order) -> list[Action]:
        """Starts to practise a song or, with none, has the band follow the player again."""
        practice = Practice(song := song_orders.song(order), song.tempo, 0) if order.value else None
        self._given |= {PRACTICE: order.value, PLAN: ""}
        return self._start_over(order.time, practice)

    def _replan(self, order: Order) -> list[Action]:
        if self.practice:
            self.practice.replan(song_orders.plan(order, len(self.practice.song.places)))
            self._given[PLAN] = order.value
        return []

    def _set_for_song(self, order: Order) -> list[Action]:
        """Outside practice, another tempo ends the tune, since it is the one that a song starts in."""
        own = song_orders.own_settings(order, [AUTO, *patterns.paths()])
        lineup.arrangement(settings := self.settings.changed(own))
        is_retimed, self.song_settings = settings.tempo != self.in_force.tempo, own
        return self._start_over(order.time, None) if is_retimed and not self.practice else self._apply(order.time)

    def _correct(self, order: Order) -> list[Action]:
        if (song := song_orders.song(order)).is_learned:
            self.learn(song)
        self._song.correct(song)
        if self.chosen is song:
            self._given[SONG] = order.value
        if self.practice and is_version(self.practice.song, song):
            self.practice.take_up(song)
            self._given[PRACTICE] = order.value
        return []

    def _try_chord(self, order: Order) -> list[Action]:
        try:
            Chord.from_label(order.value)
        except (IndexError, ValueError):
            raise SidemanError(f"{order.value[:40]!r} is not a chord") from None
        return self.accompanist.hear(order)

    def _start(self, order: Order) -> list[Action]:
        """In practice the count-in is that of the present plan."""
        actions = []
        if self.practice and self._practice_harmonizer and not self.practice.spot:
            actions = self._start_over(order.time, self.practice)
            lead_in = self.practice.lead_in
            self._practice_harmonizer.counted_in = order.time + BREATH + round(lead_in.clicks * lead_in.period)
        return actions + self.accompanist.hear(order)

    def _start_over(self, now: int, practice: Practice | None) -> list[Action]:
        """Ends any tune, and readies the band to practise, or else to follow the player."""
        settings = self.in_force
        harmonizer: Harmonizer | None = None
        if practice and practice is not self.practice:
            harmonizer = self._practice_harmonizer = PracticeHarmonizer(
                practice, lineup.feel(settings), settings.chords
            )
        elif self.practice and not practice:
            harmonizer, self._practice_harmonizer = lineup.with_song(self.settings, self._song, self._planned), None
        self.practice = practice
        self._set_key_and_tempo(settings)
        timing = lineup.practice_timing(settings, practice) if practice else lineup.timing(settings, self._song)
        return self.accompanist.start_over(now, timing) + self._apply(now, harmonizer)

    def _apply(self, now: int, harmonizer: Harmonizer | None = None) -> list[Action]:
        """Brings the band into line with the settings, and lets it play on."""
        self._set_key_and_tempo(settings := self.in_force)
        if self._practice_harmonizer:
            self._practice_harmonizer.feel, self._practice_harmonizer.richness = lineup.feel(settings), settings.chords
        in_form = bool(self.practice) or lineup.in_form(settings, self.chosen)
        self.accompanist.retime(settings.ahead, in_form, lineup.waits(settings, self.chosen))
        return self.accompanist.rearrange(now, lineup.arrangement(settings), harmonizer)

    def _set_key_and_tempo(self, settings: Settings) -> None:
        self._song.move_to(settings.key)
        if practice := self.practice:
            practice.set(settings.tempo or practice.song.tempo, shift_to(practice.song, settings.key))
