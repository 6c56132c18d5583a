"""Is the loop of the sound process. The page's microphone, while it is on, is heard in place of the sound card."""

import json
import select
import socket
from base64 import b64decode
from typing import Any, NamedTuple

import numpy as np

from sideman.engine.events import Heard, Midi
from sideman.engine.sound.tracker import RATE
from sideman.engine.time.units import MILLISECOND, SECOND
from sideman.realtime.sound.card import Card
from sideman.realtime.sound.hearing import Hearing
from sideman.realtime.sound.lines import line
from sideman.realtime.sound.stream import STALE, Stream
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.worker import Lines

CARD, PAGE = range(2)  # The later outranks the earlier.
METER = 100 * MILLISECOND  # between two reports of the level
CHUNK = 2**16  # bytes


class Source(NamedTuple):
    name: str
    rate: int
    channels: int


class Listening:
    def __init__(self, loop: socket.socket, page: socket.socket, device: str | None) -> None:
        Hearing(RATE).hear(np.zeros((RATE // 10, 1), np.float32))  # This loads the kernels.
        self._loop, self._lines = loop, {loop: Lines(), page: Lines()}
        self._card = Card(device, lambda text: self._send("say", text)) if device else None
        self._sources: dict[int, Source] = {}
        self._stream: Stream | None = None
        self._peak, self._metered = 0.0, 0

    def run(self) -> None:
        try:
            while self._loop in self._lines:
                self._turn()
        finally:
            if self._card:
                self._card.close()

    def _turn(self) -> None:
        files = [end.fileno() for end in self._lines] + (self._card.files if self._card else [])
        readable = select.select(files, [], [], METER / SECOND if self._card or self._sources else None)[0]
        for end in [end for end in self._lines if end.fileno() in readable]:
            for message in self._read(end):
                if end is not self._loop:
                    self._take(PAGE, message)
                elif self._stream:
                    self._stream.expect(message[0], map(tuple, message[1]))
        for message in self._card.read(microseconds(), readable) if self._card else ():
            self._take(CARD, message)
        if self._stream and self._stream.is_stale(now := microseconds()):
            self._finish()
        if self._stream and now - self._metered > METER:
            self._show_level(now)

    def _read(self, end: socket.socket) -> list[Any]:
        if chunk := end.recv(CHUNK):
            return list(map(json.loads, self._lines[end].feed(chunk)))
        del self._lines[end]
        return [] if end is self._loop else [["close", ""]]

    def _take(self, rank: int, message: list[Any]) -> None:
        is_heard = rank >= max(self._sources, default=CARD)
        match message:
            case ["sound", time, samples] if is_heard and rank in self._sources:
                self._hear(self._sources[rank], time, b64decode(samples))
            case ["open" | "close" as kind, *source]:
                if is_heard:
                    self._finish()
                self._sources.pop(rank, None)
                if kind == "open":
                    self._sources[rank] = Source(*source)

    def _hear(self, source: Source, time: int, samples: bytes) -> None:
        if (now := microseconds()) - time > STALE:
            self._finish()
            return
        block = np.frombuffer(samples, np.float32).reshape(-1, source.channels)
        if not self._stream:
            self._stream = Stream(source.rate, time)
            self._show_level(now)
        self._peak = max(self._peak, float(np.fmax.reduce(np.abs(block), None, initial=0)))
        self._tell(self._stream.hear(block, time))

    def _finish(self) -> None:
        if self._stream:
            self._tell(self._stream.finish())
            self._send("level", "", 0)
        self._stream = None

    def _show_level(self, now: int) -> None:
        self._send("level", self._sources[max(self._sources)].name, round(min(self._peak, 1), 4))
        self._peak, self._metered = 0.0, now

    def _tell(self, events: list[Heard | Midi]) -> None:
        notes = [line("note", e.time, e.data, e.began if isinstance(e, Heard) else None) for e in events]
        if notes:
            self._loop.sendall(b"".join(notes))

    def _send(self, *words: object) -> None:
        self._loop.sendall(line(*words))
