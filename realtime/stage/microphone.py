"""Passes the page's microphone on to the sound process, without ever waiting for that.

A page opens `microphone?rate=48000&latency=10`, the second in milliseconds, and sends blocks of mono float32.
"""

import asyncio
import socket

from aiohttp import WSMsgType, web

from sideman.engine.time.units import MILLISECOND
from sideman.realtime.sound.lines import HIGHEST_RATE, LOWEST_RATE, line, sound_line
from sideman.realtime.stage.relay import HEARTBEAT
from sideman.realtime.system.real_time import microseconds

NAME = "the page's microphone"
LARGEST_BLOCK, MOST_UNREAD = 2**15, 2**18  # bytes
LONGEST_LATENCY = 200  # milliseconds
REPLACED = 4000  # The socket closes with this code when another tab turns its microphone on.


def add(app: web.Application, sound: socket.socket | None) -> None:
    if sound:
        app.router.add_get("/microphone", Microphone(sound).follow_page)


class Microphone:
    def __init__(self, sound: socket.socket) -> None:
        self._connected = asyncio.ensure_future(asyncio.open_connection(sock=sound))
        self._page: web.WebSocketResponse | None = None  # that is being heard

    async def follow_page(self, request: web.Request) -> web.WebSocketResponse:
        rate, latency = (_number(request.query.get(name, "0")) for name in ("rate", "latency"))
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise web.HTTPBadRequest(text="Sideman cannot listen at that rate.\n")
        page = web.WebSocketResponse(timeout=0.2, heartbeat=HEARTBEAT, compress=False, max_msg_size=LARGEST_BLOCK)
        await page.prepare(request)
        (_, sound), before, self._page = await self._connected, self._page, page
        sound.write(line("open", NAME, rate, 1))
        try:
            if before:
                await before.close(code=REPLACED)
            async for message in page:
                is_block = message.type is WSMsgType.BINARY and len(message.data) % 4 == 0
                has_room = not sound.is_closing() and sound.transport.get_write_buffer_size() < MOST_UNREAD
                if is_block and has_room and page is self._page:
                    sound.write(sound_line(microseconds() - min(latency, LONGEST_LATENCY) * MILLISECOND, message.data))
        finally:
            if page is self._page:
                self._page = None
                sound.write(line("close", ""))
        return page


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 9 else 0
