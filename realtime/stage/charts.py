"""Passes songs between the workshop and the live loop, for the page's chart."""

from aiohttp import web

from sideman.realtime.stage.desk import Desk
from sideman.realtime.stage.relay import Relay


def add(app: web.Application, relay: Relay, desk: Desk) -> None:
    """Adds the chart's listeners."""
