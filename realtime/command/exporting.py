"""`sideman export`."""

from argparse import Namespace
from pathlib import Path

from sideman.engine.errors import SidemanError
from sideman.models.store import grammars, styles
from sideman.models.store.files import write_whole
from sideman.realtime.command.targets import check_kind, check_target
from sideman.realtime.exports.results import WRITERS, Result
from sideman.realtime.replay.performance import Performance
from sideman.realtime.takes.take import read_take


def export(options: Namespace) -> int:
    if options.take:
        _take(options.take, options)
    elif grammars.holds_grammar(path := Path(options.model) if options.model else styles.shipped_path(options.style)):
        check_kind(options.out, (grammars.SUFFIX,), path)
        grammars.save(options.out, *grammars.load(path)[:2])
    else:
        from sideman.models.harmony.export import as_transducer  # needs pynini

        check_target(options.out, (".fst",))
        write_whole(options.out, as_transducer(styles.load(path).style, options.with_melody).write_to_string())
    print(f"Wrote {options.out}")
    return 0


def _take(path: Path, options: Namespace) -> None:
    """From what was recorded, so a change of models makes no difference."""
    check_kind(options.out, list(WRITERS), path)
    try:
        take = read_take(path)
        solo = take.settings.get("solo") == str(True)
        Result(Performance(take.events, take.end), take.actions, path.stem, solo, options.soundfont).write(options.out)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
