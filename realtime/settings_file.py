"""Where the settings are kept, and changing one line of that file."""

from pathlib import Path

import platformdirs

from sideman.models import typed
from sideman.models.store.files import write_whole

SEPARATOR = " | "  # between the names of ports
HEADING = "# Sideman's settings for playing. Each is named like its option; docs/playing.md lists them.\n"


def settings_path() -> Path:
    return platformdirs.user_config_path("sideman") / "settings.txt"


def keep(path: Path, name: str, value: str) -> None:
    """Moves the setting to the end, or with no value removes it. The user's other lines and comments stay."""
    text = typed.read_text(path) if path.exists() else HEADING
    old = {number for number, line in typed.lines(text) if (typed.setting(line) or [""])[0].replace("_", "") == name}
    lines = [line for number, line in enumerate(text.splitlines(), 1) if number not in old]
    write_whole(path.resolve(), "\n".join([*lines, *[f"{name} = {value}"] * bool(value), ""]).encode())
