"""Watches the songbook's folders, and hands the running band their songs whenever those have changed."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.base.files import data_folder, scratch_folder
from sideman.realtime.stage.job_runner import JobRunner
from sideman.realtime.stage.relay import Relay
from sideman.realtime.workshop.jobs import Job, sentence

PAUSE = 0.5  # seconds between looks
KEPT = 2  # So many files stay, so that the live process is never the last to hold one, and so has none to free.


async def watch(relay: Relay, jobs: JobRunner) -> None:
    started, sent, folder = time.time(), dict[Path, float](), ""
    with contextlib.ExitStack() as stack:
        for number in count():
            while (changes := await asyncio.to_thread(_changes, jobs.folders, started)) == sent:
                await asyncio.sleep(PAUSE)
            sent = changes
            try:
                folder = folder or stack.enter_context(scratch_folder())
                await jobs.ask(Job("songs.write_books", is_slow=True), path=(path := str(Path(folder, str(number)))))
            except (OSError, SidemanError) as error:
                relay.to_pages("say", f"The band does not know the latest songs. {sentence(error)}")
                continue
            relay.to_loop("songbook", path)
            relay.to_pages("changed", "songbook")
            with contextlib.suppress(OSError):
                await asyncio.to_thread(Path(folder, str(number - KEPT)).unlink)


def _changes(folders: Sequence[Path], since: float) -> dict[Path, float]:
    """Returns the time of each folder in which a file has come, gone or been replaced since then."""
    times = {}
    for folder in *folders, data_folder() / "songs":
        with contextlib.suppress(OSError):
            times[folder] = folder.stat().st_mtime
    return {folder: changed for folder, changed in times.items() if changed > since}
