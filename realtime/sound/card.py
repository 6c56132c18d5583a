"""Keeps a sound card's input open, and tries again for one that is missing, busy or unplugged."""

import json
from collections.abc import Callable
from typing import Any

from sideman.engine.time.units import SECOND
from sideman.realtime.sound import capture
from sideman.realtime.system.worker import Worker

RETRY = 2 * SECOND
OPENING, PATIENCE = 10 * SECOND, 2 * SECOND  # that a worker may be silent: at first, and then


class Card:
    def __init__(self, wanted: str, say: Callable[[str], None]) -> None:
        self._wanted, self._say = wanted, say
        self._worker: Worker | None = None
        self._due = 0  # when to start a worker, or to give up on the one that there is
        self._name = self._said = ""

    @property
    def files(self) -> list[int]:
        return [self._worker.fileno()] if self._worker else []

    def read(self, now: int, readable: list[int]) -> list[list[Any]]:
        """Returns the card's messages, as `lines` describes them."""
        if not self._worker:
            if now >= self._due:
                self._worker, self._due = Worker(capture.serve, self._wanted, backlog=0), now + OPENING
            return []
        messages = list(map(json.loads, self._worker.read())) if self._worker.fileno() in readable else []
        if messages:
            self._due = now + PATIENCE
        elif not self._worker.alive or now > self._due:
            messages = [["close", ""]]
        for kind, *rest in messages:
            if kind == "open":
                self._name = rest[0]
                self._report(f"Listening to {self._name}")
            elif kind == "close":
                self._report(rest[0] or f"Lost {self._name or 'the sound input'}; waiting for it to come back")
                self.close()
                self._due = now + RETRY
        return messages

    def close(self) -> None:
        if self._worker:
            self._worker.close(timeout=0.5)
        self._worker = None

    def _report(self, text: str) -> None:
        if text != self._said:
            self._say(text)
        self._said = text
