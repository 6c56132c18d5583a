"""Puts together what playing live needs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sideman.realtime.fluid import Synth
from sideman.realtime.live.controls import Controls
from sideman.realtime.live.crew import Crew
from sideman.realtime.live.desk import Desk
from sideman.realtime.live.loop import LiveLoop
from sideman.realtime.live.setup import Setup
from sideman.realtime.ports.ports import Ports
from sideman.realtime.ports.systems import CLIENT
from sideman.realtime.settings import Settings


@contextmanager
def on_stage(
    settings: Settings, setup: Setup, api: str, crew: Crew, client: str = CLIENT, synth: Synth | None = None
) -> Iterator[LiveLoop]:
    """The ports appear last, so that whoever sees them finds Sideman ready."""
    with closing(Ports(api, setup.wishes, crew.has_page, client)) as ports:
        if synth:
            ports.on_return = synth.restart
        desk = Desk(settings, ports, crew)
        loop = LiveLoop(desk, controls := Controls(desk, setup))
        controls.greet()
        yield loop
