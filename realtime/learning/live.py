"""Learns from the rows of a take as they are written, and keeps a tune in the songbook when it is asked to."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Action, Cue, Following, Order
from sideman.engine.songs.current import is_version
from sideman.engine.theory.song import Song
from sideman.models.base.conflicts import ConflictError, changing
from sideman.models.songs import own_songs, song_file
from sideman.models.songs.own_songs import Stored
from sideman.realtime.learning.learner import Learner
from sideman.realtime.rig import CORRECT
from sideman.realtime.settings import Settings
from sideman.realtime.takes.take import read_action, read_event


def replies(rows: Iterable[list[Any]]) -> Iterator[tuple[str, object]]:
    learner, latest, actions = Learner(Settings()), None, list[Action]()
    keeper = _Keeper()
    for row in rows:
        if row[0] == "take":
            learner = Learner(Settings().changed(json.loads(row[1])["settings"]))
        elif row[1] != "out" and (action := read_action(row)):
            actions.append(action)
            latest = action.song if type(action) is Following and action.song and action.song.is_learned else latest
        elif event := read_event(row):
            if song := learner.hear(event, actions):
                yield "song", song_file.to_json(latest := song)
            if type(event) is Order and event.name == CORRECT:
                corrected = song_file.from_json(json.loads(event.value))
                latest = corrected if corrected.is_learned else latest
            if type(event) is Order and event.name == Cue.KEEP_TUNE:
                yield "say", keeper.keep(latest)
            actions.clear()


class _Keeper:
    """Keeps tunes in the songbook. A correction replaces what was kept, unless that has been changed there since."""

    def __init__(self) -> None:
        self._last: tuple[Song, Stored] | None = None  # This is a tune as it was learned, and as it was kept.

    def keep(self, song: Song | None) -> str:
        """Returns what to tell the player."""
        if not song:
            return "No tune has been learned yet. Play one through, and start it again"
        try:
            with changing():
                title, is_new = self._store(song)
                self._last = song, own_songs.read(title)
        except (OSError, SidemanError) as error:
            return f"The tune cannot be kept: {getattr(error, 'strerror', error)}"
        return f'The tune is {"now" if is_new else "already"} in the songbook, as "{title}"'

    def _store(self, song: Song) -> tuple[str, bool]:
        if self._last and is_version(self._last[0], song):
            kept, version, _ = self._last[1]
            with suppress(ConflictError):
                return kept.title, own_songs.save(replace(kept, chords=song.chords), version) != version
        today = date.today()
        return own_songs.add([replace(song, name="", title=f"Tune of {today.day} {today:%B %Y}")])[0]
