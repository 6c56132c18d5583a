"""Says which formats the page may download."""

import shutil

from sideman.engine.base.errors import SidemanError


def offer() -> dict[str, list[str]]:
    return {"endings": ["mid", "musicxml", "html", *["wav"] * bool(shutil.which("fluidsynth"))]}


def suffix(ending: str) -> str:
    if ending not in offer()["endings"]:
        raise SidemanError(f"there is no {ending[:20]!r} to download")
    return f".{ending}"
