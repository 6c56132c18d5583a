"""Runs a command. Its module is imported only when it is wanted, so that Sideman starts quickly."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from sideman.engine.base.errors import SidemanError, explain
from sideman.realtime.command.options import parse

EXTRAS = {"mir_eval": "train", "torch": "networks", "aalink": "link"}
INSTALLING = """In Sideman's folder, use whichever fits the way that you run it:
  uv run --extra {0} sideman ...
  uv tool install --python 3.12 ".[{0}]"
  pip install ".[{0}]\""""


def main(words: Sequence[str] | None = None) -> int:
    options = parse(words if words is not None else sys.argv[1:] or ["--help"])
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin, and steal the live loop's core
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold what the terminal cannot show
        sys.stdout.reconfigure(errors="replace")
    module, verb = options.run
    try:
        return int(getattr(importlib.import_module(f"sideman.realtime.command.{module}"), verb)(options))
    except BrokenPipeError:
        return 141
    except (SidemanError, OSError) as error:
        print(f"sideman: {explain(error)}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if error.name == "pynini":
            print("sideman: a new or exported graph needs pynini; see docs/training.md", file=sys.stderr)
            return 1
        if (package := str(error.name).partition(".")[0]) not in EXTRAS:
            raise
        print(f"sideman: this needs {package}. {INSTALLING.format(EXTRAS[package])}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
