"""Lists the export formats. To add one, write a module here that renders a Result as bytes, and give it a row."""

import importlib
from collections.abc import Callable

ALWAYS = ".mid", ".lab", ".beats"  # what replay and harmonize write unasked
RENDERERS = {  # suffix: module and function
    ".mid": ("midi", "multitrack"),
    ".lab": ("annotations", "labels"),
    ".beats": ("annotations", "beats"),
    ".musicxml": ("sheet", "lead_sheet"),
    ".html": ("printed_chart", "of_result"),
    ".png": ("picture", "picture"),
    ".wav": ("audio", "render"),
}


def renderer(suffix: str) -> Callable[..., bytes]:
    """Imports and returns a format's renderer. Some are slow to import, so none is imported until it is wanted."""
    module, function = RENDERERS[suffix.lower()]
    found: Callable[..., bytes] = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    return found
