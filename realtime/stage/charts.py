"""Shows the pages the band's song as a chart, and passes songs from the workshop to the live loop.

The pages get ["chart", chart or null], ["set", place in a set list or null], and by ear ["heard", bars].
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any

from aiohttp import web

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import TRY_CHORD, Cue
from sideman.engine.theory.song import LEARNED
from sideman.realtime.stage.heard_bars import HeardBars
from sideman.realtime.stage.job_runner import JobRunner
from sideman.realtime.stage.relay import Relay, Row
from sideman.realtime.workshop.jobs import Job, call_with, sentence

Fields = dict[str, Any]
LINGERING = 2  # bars by ear, for which the chart of a song that was let go stays
MOST_UNDONE = 50  # earlier versions that are kept


def add(app: web.Application, relay: Relay, jobs: JobRunner) -> None:
    charts = Charts(relay, jobs)
    relay.loop_listeners.append(charts.follow)
    relay.scene.on_change = charts.refresh
    for work in (charts.choose, charts.practise, charts.suggest, charts.correct, charts.restore, charts.undo):
        app.router.add_post(f"/api/chart/{work.__name__}", partial(charts.respond, work))


class Charts:
    def __init__(self, relay: Relay, jobs: JobRunner) -> None:
        self._relay, self._jobs, self._heard, self._turn = relay, jobs, HeardBars(), asyncio.Lock()
        self._songs: dict[str, Fields | None] = dict.fromkeys(("practice", "followed", "chosen", "last"))
        self._remembered: tuple[str, dict[str, str]] = "", {}  # the title of the song that is shown, and its settings
        self._pattern: str | None = None  # that the band has been given, for a song that it recognised
        self._set: tuple[str, int] | None = None  # a list's name, and the place in it
        self._earlier: dict[str, Fields] = {}  # songs by their versions
        self._is_stale = False

    @property
    def _shown(self) -> Fields | None:
        return next(filter(None, self._songs.values()), None)

    def follow(self, row: Row) -> None:
        """Takes a row from the live loop."""
        shown, songs = self._shown, self._songs
        match row:
            case [_, "chosen", song]:
                songs["chosen"] = song
            case [_, "order", "song", song]:
                songs |= {"chosen": json.loads(song or "null"), "practice": None, "last": None}
                self._pattern = None
            case [_, "order", "practice", song]:
                songs["practice"] = json.loads(song or "null")
            case [_, "order", "correct", song]:
                self._take_up(json.loads(song))
            case [_, "order", Cue.NOT_THIS_SONG, _]:
                self._forget_last()
            case [_, "order", Cue.NEXT_SONG | Cue.PREVIOUS_SONG as cue, _]:
                self._jobs.start(self._step(1 if cue == Cue.NEXT_SONG else -1))
            case [_, "song", _, song]:
                songs["followed"] = songs["last"] = song
                self._heard.clear()
                self._relay.to_pages("heard", [])
            case [_, "song"]:
                songs["followed"] = None
            case [time, "chord", _, symbol, _, numeral, _]:
                self._write(self._heard.hear_chord(time, symbol, numeral))
                if not symbol and not songs["practice"]:
                    self._give_pattern(None)
            case [time, "beat", place, metre, tempo] if not songs["followed"]:
                self._write(self._heard.hear_beat(time, place, metre, tempo))
        if self._shown is not shown:
            self.refresh()

    def refresh(self) -> None:
        """Has the chart drawn again, once for however many changes come meanwhile."""
        if not self._is_stale:
            self._is_stale = True
            self._jobs.start(self._draw())

    async def respond(self, work: Callable[..., Awaitable[object]], request: web.Request) -> web.Response:
        try:
            given = dict(json.loads(await request.read()).items())
        except (AttributeError, RecursionError, ValueError):
            return web.json_response("The request cannot be read", status=HTTPStatus.BAD_REQUEST)
        try:
            async with self._turn:
                return web.json_response(await call_with(work, given, {}))
        except SidemanError as error:
            return web.json_response(sentence(error), status=HTTPStatus.BAD_REQUEST)

    async def choose(self, title: str = "", set_list: str = "", place: int = 0) -> None:
        """Puts a song on the stand: that with a title, or that at a place in a set list, or none."""
        titles = await self._ask("set_list", name=set_list) if set_list else []
        if set_list and not 0 <= place < len(titles):
            raise SidemanError(f'That was the {"first" if place < 0 else "last"} song of "{set_list}"')
        self._set = (set_list, place) if set_list else None
        self._relay.to_pages("set", {"name": set_list, "place": place, "titles": titles} if set_list else None)
        if title := titles[place] if set_list else title:
            found = await self._ask("fetch", title=title)
            self._order("song", found["song"])
            self._order("song-settings", found["remembered"])
        else:
            self._order("song", None)

    async def practise(self, key: str = "") -> None:
        """Starts to practise the song that is shown, in a key. With no key, it stops."""
        self._order("practice", self._song() if key else None)
        self._pattern = None
        own = self._remembered[1] if key or self._songs["chosen"] else {}
        self._order("song-settings", own | ({"key": key} if key else {}))

    async def suggest(self, start: float, end: float, up: int) -> Any:
        return await self._ask("suggest", song=self._song(), start=start, end=end, up=up)

    async def correct(self, version: str, spans: list[list[float]], symbol: str, up: int, shift: int) -> str:
        """The chord is shown so many semitones `up` from the written key, and sounds `shift` up from that key.

        It sounds first, since saving takes a while in a large songbook.
        """
        self._relay.to_loop("order", TRY_CHORD, await self._ask("label", symbol=symbol, up=shift - up))
        return await self._change("correct", version, spans=spans, symbol=symbol, up=up)

    async def restore(self, version: str) -> str:
        return await self._change("restore", version)

    async def undo(self, version: str, earlier: str) -> str:
        if earlier not in self._earlier or self._earlier[earlier]["title"] != self._song().get("title"):
            raise SidemanError("that can be undone only while its song is on the stand")
        return await self._change("put", version, other=self._earlier[earlier])

    async def _change(self, job: str, version: str, **details: object) -> str:
        """Returns the song's new version."""
        change = await self._ask(job, song=self._song(), version=version, **details)
        self._earlier.pop(version, None)
        self._earlier = dict([*self._earlier.items(), (version, change["before"])][-MOST_UNDONE:])
        self._take_up(change["song"])
        self._order("correct", change["song"])
        self._relay.to_pages("changed", "songs")
        if change["song"]["source"] == LEARNED:  # It may be kept once more, as it now is.
            self._relay.to_pages("learned")
        return str(change["version"])

    async def _step(self, by: int) -> None:
        async with self._turn:
            if not self._set:
                raise SidemanError("There is no next song. Open a set list, and choose a song from it")
            await self.choose(set_list=self._set[0], place=self._set[1] + by)

    async def _draw(self) -> None:
        async with self._turn:
            self._is_stale, song = False, self._shown
            found: Fields = await self._ask("describe", song=song) if song else {"chart": None, "newer": None}
            if song is not self._shown:  # Another drawing is on its way.
                return
            self._relay.to_pages("chart", found["chart"])
            self._recall(found["chart"])
            if found["newer"]:
                self._order("correct", found["newer"])
            if self._songs["followed"] and not (self._songs["chosen"] or self._songs["practice"]):
                self._give_pattern(self._remembered[1].get("pattern"))

    def _recall(self, chart: Fields | None) -> None:
        """The song on the stand takes up any change in what it remembers."""
        title, before = self._remembered
        self._remembered = (chart["title"], chart["remembered"]) if chart else ("", {})
        is_changed = chart and title == chart["title"] and before != chart["remembered"]
        if is_changed and self._songs["chosen"] and not self._songs["practice"]:
            self._order("song-settings", self._remembered[1])

    def _take_up(self, song: Fields) -> None:
        title = song.get("title")
        self._songs |= {role: song for role, old in self._songs.items() if old and old.get("title") == title}

    def _write(self, has_changed: bool) -> None:
        """Shows the bars that are played by ear, which soon take the place of a song that was let go."""
        if has_changed:
            self._relay.to_pages("heard", self._heard.bars)
            if self._heard.count > LINGERING and not self._songs["practice"]:
                self._forget_last()

    def _forget_last(self) -> None:
        self._songs["last"] = None
        self._give_pattern(None)

    def _give_pattern(self, pattern: str | None) -> None:
        """A song that is recognised has the player's tempo and key, but its own pattern."""
        if pattern != self._pattern:
            self._pattern = pattern
            self._order("song-settings", {"pattern": pattern} if pattern else {})

    def _song(self) -> Fields:
        if not (song := self._shown):
            raise SidemanError("there is no song on the stand")
        return song

    def _order(self, name: str, value: Fields | None) -> None:
        self._relay.to_loop("order", name, json.dumps(value, separators=(",", ":")) if value else "")

    async def _ask(self, job: str, **arguments: object) -> Any:
        return await self._jobs.ask(Job(f"chart_songs.{job}"), **arguments)
