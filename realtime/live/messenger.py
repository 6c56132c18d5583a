"""Carries messages between the live loop and its workers: the writer, and any stage, learner and sound process."""

import json
from typing import Any

from sideman.realtime.system import terminal
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.worker import Worker


class Messenger:
    def __init__(
        self, writer: Worker, stage: Worker | None = None, learner: Worker | None = None, sound: Worker | None = None
    ) -> None:
        self.writer, self.stage, self.learner, self.sound = writer, stage, learner, sound

    @property
    def has_page(self) -> bool:
        return bool(self.stage and self.stage.alive)

    @property
    def files(self) -> list[int]:
        """Returns the file descriptors that become readable when there is something to read at once."""
        return [worker.fileno() for worker in (self.stage, self.sound) if worker and worker.alive]

    def exchange(self) -> list[Any]:
        """Sends what has been written, and returns the page's messages."""
        was_alive = self.writer.alive
        self.writer.flush()
        if self.learner:
            self.learner.flush()
        for line in self.writer.read():
            self.to_page("warn", json.loads(line))
        if was_alive and not self.writer.alive:
            terminal.say(text := "The process that saves the take has died. The music goes on, but is not recorded")
            self.to_page("warn", text)
        if not self.stage or not self.stage.alive:
            return []
        self.stage.flush()
        return [json.loads(line) for line in self.stage.read()]

    def record(self, lines: str) -> None:
        """Queues lines of the take."""
        self.writer.write(lines)
        if self.learner:
            self.learner.write(lines)

    def from_learner(self) -> list[Any]:
        if not self.learner:
            return []
        replies = [json.loads(line) for line in self.learner.read()]
        if not self.learner.alive:
            self.learner = None
            self.to_writer("say", text := "The process that learns tunes has died. The music goes on, but none is kept")
            self.to_page("warn", text)
        return replies

    def say(self, text: str) -> None:
        self.to_writer("say", text)
        self.to_page("say", text)

    def to_writer(self, *words: str) -> None:
        self.writer.write(json.dumps(words) + "\n")

    def to_page(self, *message: object) -> None:
        self.lines_to_page(json.dumps([0, *message]) + "\n")

    def lines_to_page(self, lines: str, due: int = 0) -> None:
        """Queues lines in the take's format for the page, after the times at which they are sent and are to sound."""
        if self.stage and lines:
            self.stage.write(f"{microseconds()} {due}\n{lines}")
