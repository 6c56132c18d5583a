"""Renders a take or a song in the format that a file's ending names."""

from dataclasses import replace
from pathlib import Path

from sideman.engine.theory.song import Song
from sideman.models.songs import song_file
from sideman.realtime.exports import printed_chart
from sideman.realtime.exports.song_as_result import song_as_result
from sideman.realtime.exports.trimming import trimmed

WRITTEN = (
    ".musicxml",
    ".html",
)  # These have the beats found afterwards, and the others those that the band kept.


def render_take(path: Path, suffix: str, title: str, soundfont: Path | None = None) -> bytes:
    from sideman.realtime.workshop.played_songs import take_as_result  # This imports the whole engine.

    result = take_as_result(path, on_heard_beats=suffix.lower() in WRITTEN)
    return trimmed(replace(result, title=title, soundfont=soundfont)).render(suffix)


def render_song(song: Song, suffix: str, soundfont: Path | None = None) -> bytes:
    own = {song_file.SUFFIX: song_file.pack, ".html": printed_chart.of_song}.get(suffix.lower())
    return own(song) if own else song_as_result(song, soundfont).render(suffix)
