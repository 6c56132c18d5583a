"""Runs the workshop's jobs in processes of their own, so that none delays the notes on their way to the page."""

import asyncio
import contextlib
import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from http import HTTPStatus
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.models.base.conflicts import ConflictError
from sideman.realtime.system import signals
from sideman.realtime.workshop import jobs

NICENESS = 8
YOUNG_OBJECTS = 100_000  # Collecting garbage more often than this takes a quarter of the time to list many songs.


class Answer(NamedTuple):
    status: int
    body: bytes  # This is JSON. For a failure it is the reason, and for a download the file's name.
    is_download: bool = False


def failure(status: int, reason: str) -> Answer:
    return Answer(status, json.dumps(reason).encode())


class JobProcess:
    """Does one job at a time. Its process starts with the first job, and again if it has died."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._process: BaseProcess | None = None

    async def run(self, function: str, given: dict[str, Any], supplied: dict[str, Any], out: Path | None) -> Answer:
        """A download is written to `out`, since a large one would hold this process up on its way through."""
        async with self._turn:
            return await asyncio.to_thread(self._exchange, (function, given, supplied, out))

    def close(self) -> None:
        if self._process:
            self._process.kill()
            _stop_group(self._process.pid)

    def _exchange(self, job: object) -> Answer:
        if not self._process or not self._process.is_alive():
            self._pipe, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,))
            process.start()  # A fork would keep the pages' sockets open.
            self._process = process
            theirs.close()
        try:
            self._pipe.send(job)
            answer: Answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            return failure(HTTPStatus.INTERNAL_SERVER_ERROR, "The process that was doing this was stopped")
        return answer


def _stop_group(leader: int | None) -> None:
    """Stops whatever a job has started, such as FluidSynth."""
    if leader and hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _serve(pipe: Connection) -> None:
    signals.ignore()
    if hasattr(os, "nice"):
        os.setpgid(0, 0)
        os.nice(NICENESS)
    multiprocessing.set_start_method(None, force=True)  # Its own helpers may start in the system's usual way.
    gc.set_threshold(YOUNG_OBJECTS)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError), Path(os.devnull).open("w", errors="replace") as nowhere:
        while True:
            job = pipe.recv()
            with contextlib.redirect_stderr(nowhere):  # Progress bars are not for the terminal that shows the music.
                answer = _answer(*job)
            pipe.send(answer)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        _stop_group(os.getpid())
        os._exit(0)


def _answer(function: str, given: dict[str, Any], supplied: dict[str, Any], out: Path | None) -> Answer:
    try:
        result = jobs.call(function, given, supplied)
        if out and isinstance(result, jobs.Download):
            out.write_bytes(result.content)
            return Answer(HTTPStatus.OK, json.dumps(result.name).encode(), is_download=True)
        return Answer(HTTPStatus.OK, json.dumps(result).encode())
    except ConflictError as error:
        return failure(HTTPStatus.CONFLICT, jobs.sentence(error))
    except (SidemanError, OSError) as error:
        return failure(HTTPStatus.BAD_REQUEST, jobs.sentence(error))
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        return failure(HTTPStatus.INTERNAL_SERVER_ERROR, "A fault in Sideman stopped this. Its terminal says more")
