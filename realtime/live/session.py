"""Setting up for live playing, and packing up whatever happens."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sideman.realtime.companion import Companion
from sideman.realtime.live.backend import CLIENT
from sideman.realtime.live.desk import Desk
from sideman.realtime.live.loop import LiveLoop
from sideman.realtime.live.ports import Ports
from sideman.realtime.live.setup import Setup
from sideman.realtime.settings import Settings


@contextmanager
def on_stage(
    settings: Settings, setup: Setup, api: str, scribe: Companion, stage: Companion | None = None, client: str = CLIENT
) -> Iterator[LiveLoop]:
    """The ports appear last, so that whoever sees them finds Sideman ready."""
    with closing(Ports(api, setup.wishes, bool(stage), client)) as ports:
        loop = LiveLoop(desk := Desk(settings, setup, ports, scribe, stage))
        desk.refresh(0)
        desk.greet()
        yield loop
