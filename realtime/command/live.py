"""`sideman play` and `sideman ports`."""

from argparse import Namespace
from contextlib import ExitStack, closing

from sideman.engine.errors import SidemanError
from sideman.engine.theory.metre import Metre
from sideman.realtime.live import names
from sideman.realtime.live.backend import choose_api, has_virtual_ports
from sideman.realtime.live.ports import route


def play(options: Namespace) -> int:
    from sideman.realtime.live.link import LinkClock  # these bring numba, which `ports` does without
    from sideman.realtime.live.loop import microseconds
    from sideman.realtime.live.session import on_stage
    from sideman.realtime.settings import USUAL_TEMPO, Settings
    from sideman.realtime.takes.scribe import new_take_path
    from sideman.realtime.takes.take import SUFFIX

    settings = Settings().changed(vars(options))
    if settings.clock == "file":
        raise SidemanError("--clock file is for replay and harmonize; live, choose follow, fixed, midi or link")
    api = choose_api(options.api)
    routing = route(api, options.inputs, options.outputs)
    inputs = [routing.ports.inputs[index] for index in routing.inputs]
    outputs = [routing.ports.outputs[index] for index in routing.outputs]
    if has_virtual_ports(api):
        inputs.append("its virtual port 'in'")
        outputs.append("its virtual port 'out'")
    elif not inputs or not outputs:
        raise SidemanError("plug in a keyboard, or name ports with --in and --out; `sideman ports` lists them")
    thru = routing.to_synth if options.thru is None else options.thru
    path = options.take or new_take_path()
    path = path if path.suffix == SUFFIX else path.with_name(path.name + SUFFIX)
    print("Tuning up (some seconds, the first time) ...", flush=True)
    with ExitStack() as stage:
        outside = None
        if settings.clock == "link":
            link = LinkClock(settings.tempo or USUAL_TEMPO, settings.metre or Metre())
            outside = stage.enter_context(closing(link)).poll
        loop = stage.enter_context(on_stage(settings, api, routing, path, thru=thru))
        print(f"Listening to {' and '.join(inputs)} ({api})\nPlaying to {' and '.join(outputs)}")
        if not routing.inputs:
            print("No keyboard was found: plug one in and start again, or connect a program to the virtual port")
        if not routing.outputs:
            print("No synth was found: name one with --out, or connect the virtual port to a synth or DAW")
        print("Ready: play a melody. Ctrl-C stops.", flush=True)
        loop.run(microseconds(), outside)
    return 0


def ports(options: Namespace) -> int:
    api = choose_api(options.api)
    (inputs, outputs), *chosen, _ = route(api, [], [])
    for title, listed, defaults in zip(("Inputs", "Outputs"), (inputs, outputs), chosen, strict=True):
        marked = [name + "  (default)" * (index in defaults) for index, name in enumerate(listed)]
        print(f"{title} ({api}):\n{names.listing(marked, range(len(marked))) or '     none'}")
    return 0
