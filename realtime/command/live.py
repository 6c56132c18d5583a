"""Implements `sideman play` and `sideman ports`."""

import gc
import json
import secrets
import signal
from argparse import Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from sideman.engine.base.errors import SidemanError
from sideman.engine.theory.metre import Metre
from sideman.realtime.learning import worker as learning
from sideman.realtime.live.messenger import Messenger
from sideman.realtime.live.settings_file import settings_path
from sideman.realtime.live.writer import BACKLOG, serve
from sideman.realtime.ports import names
from sideman.realtime.ports.routing import Sound, Wishes, route
from sideman.realtime.ports.systems import NoMidiError, available, choose_api, driver
from sideman.realtime.sound import worker as listening
from sideman.realtime.stage import launch
from sideman.realtime.system import fluidsynth, windows
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.system.terminal import say
from sideman.realtime.system.worker import Worker, socket_pair

STAGE_BACKLOG = 2**21  # bytes, which is room for a long song


def play(options: Namespace) -> int:
    if options.share and options.no_page:
        raise SidemanError("--share shares the page, so it cannot go with --no-page")
    gc.disable()  # until all is loaded
    if windows.supply_cpp_runtime():
        say(f"Sideman is making do without {windows.RUNTIME_ADVICE}")
    api = _api(options)
    take = options.take and options.take.with_name(options.take.name.removesuffix(".take") + ".take")
    with ExitStack() as stack:
        writer = stack.enter_context(closing(Worker(serve, take, False, backlog=BACKLOG)))
        learner = Worker(learning.serve, backlog=learning.BACKLOG)
        stack.callback(learner.close, timeout=0.5)
        stage = sound = None
        from_page, to_sound = socket_pair()  # for the page's microphone
        with from_page, to_sound:
            if not options.no_page:
                stage = Worker(launch.serve, options.port, options.share, to_sound, backlog=STAGE_BACKLOG)
                stack.callback(stage.close, timeout=0.5)
            if stage or options.listen:
                sound = Worker(listening.serve, from_page, options.listen, backlog=listening.BACKLOG)
                stack.callback(sound.close, timeout=1)
        _play(options, api, Messenger(writer, stage, learner, sound), stack)
    return 0


def _api(options: Namespace) -> str:
    """Returns the MIDI system to use, or "" if none is running and the page can do without one."""
    try:
        return choose_api(options.api)
    except NoMidiError:
        if options.no_page or options.api or options.inputs or options.outputs:
            raise
        return ""


def _play(options: Namespace, api: str, messenger: Messenger, stack: ExitStack) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing sounds yet, and numba may swallow a KeyboardInterrupt
    from sideman.realtime import lineup  # These imports are slow, and the workers start meanwhile.
    from sideman.realtime.live import warmup
    from sideman.realtime.live.link import LinkClock
    from sideman.realtime.live.session import live_session
    from sideman.realtime.live.setup import read_settings

    settings, setup = read_settings(settings_path())
    settings = replace(settings, seed=settings.seed or secrets.randbelow(10**6)).changed(vars(options))
    if settings.song and not options.song:
        try:
            lineup.current_song(settings)
        except SidemanError as error:
            raise SidemanError(f"{error} (the song is set in {settings_path()})") from None
    if settings.clock == "file":
        raise SidemanError("--clock file is for replay and harmonize; live, choose follow, fixed, midi or link")
    if options.outputs or options.sound:
        setup = replace(setup, outputs=(), sound=None, thru=None)
    given = vars(options)
    if options.inputs or options.outputs:
        for name, known in zip(("inputs", "outputs"), available(api), strict=True):
            given[name] = given[name] and [names.settle(wanted, known, api, name[:-1]) for wanted in given[name]]
    setup = replace(setup.changed(given), listen=options.listen)
    lineup.accompanist(settings, lineup.planned_harmonizer(settings))  # Errors come before a browser opens.
    synth = None
    if api and setup.sound is Sound.SYNTH and not setup.outputs and not names.synths(available(api).outputs):
        synth = stack.enter_context(closing(fluidsynth.Synth(setup.soundfont, api)))
    for worker in filter(None, (messenger.writer, messenger.learner, messenger.sound)):
        worker.greeting()
    if (stage := messenger.stage) and (greeting := stage.greeting()):
        address, _, sharing = greeting.partition(" ")
        say(f"The stage is at {address}")
        if sharing:
            say(json.loads(sharing))
        stage.write("open\n" * (not options.no_browser))
        stage.flush()
    warmup.warm_up(settings, bool(stage or setup.bindings), [partial(driver, api)] if api else [])
    outside = None
    if settings.clock == "link":
        link = LinkClock(settings.tempo or lineup.USUAL_BPM, settings.metre or Metre())
        outside = stack.enter_context(closing(link)).poll
    loop = stack.enter_context(live_session(settings, setup, api, messenger, synth=synth))
    loop.run(microseconds(), outside)


def ports(options: Namespace) -> int:
    try:
        _list_midi_ports(choose_api(options.api))
    finally:  # A singer may have no MIDI system.
        _list_sound_inputs()
    return 0


def _list_sound_inputs() -> None:
    from sideman.realtime.sound import capture

    try:
        marked = [device["label"] + "  (default)" * device["default"] for device in capture.inputs()]
        print("Sound inputs, for --listen:", *marked or ["none"], sep="\n  ")
    except SidemanError as error:
        print(error)


def _list_midi_ports(api: str) -> None:
    listed = available(api)
    for title, known, defaults in zip(("Inputs", "Outputs"), listed, route(listed, Wishes(), api)[:2], strict=True):
        marked = [name + "  (default)" * (index in defaults) for index, name in enumerate(names.labels(known, api))]
        print(f"{title} ({api}):\n{names.listing(marked, range(len(marked)))}")
