"""Implements `sideman export` for a song."""

import os
from argparse import Namespace
from pathlib import Path

from sideman.engine.base.errors import SidemanError
from sideman.models.corpus.sequenced import SIDECARS, sidecar
from sideman.models.songs import library, song_file
from sideman.realtime.command.outputs import Outputs
from sideman.realtime.exports.formats import RENDERERS
from sideman.realtime.takes import take
from sideman.realtime.workshop.rendering import render_song


def names_a_song(text: str) -> bool:
    """Tells a title or a song's file from a take, whose file may have any other ending."""
    suffix = Path(text).suffix.lower()
    return suffix != take.SUFFIX and (suffix in library.SUFFIXES or not os.path.isfile(text))  # noqa: PTH113


def export_song(options: Namespace) -> int:
    song, out = library.find(options.source, options.songbook), options.out
    inputs = [source := Path(song.name), *(sidecar(source, suffix) for suffix in SIDECARS)]
    outputs = Outputs(options.force, filter(None, inputs))
    outputs.check(out, [*RENDERERS, song_file.SUFFIX])
    try:
        content = render_song(song, out.suffix, options.soundfont)
    except SidemanError as error:
        raise SidemanError(f"{song.title}: {error}") from None
    outputs.write(out, content)
    print(f"Wrote {song.title} to {out}")
    return 0
