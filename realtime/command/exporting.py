"""Implements `sideman export`."""

from argparse import Namespace
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.base.text_files import title_of
from sideman.models.store import grammars, styles
from sideman.realtime.command.exporting_songs import export_song, names_a_song
from sideman.realtime.command.outputs import Outputs
from sideman.realtime.exports.formats import RENDERERS
from sideman.realtime.workshop.rendering import render_take


def export(options: Namespace) -> int:
    if options.source is not None and names_a_song(options.source):
        return export_song(options)
    path, out = Path(options.source or options.model or styles.shipped_path(options.style)), options.out
    outputs = Outputs(options.force, [path])
    if options.source:
        outputs.check(out, list(RENDERERS))
        content = _take(path, out.suffix, options.soundfont)
    elif grammars.holds_grammar(path):
        outputs.check(out, [grammars.SUFFIX])
        content = grammars.pack(*grammars.load(path)[:2], out.suffix)
    else:
        from sideman.models.harmony.export import as_transducer  # needs pynini

        outputs.check(out)
        content = as_transducer(styles.load(path).style, options.with_melody).write_to_string()
    outputs.write(out, content)
    print(f"Wrote {out}")
    return 0


def _take(path: Path, suffix: str, soundfont: Path | None) -> bytes:
    try:
        return render_take(path, suffix, title_of(path), soundfont)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
