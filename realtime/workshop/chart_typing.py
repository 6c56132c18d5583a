"""Reads the chart that is being typed on the page."""

from typing import Any

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.song import Song
from sideman.models.corpus.chart import read_chart
from sideman.models.corpus.chart_mistakes import ChartError
from sideman.models.songs import own_songs
from sideman.models.songs.completion import completed
from sideman.realtime.workshop.chart_picture import picture


def check(text: str) -> dict[str, Any]:
    """Returns the chart, or else its mistakes. One that is in no one place has no line."""
    try:
        return {"chart": picture(_song(text)), "mistakes": []}
    except ChartError as error:
        return {"chart": None, "mistakes": [mistake._asdict() for mistake in error.mistakes]}
    except SidemanError as error:
        return {"chart": None, "mistakes": [{"text": str(error)}]}


def add(text: str) -> str:
    """Returns its title in the songbook."""
    [(title, _)] = own_songs.add([_song(text)])
    return title


def _song(text: str) -> Song:
    return completed(read_chart("", text), "")
