"""Offers the page FluidSynth's sampled instruments."""

from pathlib import Path

from aiohttp import web

from sideman.realtime.stage.relay import Relay


def add(app: web.Application, relay: Relay, soundfont: Path | None) -> None:
    """Adds the instruments' routes."""
