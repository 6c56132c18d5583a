"""Relays between the pages' WebSockets and the live loop.

The loop sends a take's lines and some of its own, each batch after a line with the time at which it was sent and
the time at which it is to sound, which is 0 for at once. The page gets those as [0, "clock", sent, due].
The page sends ["midi", [144, 60, 80]] and ["order", "style", "jazz"] for the loop. To the server itself it sends
["audible", true] when it can sound the band and is in use, and ["dismiss", text] for a warning that has been read.
"""

import asyncio
import contextlib
import json
from collections.abc import Callable
from typing import Any

from aiohttp import WSMsgType, web

from sideman.engine.events import is_whole
from sideman.engine.midi.sounding import Sounding
from sideman.realtime.stage.guard import is_shared
from sideman.realtime.stage.scene import Scene
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.worker import Lines

LARGEST_MESSAGE, MOST_UNREAD = 2048, 2**22  # These are bytes: from a page, and waiting for one that has stalled.
STALE = 250_000  # After so many microseconds a note is not worth sounding.
HEARTBEAT = 6  # A page is pinged after so many seconds of silence, and has half as long to answer.
NOTES = "out", "played", "own", "sung"

Row = list[Any]


class Page:
    """Sends to one tab, without ever waiting for it."""

    def __init__(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        self.request, self.keys, self.is_audible = request, Sounding(), False
        self._socket, self._waiting, self._unread = socket, asyncio.Queue[str](), 0

    def tell(self, *message: object) -> None:
        self.send(json.dumps([[0, *message]]))

    def send(self, rows: str) -> None:
        self._unread += len(rows)
        if self._unread <= MOST_UNREAD:
            self._waiting.put_nowait(rows)
        elif self.request.transport:
            self.request.transport.abort()

    async def keep_sending(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                await self._socket.send_str(rows := await self._waiting.get())
                self._unread -= len(rows)


class Relay:
    def __init__(self, loop: asyncio.StreamWriter) -> None:
        self.scene = Scene()
        self.loop_listeners: list[Callable[[Row], None]] = []  # Each hears every row from the live loop.
        self.page_listeners: list[Callable[[Page, Any], None]] = []  # Each hears what the relay does not understand.
        self._pages: list[Page] = []  # The last of them sounds the band.
        self._loop = loop

    def to_loop(self, *message: object) -> None:
        if not self._loop.is_closing():
            self._loop.write(json.dumps(message).encode() + b"\n")

    def to_pages(self, *message: object) -> None:
        """Sends a row to every page, by way of the scene."""
        self._broadcast([self.scene.follow([0, *message])])

    async def follow_loop(self, reader: asyncio.StreamReader, open_browser: Callable[[], None]) -> None:
        """Relays until the live loop ends."""
        stale, lines = False, Lines()
        while chunk := await reader.read(2**16):
            batch: list[Row] = []
            for line in lines.feed(chunk):
                if line == b"open":
                    open_browser()
                elif line[:1].isdigit():
                    sent, due = map(int, line.split())
                    was_stale, stale = stale, microseconds() - sent > STALE
                    batch += [[0, "clock", sent, due], *[[0, "hush"]] * (stale and not was_stale)]
                elif (row := self.scene.follow(json.loads(line)))[1] not in NOTES or not stale:
                    batch.append(row)
            self._broadcast(batch)
            for row in batch:
                for listener in self.loop_listeners:
                    listener(row)

    async def follow_page(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=0.2, heartbeat=HEARTBEAT, compress=False, max_msg_size=LARGEST_MESSAGE)
        await socket.prepare(request)
        page = Page(request, socket)
        sending = asyncio.create_task(page.keep_sending())
        page.send(json.dumps(self.scene.catch_up()))
        self._rank(page, audible=False)
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    with contextlib.suppress(ValueError, TypeError, RecursionError):
                        self._hear(page, json.loads(message.data))
                await self._loop.drain()
        except ConnectionError:
            pass
        finally:
            sending.cancel()
            for release in page.keys.releases():
                self.to_loop("midi", release)
            self._pages.remove(page)
            self._name_leader()
        return socket

    def _hear(self, page: Page, message: Any) -> None:
        match message:
            case ["midi", [*data]] if is_whole(bytes(data)) and data[0] < 0xF0:
                page.keys.note(data)
                self.to_loop("midi", list(bytes(data)))
            case ["order", str(name), str(value)] if value.isprintable():
                self.to_loop("order", name, value)
            case ["audible", bool(audible)]:
                self._rank(page, audible)
            case ["dismiss", str(warning)]:
                self.to_pages("dismiss", warning)
            case _:
                for listener in self.page_listeners:
                    listener(page, message)

    def _broadcast(self, batch: list[Row]) -> None:
        if batch and self._pages:
            rows = json.dumps(batch)
            for page in self._pages:
                page.send(rows)

    def _rank(self, page: Page, audible: bool) -> None:
        """Gives the band to the page that was used last, of those that can sound it. This computer's own come first."""
        page.is_audible, others = audible, [other for other in self._pages if other is not page]
        in_turn = [*others, page] if audible else [page, *others]
        self._pages = sorted(in_turn, key=lambda each: (each.is_audible, not is_shared(each.request)))
        self._name_leader()

    def _name_leader(self) -> None:
        for page in self._pages:
            page.tell("lead", page is self._pages[-1], self.scene.held)
