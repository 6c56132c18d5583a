"""Serves the page: its files, its WebSocket and the workshop's jobs."""

import asyncio
import json
import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from sideman.realtime.stage import charts, guard, instruments, microphone, sharing, songbook_watcher
from sideman.realtime.stage.job_runner import LARGEST_REQUEST, JobRunner
from sideman.realtime.stage.relay import Relay
from sideman.realtime.workshop.routes import ROUTES

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SECRET_BYTES = 16


async def run(
    connection: socket.socket, port: int, shared: str | None = None, sound: socket.socket | None = None
) -> None:
    """Serves until the live loop ends. `shared` is an address to serve on too, or is empty if none was found."""
    logging.getLogger("aiohttp.server").addFilter(_is_own_fault)
    reader, writer = await asyncio.open_connection(sock=connection)
    listeners = [_listen(address, port) for address in ("127.0.0.1", shared) if address]
    hosts = ["{}:{}".format(*listener.getsockname()) for listener in listeners]
    root = f"/{secrets.token_hex(SECRET_BYTES)}/" if shared else "/"
    address, *links = (f"http://{host}{root}" for host in hosts)

    relay = Relay(writer)
    jobs = JobRunner(relay)
    app = _application(relay, jobs, "".join(links))
    charts.add(app, relay, jobs)
    microphone.add(app, sound)
    jobs.add_routes(app, instruments.ROUTES)
    if shared:
        inner, app = app, web.Application(client_max_size=LARGEST_REQUEST)
        app.add_subapp(root, inner)
    app.middlewares.append(guard.guard([*hosts, hosts[0].replace(*guard.OWN_NAMES)], root))
    app.on_response_prepare.append(guard.add_headers)

    await (runner := web.AppRunner(app, access_log=None, shutdown_timeout=0.02)).setup()
    try:
        for listener in listeners:
            await web.SockSite(runner, listener).start()
        news = [sharing.invitation(*links) if links else sharing.NO_NETWORK] if shared is not None else []
        writer.write(" ".join([address, *map(json.dumps, news)]).encode() + b"\n")
        jobs.start(songbook_watcher.watch(relay, jobs))
        await relay.follow_loop(reader, partial(_open_browser, address))
    finally:
        jobs.close()
        await runner.cleanup()


def _is_own_fault(record: logging.LogRecord) -> bool:
    """A browser that goes away is no news, and a request that cannot be read may hold the secret."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionError | HttpProcessingError))


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port))
    except (OSError, OverflowError):
        return socket.create_server((address, 0))


def _application(relay: Relay, jobs: JobRunner, link: str) -> web.Application:
    async def shared_link(_: web.Request) -> web.Response:
        return web.json_response(link)

    async def shared_code(_: web.Request) -> web.Response:
        return web.Response(body=await asyncio.to_thread(sharing.picture, link), content_type=TYPES[".svg"])

    app = web.Application(client_max_size=LARGEST_REQUEST)
    app.router.add_get("/", partial(_file, PAGE / "index.html"))
    app.add_routes(web.get(f"/{path.name}", partial(_file, path)) for path in PAGE.iterdir() if path.suffix in TYPES)
    app.router.add_get("/socket", relay.follow_page)
    app.add_routes([web.get("/api/share", shared_link), web.get("/api/share.svg", shared_code)])
    jobs.add_routes(app, ROUTES)
    return app


async def _file(path: Path, _: web.Request) -> web.Response:
    return web.Response(body=await asyncio.to_thread(path.read_bytes), content_type=TYPES[path.suffix], charset="utf-8")


def _open_browser(address: str) -> None:
    """Opens the page, unless there is no screen, where a text browser would take over the terminal."""
    if sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
