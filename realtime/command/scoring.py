"""`sideman evaluate`."""

import io
import json
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sideman.engine.errors import SidemanError
from sideman.engine.harmony.style import Style
from sideman.models.corpus.song import Song
from sideman.models.harmony.evaluation import FIGURES, Totals, folds, pooled, score_all
from sideman.models.harmony.examples import Example, prepare
from sideman.models.harmony.recipe import CODEBOOKS, Recipe
from sideman.models.parallel import in_parallel
from sideman.models.store import styles
from sideman.models.store.files import write_whole
from sideman.realtime.command.learning import CHORALES, check_target, gather, given_recipe

MODES = "live", "offline", "written"
BATCH = 8  # examples for a worker at a time
Figures = dict[str, dict[str, float | None]]


def evaluate(options: Namespace) -> int:
    for path, suffixes in ((options.json, (".json",)), (options.plot, (".png", ".svg", ".pdf"))):
        if path:
            check_target(path, suffixes)
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SidemanError("--plot names a .png, .svg or .pdf file")
    if options.tables:
        report = _paper_tables(options)
    elif options.songs:
        report = _figures(options)
    else:
        raise SidemanError("name a folder of songs to score on, or ask for the paper's --tables")
    if options.json:
        write_whole(options.json, json.dumps(report, indent=2).encode() + b"\n")
    return 0


def _figures(options: Namespace) -> dict[str, Any]:
    recipe, named = given_recipe(options), options.model or options.style
    if named and (recipe or options.folds):
        raise SidemanError("--style and --model score a finished model, while --folds trains new ones; choose one")
    if recipe or options.folds:
        songs = gather(options.songs)
        name, scores = "cross-validation", _cross_validate(songs, recipe or Recipe(), options.folds or 3)
    else:
        name = named or styles.DEFAULT
        model = styles.load(Path(options.model) if options.model else styles.shipped_path(name))
        songs = gather(options.songs)
        scores = _score(model.style, prepare(songs, Recipe.of(model.card)))
    figures = {mode: pooled([score[mode] for score in scores]) for mode in MODES}
    print(f"{name}, on {len(songs)} songs\n{'':18}" + "".join(f"{mode:>9}" for mode in MODES))
    for figure, meaning in FIGURES.items():
        cells = (" " * 9 if (value := figures[mode].get(figure)) is None else f"{value:9.3f}" for mode in MODES)
        print(f"{figure:18}{''.join(cells)}   {meaning}")
    if options.plot:
        _plot(options.plot, f"{name}, on {len(songs)} songs", figures)
    return {"model": name, "songs": len(songs), **figures}


def _score(style: Style, examples: Sequence[Example]) -> list[dict[str, Totals]]:
    batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
    return [score for batch in in_parallel(partial(score_all, style), batches, "scoring", few=1) for score in batch]


def _cross_validate(songs: Sequence[Song], recipe: Recipe, count: int) -> list[dict[str, Totals]]:
    from sideman.models.harmony.training import train  # needs pynini

    if not 2 <= count <= len(songs):
        raise SidemanError(f"--folds must be from 2 to the number of songs, {len(songs)}")
    return [
        score for learn, test in folds(prepare(songs, recipe), count) for score in _score(train(learn, recipe), test)
    ]


def _plot(path: Path, title: str, figures: Figures) -> None:
    from matplotlib.figure import Figure

    picture = Figure(figsize=(11, 6), layout="constrained")
    picture.suptitle(title)
    for axes, (figure, meaning) in zip(picture.subplots(2, 3).flat, FIGURES.items(), strict=True):
        values = {mode: value for mode in MODES if (value := figures[mode].get(figure)) is not None}
        axes.bar_label(axes.bar(list(values), list(values.values()), color=["#d9822b", "#2b6cb0", "#888"]), fmt="%.3f")
        axes.set_title(f"{figure.replace('_', ' ')}\n{meaning}", fontsize=10)
        axes.margins(y=0.15)
    picture.savefig(buffer := io.BytesIO(), format=path.suffix[1:].lower())
    write_whole(path, buffer.getvalue())


def _paper_tables(options: Namespace) -> dict[str, Any]:
    from sideman.models.harmony import paper

    if options.plot or options.style or options.model or options.folds:
        raise SidemanError(
            "--tables trains its own models on three folds; it takes no --plot, --style, --model or --folds"
        )
    options.paper = True
    songs = gather(options.songs or [Path(CHORALES)])
    if len(songs) < paper.FOLDS:
        raise SidemanError(f"--tables needs at least {paper.FOLDS} pieces")
    cells = {cell[:3]: cell for cell in paper.tables(songs, given_recipe(options) or Recipe())}
    print(f"Accuracy in per cent / distortion on {len(songs)} pieces, with the paper's figures in brackets")
    for normalised, title in ((False, "Table 1: without"), (True, "Table 2: with")):
        print(f"\n{title} key normalisation\n\n| order | {' | '.join(f'{name:27}' for name in CODEBOOKS[1:])} |")
        print(f"|-------|{('-' * 29 + '|') * 6}")
        for order in paper.ORDERS:
            row = []
            for *_, accuracy, distortion, published in (cells[normalised, order, name] for name in CODEBOOKS[1:]):
                theirs = "{:.1f} / {:.3f}".format(*published) if published else "none"
                row.append(f"{f'{accuracy:.1f} / {distortion:.3f} ({theirs})':27}")
            print(f"| {order:<5} | {' | '.join(row)} |")
    return {"pieces": len(songs), "cells": [cell._asdict() for cell in cells.values()]}
