"""Parses the command line and runs a verb. A verb's module is imported only when it is wanted, to start quickly."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sideman.engine.errors import SidemanError


def _musical_options(verb: argparse.ArgumentParser, clock: str) -> None:
    group = verb.add_argument_group("musical options")
    model = group.add_mutually_exclusive_group()
    model.add_argument("--style", metavar="NAME", help="one that `sideman styles` lists (default: pop)")
    model.add_argument("--model", metavar="FILE", help="a model file, in place of a style")
    group.add_argument("--pattern", metavar="NAME", help="one that `sideman styles` lists (default: block)")
    group.add_argument("--key", help="such as C, Bb or F#m (default: found by listening)")
    group.add_argument("--tempo", metavar="BPM", help="the fixed clock's tempo (default: 120), or a hint to follow")
    group.add_argument("--metre", "--meter", metavar="N/D", help="such as 3/4 or 6/8")
    group.add_argument("--clock", help=f"follow the player, keep a fixed tempo, or use the file's (default: {clock})")


def _file_options(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("files", metavar="FILE", nargs="+", type=Path, help="MIDI files or takes")
    verb.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder for .mid, .lab and .beats")
    verb.add_argument("--track", help="the melody's track, by name or number (default: the likeliest)")


def _api_option(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--api", help="the MIDI system: alsa, jack, core or winmm (default: the first that works)")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="sideman", description="Play a melody, and Sideman plays along.")
    verbs = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, module: str, about: str) -> argparse.ArgumentParser:
        verb = verbs.add_parser(name, help=about, description=about[0].upper() + about[1:] + ".")
        verb.set_defaults(run=(module, name))
        return verb

    play = add("play", "live", "accompany a MIDI keyboard")
    port = {"metavar": "PORT", "action": "append", "default": []}
    play.add_argument("--in", dest="inputs", help="listen here (default: every keyboard)", **port)  # type: ignore[arg-type]
    play.add_argument("--out", dest="outputs", help="play here (default: a synth, or the keyboard)", **port)  # type: ignore[arg-type]
    play.add_argument("--thru", action=argparse.BooleanOptionalAction, help="send your own notes on too")
    play.add_argument("--take", metavar="FILE", type=Path, help="where to log the take (default: your data folder)")
    play.add_argument("--no-page", action="store_true", help="use the terminal alone, as Sideman does at present")
    _api_option(play)
    _musical_options(play, "follow")

    replay = add("replay", "files", "accompany files as if they were played live")
    _file_options(replay)
    replay.add_argument("--realtime", action="store_true", help="play through real ports, and report their latency")
    _api_option(replay)
    _musical_options(replay, "follow")

    harmonize = add("harmonize", "files", "accompany files, knowing the whole melody")
    _file_options(harmonize)
    _musical_options(harmonize, "file")

    _api_option(add("ports", "live", "list MIDI ports"))
    add("styles", "catalogue", "list styles, with their sources and licences, and patterns")
    return top


def explain(error: SidemanError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    return str(error)


def main(words: Sequence[str] | None = None) -> int:
    options = parser().parse_args(words if words is not None else sys.argv[1:] or ["--help"])
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin, and steal the live loop's core
    module, verb = options.run
    try:
        return int(getattr(importlib.import_module(f"sideman.realtime.command.{module}"), verb)(options))
    except BrokenPipeError:
        return 141
    except (SidemanError, OSError) as error:
        print(f"sideman: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
