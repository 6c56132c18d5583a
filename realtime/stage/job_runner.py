"""Hands the page's requests to the workshop, and its answers back."""

import asyncio
import json
import mimetypes
import re
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import hdrs, web

from sideman.engine.base.errors import SidemanError
from sideman.models.base.files import as_folders, scratch_folder
from sideman.realtime.stage.job_process import Answer, JobProcess, failure
from sideman.realtime.stage.relay import Relay, Row
from sideman.realtime.workshop.jobs import Job, sentence

LARGEST_REQUEST, LARGEST_UPLOAD, CHUNK = 2**20, 32 * 2**20, 2**16  # bytes
LONGEST_NAME = 60  # A download's name has at most this many letters before its ending.


class JobRunner:
    def __init__(self, relay: Relay) -> None:
        self._soundfont: Path | None = None
        self.folders: tuple[Path, ...] = ()  # These are the folders of --songbook, once the live loop has said them.
        self._relay, self._processes, self._tasks = relay, (JobProcess(), JobProcess()), set[asyncio.Task[None]]()
        relay.loop_listeners.append(self._follow)

    def add_routes(self, app: web.Application, routes: dict[str, Job]) -> None:
        for route, job in routes.items():
            method, address = route.split()
            app.router.add_route(method, f"/{address}", partial(self._respond, job))

    async def ask(self, job: Job, **arguments: object) -> Any:
        """Runs a job for the stage itself, and returns its result or raises a SidemanError."""
        answer = await self._processes[job.is_slow].run(job.function, arguments, {"folders": self.folders}, None)
        if answer.status != HTTPStatus.OK:
            raise SidemanError(json.loads(answer.body))
        return json.loads(answer.body)

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """Does something in the background, and shows any SidemanError of it on the pages."""

        async def attempt() -> None:
            try:
                await work
            except SidemanError as error:
                self._relay.to_pages("say", str(error))

        self._tasks.add(task := asyncio.create_task(attempt()))
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for process in self._processes:
            process.close()

    def _follow(self, row: Row) -> None:
        if row[1] == "status":
            self.folders = as_folders(row[2]["settings"].get("songbook", ""))
            self._soundfont = Path(font) if (font := row[2].get("soundfont")) else None

    async def _respond(self, job: Job, request: web.Request) -> web.StreamResponse:
        """A quick job gets no folder, so that it still works when the disk is full."""
        try:
            async with _folder_in_background() if job.is_slow else nullcontext("") as folder:
                return await self._run(job, request, Path(folder, "upload"), Path(folder, "download"))
        except ConnectionError:
            raise
        except OSError as error:
            return _as_response(failure(HTTPStatus.INSUFFICIENT_STORAGE, sentence(error)))

    async def _run(self, job: Job, request: web.Request, upload: Path, out: Path) -> web.StreamResponse:
        given: Any = dict(request.query)
        try:
            if job.takes_upload:
                await _receive(request, upload)
            elif request.can_read_body:
                given |= json.loads(await request.read())
        except web.HTTPRequestEntityTooLarge as error:
            limit = (LARGEST_UPLOAD if job.takes_upload else LARGEST_REQUEST) >> 20
            return _as_response(failure(error.status, f"It is larger than the limit of {limit} MB"))
        except (RecursionError, TypeError, ValueError):
            return _as_response(failure(HTTPStatus.BAD_REQUEST, "The request cannot be read"))
        supplied = {"folders": self.folders, "soundfont": self._soundfont, "upload": upload}
        answer = await self._processes[job.is_slow].run(job.function, given, supplied, out if job.is_slow else None)
        if request.method != hdrs.METH_GET and answer.status == HTTPStatus.OK:
            self._relay.to_pages("changed", _subject(request))
        return await _send(request, json.loads(answer.body), out) if answer.is_download else _as_response(answer)


@asynccontextmanager
async def _folder_in_background() -> AsyncIterator[str]:
    """The disk is left to other threads, since this one has notes to relay."""
    folder = await asyncio.to_thread(scratch_folder)
    try:
        yield folder.name
    finally:
        await asyncio.to_thread(folder.cleanup)


def _subject(request: web.Request) -> str:
    return request.path.rpartition("/api/")[2].partition("/")[0]


def _as_response(answer: Answer) -> web.Response:
    return web.Response(status=answer.status, body=answer.body, content_type="application/json")


async def _receive(request: web.Request, path: Path) -> None:
    with path.open("wb") as file:
        async for chunk in request.content.iter_chunked(CHUNK):
            if (size := max(file.tell() + len(chunk), request.content_length or 0)) > LARGEST_UPLOAD:
                raise web.HTTPRequestEntityTooLarge(LARGEST_UPLOAD, size)
            await asyncio.to_thread(file.write, chunk)


async def _send(request: web.Request, name: str, path: Path) -> web.StreamResponse:
    """Sends a file a piece at a time. Its name keeps only what every system takes for plain text."""
    stem, _, ending = name.rpartition(".")
    stem = " ".join(re.sub(r"[^\w'(),&+!♭♯-]", " ", stem).split())[:LONGEST_NAME].strip(" -") or "Sideman"
    response = web.StreamResponse()
    response.headers[hdrs.CONTENT_DISPOSITION] = f"attachment; filename*=UTF-8''{quote(f'{stem}.{ending}')}"
    response.content_type = mimetypes.types_map.get(f".{ending}", "application/octet-stream")
    response.content_length = path.stat().st_size
    await response.prepare(request)
    with path.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, CHUNK):
            await response.write(chunk)
    return response
