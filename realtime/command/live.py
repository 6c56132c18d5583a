"""`sideman play` and `sideman ports`."""

import gc
import secrets
import signal
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from sideman.engine.errors import SidemanError
from sideman.engine.theory.metre import Metre
from sideman.realtime import fluid
from sideman.realtime.clock import microseconds
from sideman.realtime.companion import Companion
from sideman.realtime.live.crew import Crew
from sideman.realtime.ports import names
from sideman.realtime.ports.routing import Sound, Wishes, route
from sideman.realtime.ports.systems import NoMidiError, available, choose_api, driver
from sideman.realtime.settings_file import settings_path
from sideman.realtime.stage import launch
from sideman.realtime.takes import scribe
from sideman.realtime.terminal import say

STAGE_BACKLOG = 2**18  # bytes


def play(options: Namespace) -> int:
    gc.disable()  # until all is loaded
    api = _api(options)
    take = options.take and options.take.with_name(options.take.name.removesuffix(".take") + ".take")
    with ExitStack() as stack:
        writer = stack.enter_context(closing(Companion(scribe.serve, take, False, backlog=scribe.BACKLOG)))
        stage = None
        if not options.no_page:
            stage = Companion(launch.serve, options.port, backlog=STAGE_BACKLOG)
            stack.callback(stage.close, patience=0.5)
        _play(options, api, writer, stage, stack)
    return 0


def _api(options: Namespace) -> str:
    """The page does without one."""
    try:
        return choose_api(options.api)
    except NoMidiError:
        if options.no_page or options.api or options.inputs or options.outputs:
            raise
        return ""


def _play(options: Namespace, api: str, writer: Companion, stage: Companion | None, stack: ExitStack) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing sounds yet, and numba may swallow a KeyboardInterrupt
    from sideman.realtime import lineup, tuning  # these take a while, in which the companions start too
    from sideman.realtime.live.link import LinkClock
    from sideman.realtime.live.session import on_stage
    from sideman.realtime.live.setup import read_settings

    settings, setup = read_settings(settings_path())
    settings = replace(settings, seed=settings.seed or secrets.randbelow(10**6)).changed(vars(options))
    if settings.clock == "file":
        raise SidemanError("--clock file is for replay and harmonize; live, choose follow, fixed, midi or link")
    if options.outputs or options.sound:
        setup = replace(setup, outputs=(), sound=None, thru=None)
    given = vars(options)
    if options.inputs or options.outputs:
        for name, known in zip(("inputs", "outputs"), available(api), strict=True):
            given[name] = given[name] and [names.settle(wanted, known, api, name[:-1]) for wanted in given[name]]
    setup = setup.changed(given)
    lineup.accompanist(settings, lineup.rehearsed(settings))  # what is wrong is said before a browser opens
    synth = None
    if api and setup.sound is Sound.SYNTH and not setup.outputs and not names.synths(available(api).outputs):
        synth = stack.enter_context(closing(fluid.Synth(setup.soundfont, api)))
    writer.greeting()
    if stage and (address := stage.greeting()):
        say(f"The stage is at {address}")
        stage.write("open\n" * (not options.no_browser))
        stage.flush()
    tuning.tune_up(settings, bool(stage or setup.bindings), [partial(driver, api)])
    outside = None
    if settings.clock == "link":
        link = LinkClock(settings.tempo or lineup.USUAL_BPM, settings.metre or Metre())
        outside = stack.enter_context(closing(link)).poll
    stack.enter_context(on_stage(settings, setup, api, Crew(writer, stage), synth=synth)).run(microseconds(), outside)


def ports(options: Namespace) -> int:
    listed = available(api := choose_api(options.api))
    for title, known, defaults in zip(("Inputs", "Outputs"), listed, route(listed, Wishes(), api)[:2], strict=True):
        marked = [name + "  (default)" * (index in defaults) for index, name in enumerate(names.labels(known, api))]
        print(f"{title} ({api}):\n{names.listing(marked, range(len(marked)))}")
    return 0
