"""Makes a song of a tune's first verse, once the player has come round to the second."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Action, Beat, Cue, Event, Following, Heard, Midi, Order, Tap
from sideman.engine.listener.listener import TOGETHER, Listener
from sideman.engine.pulse.taps import Tapper
from sideman.engine.theory.song import LEARNED, Song
from sideman.engine.time.units import MINUTE
from sideman.models.songs.completion import completed
from sideman.realtime import lineup
from sideman.realtime.learning.rounds import LONGEST, NEAR, REMEMBERED, Note, Rounds, Verse
from sideman.realtime.learning.writing import Played, written_down
from sideman.realtime.replay.performance import as_begun
from sideman.realtime.rig import CHANGEABLE, HARMONIC, SONG
from sideman.realtime.settings import Settings

KNOWN = 0.5  # the share of a verse in which a song was followed, that leaves nothing to learn


class Learner:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._listener, self._rounds = settings, Listener(settings.split), Rounds()
        self._tapper = Tapper(settings.tap)
        self._messages: deque[Midi | Heard] = deque()
        self._actions: deque[Action] = deque()
        self._pending: Note | None = None  # the latest note, until no higher one can be struck with it
        self._verse: Verse | None = None  # that was last learned
        self._numbers, self._title = count(1), ""
        self.song: Song | None = None  # the latest

    def hear(self, event: Event, actions: Iterable[Action]) -> Song | None:
        """Takes what the player did, and the band since the last time. Returns any song that it has just learned."""
        self._actions += (action for action in actions if type(action) in (Beat, Tap, Following))
        if type(event) is Order and event.name in CHANGEABLE:
            self._change(event)
        elif type(event) is Order and event.name == SONG and not event.value:
            self._settings = lineup.put_away(self._settings)
        elif type(event) is Order and event.name in (Cue.END, Cue.PANIC):
            self._rounds, self._verse, self._pending = Rounds(), None, None
        if not isinstance(event, Midi | Heard) or event.data[0] >= 0xF0:
            return None
        if isinstance(event, Midi) and self._tapper.takes(event):
            return None
        note = self._pending if self._pending and event.time - self._pending.time > TOGETHER else None
        self._pending = None if note else self._pending
        self._messages.append(event)
        if isinstance(event, Midi) and not event.is_note_on:
            self._listener.hear(event)
        elif self._listener.strike(event):
            self._pending = Note(*self._listener.onset[:2])
        return self._hear_note(note) if note else None

    def _change(self, order: Order) -> None:
        """Other chords are asked for, so the band forgets what was learned, and the verse is written down anew."""
        before, self._settings = self._settings, self._settings.changed({order.name: order.value})
        if order.name in HARMONIC and self._settings != before:
            self._verse = None
            self._actions = deque(
                a for a in self._actions if not (type(a) is Following and a.song and a.song.is_learned)
            )

    def _hear_note(self, note: Note) -> Song | None:
        for past in (self._messages, self._actions):
            while past and past[0].time < note.time - LONGEST - MINUTE:
                past.popleft()
        if len(self._rounds.notes) > REMEMBERED:
            self._rounds, self._verse = Rounds(), None
        verse = self._rounds.hear(note)
        if not verse or verse == self._verse or not lineup.learns(self._settings):
            return None
        if not self._verse or verse.first > self._verse.again + NEAR:  # Else it is the same tune.
            self._title = f"Tune {next(self._numbers)}"
        self._verse, (start, end) = verse, (self._rounds.notes[number].time for number in verse)
        if self._known(start, end, verse.again - verse.first) > KNOWN * (end - start):
            return None
        try:
            messages = [message for message in as_begun(list(self._messages)) if isinstance(message, Midi)]
            song = written_down(Played(messages, list(self._actions), start, end), self._settings)
            self.song = completed(replace(song, name=LEARNED), self._title)
        except SidemanError:  # It was too little to make a song of.
            return None
        return self.song

    def _known(self, start: int, end: int, notes: int) -> int:
        """Returns for how long, between two times, the band followed a written song or a learned one of that length."""
        changes = [action for action in self._actions if type(action) is Following and action.time < end]
        spans = zip(changes, [*(change.time for change in changes[1:]), end], strict=False)
        return sum(
            max(until - max(time, start), 0)
            for (time, song), until in spans
            if song and (not song.is_learned or len(song.melody) > notes - NEAR)
        )
