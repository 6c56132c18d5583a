"""Setting up for live playing, and packing up whatever happens."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sideman.realtime.live.backend import CLIENT
from sideman.realtime.live.loop import LiveLoop
from sideman.realtime.live.ports import Ports, Routing
from sideman.realtime.settings import Settings
from sideman.realtime.takes import take
from sideman.realtime.takes.scribe import Scribe


@contextmanager
def on_stage(
    settings: Settings,
    api: str,
    routing: Routing,
    take_path: Path,
    *,
    thru: bool = False,
    quiet: bool = False,
    client: str = CLIENT,
) -> Iterator[LiveLoop]:
    """The ports appear last, so that whoever sees them finds Sideman ready."""
    settings.warm_up()
    accompanist = settings.accompanist()
    with (
        closing(Scribe(take_path, take.header(settings.as_text(), settings.digests()), quiet)) as scribe,
        closing(Ports(api, routing, client)) as ports,
    ):
        yield LiveLoop(accompanist, ports, scribe, thru)
