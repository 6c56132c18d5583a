"""A WebSocket to Sideman, for tests that are not asynchronous."""

import asyncio
import queue
import threading
from urllib.parse import urlsplit

import aiohttp


class PageSocket:
    def __init__(self, address, route="socket", **options):
        self._address = address + route
        self._options = {"origin": f"http://{urlsplit(address).netloc}"} | options
        self._received, self._loop = queue.SimpleQueue(), asyncio.new_event_loop()

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._do(self._open())
        return self

    def __exit__(self, *_):
        self._do(self._socket.close())
        self._do(self._session.close())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def send(self, message):
        self._do(self._socket.send_bytes(message) if isinstance(message, bytes) else self._socket.send_str(message))

    def recv(self, timeout=30):
        """Returns the next message, or raises EOFError if the socket has closed."""
        if (message := self._received.get(timeout=timeout)) is None:
            raise EOFError
        return message

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open(self):
        self._session = aiohttp.ClientSession()
        try:
            self._socket = await self._session.ws_connect(self._address, **self._options)
        except aiohttp.ClientError:
            await self._session.close()
            raise
        self._reading = asyncio.create_task(self._read())

    async def _read(self):
        async for message in self._socket:
            self._received.put(message.data)
        self._received.put(None)
