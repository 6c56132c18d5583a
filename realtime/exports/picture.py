"""A picture of a performance: a piano roll, with the melody's bends and the chords' names."""

import io
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sideman.engine.compiled import Array
from sideman.engine.events import BASS, CHORDS, MELODY, Midi
from sideman.engine.pitch_bend import Bends
from sideman.realtime.exports.grid import Grid
from sideman.realtime.exports.results import Result

COLOURS = {MELODY: "#d9731a", CHORDS: "#2b7bb0", BASS: "#5b4a9e"}
BARS_IN_A_ROW, MOST_ROWS = 8, 24


def as_png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()


def contour(grid: Grid, messages: list[Midi]) -> tuple[Array, Array]:
    """Beats and pitches along a part's notes, with NaN between them."""
    bends, amounts = Bends(), []
    for _, data in messages:
        bends.hear(data)
        amounts.append(bends.of(data[0] & 0x0F))
    moments, points = grid.beat_at(np.array([message.time for message in messages])), []
    for start, end, pitch, _ in grid.notes(messages).tolist():
        first, last = np.searchsorted(moments, start, "right") - 1, np.searchsorted(moments, end)
        bent = [(max(moments[n], start), pitch + amounts[n]) for n in range(max(first, 0), max(last, first + 1))]
        points += [*bent, (end, bent[-1][1]), (end, np.nan)]
    beats, pitches = np.array(points).reshape(-1, 2).T
    return beats, pitches


def picture(result: Result) -> bytes:
    grid = Grid(result.beats, max([result.performance.end, *(end for _, end in result.chords)]))
    lines = {part: contour(grid, result.parts[part]) for part in COLOURS if part in result.parts}
    first = min(beats.min() for beats, _ in lines.values() if len(beats))
    bars = [bar for bar in grid.bars if bar.first + bar.beats > first + 0.2]
    size = max(BARS_IN_A_ROW, math.ceil(len(bars) / MOST_ROWS))
    rows = [bars[start : start + size] for start in range(0, len(bars), size)]
    figure = Figure(figsize=(13, 0.6 + 2.1 * len(rows)))
    figure.subplots_adjust(0.04, 0.3 / figure.get_figheight(), 0.99, 1 - 0.7 / figure.get_figheight(), hspace=0.35)
    figure.suptitle(result.title, y=1 - 0.1 / figure.get_figheight(), parse_math=False)
    pitches = np.concatenate([pitches for _, pitches in lines.values()])
    for number, (row, axes) in enumerate(zip(rows, figure.subplots(len(rows), squeeze=False).flat, strict=True)):
        low, high = row[0].first, row[-1].first + row[-1].beats + (size - len(row)) * row[-1].beats
        axes.set(xlim=(low, high), ylim=(np.nanmin(pitches) - 2, np.nanmax(pitches) + 2))
        axes.set_xticks([bar.first for bar in row], [str(number * size + n + 1) for n in range(len(row))])
        draw_octaves(axes)
        for part, (beats, line) in lines.items():
            shown = np.where((beats > low - 16) & (beats < high + 16), line, np.nan)
            width = 3 if part == MELODY else 2
            axes.plot(beats, shown, color=COLOURS[part], linewidth=width, solid_capstyle="butt", drawstyle="steps-post")
        for (time, chord, key), _ in result.chords:
            if chord and low <= (beat := float(grid.beat_at(time))) + 0.2 < high:
                axes.text(
                    beat, 1.02, chord.symbol(key), transform=axes.get_xaxis_transform(), fontsize=9, weight="bold"
                )
    return as_png(figure)


def draw_octaves(axes: Axes) -> None:
    low, high = axes.get_ylim()
    octaves = range(math.ceil(low / 12), math.floor(high / 12) + 1)
    axes.set_yticks([12 * octave for octave in octaves], [f"C{octave - 1}" for octave in octaves])
    axes.grid(color="#ddd")
    axes.tick_params(length=0, labelsize=8, colors="#666")
    axes.spines[:].set_visible(False)
