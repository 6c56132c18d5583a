"""Renders a chord chart as a page of HTML that stands alone, for a browser to print."""

import re
from html import escape

from sideman.engine.theory.song import Song
from sideman.models.songs.chart_layout import ChartBar, lay_out
from sideman.models.songs.chord_names import symbol_of
from sideman.models.songs.completion import completed
from sideman.realtime.exports.result_as_song import result_as_song
from sideman.realtime.exports.results import Result

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = """
@page { margin: 14mm; }
body { max-width: 48rem; margin: 2rem auto; padding: 0 .5rem; color: black; background: white; font: 12pt sans-serif; }
h1 { margin: 0; font: bold 24pt Georgia, serif; overflow-wrap: anywhere; }
header { margin-bottom: 1rem; text-align: center; }
.row { display: grid; grid-template-columns: 3rem repeat(4, minmax(0, 1fr)); padding-top: 1.6rem; break-inside: avoid; }
.bar { position: relative; display: flex; flex-wrap: wrap; align-items: center; min-height: 2.6rem; margin-left: -1.5px;
  padding: 0 .7rem; border: solid; border-width: 0 1.5px; font-size: 18pt; font-weight: bold; white-space: nowrap; }
.bar span { padding-right: .3em; }
.bar sup { font-size: .62em; line-height: 0; vertical-align: .3em; }
.bar i { font-size: .7em; font-style: normal; }
.full { font-size: 12pt; }
.pickup { padding: 0; border: 0; font-size: 11pt; }
.marks { position: absolute; inset: auto 0 calc(100% + 2px); overflow: hidden; font-size: 9pt; }
.marks b { margin-right: .4em; padding: 0 .35em; border: 1px solid; display: inline-block; }
.ending .marks { min-height: 1.3em; padding-left: .2em; border-top: 1px solid; }
.section { border-left: 4px double; }
.opens { border-left: 4px solid; }
.closes { border-right: 4px solid; }
.opens::before, .closes::after { content: ":"; position: absolute; margin-top: -.2em; }
.opens::before { left: 0; }
.closes::after { right: 0; }
.row:last-child .bar:last-child:not(.closes) { border-right: 6px double; }
"""


def of_result(result: Result) -> bytes:
    return of_song(completed(result_as_song(result, ""), result.title))


def of_song(song: Song) -> bytes:
    rows, lines = lay_out(song), []
    metre = first = rows[0][0].metre
    for row in rows:
        bars = []
        for bar in row:
            bars.append(_bar(bar, song, str(bar.metre) * (bar.metre != metre)))
            metre = bar.metre
        lines.append(f'<div class="row">{"".join(bars)}</div>')
    title, facts = escape(song.title), [_signs(str(song.key or "")), str(first), f"{song.tempo:.0f} bpm"]
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f'<meta name="viewport" content="width=800"><title>{title}</title><style>{STYLE}</style>',
        f"<header><h1>{title}</h1><p>{' · '.join(filter(None, facts))}</p></header>",
        "<main>",
        *lines,
        "</main></html>\n",
    ]
    return "\n".join(page).encode(errors="replace")


def _bar(bar: ChartBar, song: Song, new_metre: str) -> str:
    kinds = {"pickup": bar.is_pickup, "section": bar.section, "opens": bar.opens, "closes": bar.closes}
    kinds |= {"ending": bar.in_ending, "full": len(bar.chords) > 2}
    marks = [f"<b>{escape(bar.section)}</b>" if bar.section else "", *(f"{number}." for number in bar.endings)]
    marks += new_metre, f"{bar.closes} times" * (bar.closes > 2)
    ends = [*(beat for beat, _ in bar.chords[1:]), bar.beats]
    chords = (
        f'<span style="flex: {end - beat:g}">{_symbol(symbol_of(chord, song.key)) if chord else "<i>N.C.</i>"}</span>'
        for (beat, chord), end in zip(bar.chords, ends, strict=True)
        if chord or not bar.is_pickup
    )
    classes = " ".join(["bar", *(kind for kind, is_so in kinds.items() if is_so)])
    inside = f'<div class="marks">{" ".join(filter(None, marks))}</div>{"".join(chords)}'
    return f'<div class="{classes}" style="grid-column: {bar.column + 2}">{inside}</div>'


def _symbol(text: str) -> str:
    return re.sub(r"^([A-G][♭♯]*(?:m(?!aj))?)(.*?)(/[A-G].*)?$", r"\1<sup>\2</sup><i>\3</i>", escape(_signs(text)))


def _signs(text: str) -> str:
    return re.sub(r"(?<=[A-G\d(b])b", "♭", text).replace("#", "♯")
