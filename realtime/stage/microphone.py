"""Takes the page's microphone."""

import socket

from aiohttp import web

from sideman.realtime.stage.relay import Relay


def add(app: web.Application, relay: Relay, sound: socket.socket | None) -> None:
    """Adds the microphone's routes."""
