"""Implements `sideman export`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.base.text_files import title_of
from sideman.models.store import grammars, styles
from sideman.realtime.command.exporting_songs import export_song, names_a_song
from sideman.realtime.command.outputs import Outputs
from sideman.realtime.exports.formats import RENDERERS
from sideman.realtime.exports.trimming import trimmed
from sideman.realtime.workshop.played_songs import take_as_result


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
    """Renders a take from what was recorded, but a lead sheet with the beats that hindsight finds."""
    try:
        result = take_as_result(path, on_heard_beats=suffix.lower() == ".musicxml")
        return trimmed(replace(result, title=title_of(path), soundfont=soundfont)).render(suffix)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
