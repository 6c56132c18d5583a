"""Defines the command line's commands and options."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sideman.realtime import __version__


def _model_options(verb: argparse._ActionsContainer, default: str) -> None:
    model = verb.add_mutually_exclusive_group()
    model.add_argument("--style", metavar="NAME", help=f"one that `sideman styles` lists (default: {default})")
    model.add_argument("--model", metavar="FILE", help="a model or a grammar file, in place of a style")


def _recipe_options(verb: argparse.ArgumentParser) -> None:
    group = verb.add_argument_group("a new graph (these need pynini; the first choice is the default)")
    choice = partial(group.add_argument, type=str.lower)
    books = "chords", "BT24", "BT36", "BT276", "K24", "K36", "K276"
    spelling = {book.lower(): book for book in books}
    group.add_argument("--paper", action="store_true", help="take the defaults from Forsyth and Bello's paper")
    choice(
        "--codebook", choices=books, type=lambda text: spelling.get(text.lower(), text), help="chords to choose from"
    )
    choice("--order", choices=(2, 1, 3, 4), type=int, help="of the n-gram")
    choice("--resolution", choices=("beat", "half-beat", "onset"), help="how often the chord may change")
    choice("--keys", choices=("local", "piece", "none"), help="normalise each passage's key, each piece's, or none")
    choice("--voices", choices=("top", "each"), help="the melody of a part-song")
    choice("--view", choices=("notes", "first"), help="what the melody table sees of a step")
    group.add_argument("--rhythm", action=argparse.BooleanOptionalAction, help="learn harmonic rhythm apart")
    group.add_argument("--smoothing", type=float, metavar="K", help="Witten and Bell's k (default: 4)")
    group.add_argument("--boldness", type=float, metavar="0..1", help="favour chords that a tune has had less of")
    verb.add_argument("--network", type=int, metavar="STEPS", help="train the chord network for so long (needs torch)")


def _musical_options(verb: argparse.ArgumentParser, clock: str) -> None:
    group = verb.add_argument_group("musical options")
    _model_options(group, "auto")
    group.add_argument("--song", help="auto, none, a title or a file (default: auto, which recognises any known song)")
    group.add_argument("--songbook", metavar="DIR", action="append", help="know this folder's songs too")
    group.add_argument("--pattern", metavar="NAME", help="one that `sideman styles` lists, or a file (default: auto)")
    group.add_argument("--voicing", help="close, open, shell or choral (default: the pattern's)")
    group.add_argument("--mute", metavar="PARTS", help="any of chords, bass and drums, with commas")
    group.add_argument("--solo", action="store_const", const=True, help="you play the bass, and Sideman the blues")
    group.add_argument("--seed", metavar="N", help="of that solo, and of the band's variations")
    group.add_argument("--key", help="such as C, Bb or F#m (default: found by listening)")
    shown = "show chords for an instrument in Bb, Eb or F, or so many semitones above their sound"
    group.add_argument("--transpose", metavar="KEY-OR-N", help=shown)
    group.add_argument("--chords", metavar="KIND", help="simple, usual or rich")
    group.add_argument("--changes", metavar="RATE", help="how often the chord changes: rarely, usual or often")
    group.add_argument("--split", metavar="NOTE", help="the melody's lowest note, such as C4 (default: by listening)")
    group = verb.add_argument_group("keeping time")
    group.add_argument("--clock", help=f"follow, fixed, midi, link or file (default: {clock})")
    group.add_argument("--tempo", metavar="BPM", help="the fixed clock's tempo (default: 120), or a hint to follow")
    group.add_argument("--metre", "--meter", metavar="N/D", help="such as 3/4 or 6/8")
    group.add_argument("--elasticity", metavar="0..1", help="from steady to following every breath (default: 0.5)")
    taps = "count in on cc67 (the soft pedal; default), a key like A0, or pads"
    group.add_argument("--tap", metavar="WHAT", help=taps)
    switch = partial(group.add_argument, action="store_const", const=True)
    switch("--keep-going", help="play on through any silence")
    switch("--click", help="sound a click; alone, it means --clock fixed")


def _file_options(verb: argparse.ArgumentParser) -> None:
    kinds = "MIDI files, takes, or recordings of a melody: WAV, FLAC, Ogg or MP3, up to 2 hours"
    verb.add_argument("files", metavar="FILE", nargs="+", type=Path, help=kinds)
    verb.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder for .mid, .lab and .beats")
    verb.add_argument("--track", help="the melody's track, by name or number (default: the likeliest)")
    also = partial(verb.add_argument, dest="also", action="append_const", default=[])
    also("--sheet", const=".musicxml", help="write a lead sheet too")
    also("--picture", const=".png", help="and a piano roll")
    also("--audio", const=".wav", help="and sound, through FluidSynth")
    _soundfont_option(verb)


def _soundfont_option(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--soundfont", metavar="FILE", type=Path, help="for FluidSynth (default: one that is installed)")


def _chorus_options(verb: argparse.ArgumentParser, out: str) -> None:
    verb.add_argument("file", metavar="FILE", type=Path, help="a MIDI file that keeps to its tempo map, from bar 1")
    verb.add_argument("--out", metavar="FILE", type=Path, required=True, help=out)
    verb.add_argument("--key", help="(default: from its chords, or by listening)")
    _model_options(verb, "blues")


def _api_option(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--api", help="the MIDI system: alsa, jack, core or winmm (default: the first that works)")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="sideman", description="Play a melody, and Sideman plays along.")
    top.add_argument("--version", action="version", version=f"sideman {__version__}")
    verbs = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, module: str, about: str) -> argparse.ArgumentParser:
        verb = verbs.add_parser(name, help=about, description=about[0].upper() + about[1:] + ".")
        verb.set_defaults(run=(module, name.split()[-1]))
        return verb

    play = add("play", "live", "accompany a MIDI keyboard, a microphone, or the keys on its page")
    port = partial(play.add_argument, metavar="PORT", action="append")
    port("--in", dest="inputs", help="listen here (default: every keyboard)")
    port("--out", dest="outputs", help="play here (default: as --sound says)")
    listen = "hear a voice or an instrument, through this sound input or the usual one"
    play.add_argument("--listen", metavar="DEVICE", nargs="?", const="default", help=listen)
    play.add_argument("--sound", help="page, piano, daw or synth (default: your last choice, or the page)")
    play.add_argument("--channels", metavar="LIST", help="such as 'chords 2, bass 3, drums 10'")
    _soundfont_option(play)
    play.add_argument("--thru", action=argparse.BooleanOptionalAction, help="sound your own notes too")
    play.add_argument("--clock-out", action="store_const", const=True, help="send MIDI clock, for others to follow")
    play.add_argument("--offset", metavar="MS", help="play this much early, to make up for a slow synth")
    play.add_argument("--take", metavar="FILE", type=Path, help="where to log the take (default: your data folder)")
    play.add_argument("--no-page", action="store_true", help="use the terminal alone")
    play.add_argument("--no-browser", action="store_true", help="serve the page, but do not open it")
    play.add_argument("--share", action="store_true", help="serve the page to your local network too, by a secret link")
    play.add_argument("--port", type=int, default=7433, help="the page's (default: 7433, or any that is free)")
    _api_option(play)
    _musical_options(play, "follow, until a MIDI clock appears")

    replay = add("replay", "accompanying", "accompany files as if they were played live")
    _file_options(replay)
    replay.add_argument("--realtime", action="store_true", help="play through real ports, and report their latency")
    _api_option(replay)
    _musical_options(replay, "follow")

    harmonize = add("harmonize", "accompanying", "accompany files, knowing the whole melody")
    _file_options(harmonize)
    harmonize.add_argument("--variations", metavar="N", type=int, default=1, help="write so many harmonizations")
    _musical_options(harmonize, "file")

    book = add("songs", "songs", "list the songs that Sideman knows")
    book.epilog = "To change your own songs, see `sideman songs add --help` and `sideman songs remove --help`."
    book.add_argument("words", metavar="WORD", nargs="*", help="list only the titles with these in them")
    adding = add("songs add", "songs", "add songs to your own songbook")
    kinds = "MusicXML, ABC, MIDI, a take, a .song or .chart file, or an iReal Pro playlist or link"
    adding.add_argument("sources", metavar="FILE-OR-FOLDER", nargs="+", help=kinds)
    adding.add_argument("--title", help="call the song this (default: its own title, or its file's name)")
    removing = add("songs remove", "songs", "take a song out of your own songbook")
    removing.add_argument("words", metavar="TITLE", nargs="+", help="its title, or a part that no other song has")

    _api_option(add("ports", "live", "list MIDI ports and sound inputs"))
    listing = add("styles", "listing", "list styles, with their sources and licences, and patterns")
    listing.add_argument("models", metavar="FILE", nargs="*", type=Path, help="show these models' cards instead")

    songs = "folders or files of MusicXML, ABC or MIDI; or music21:bach for the chorales"
    train = add("train", "training", "learn from your songs")
    train.add_argument("songs", metavar="FOLDER", nargs="+", type=Path, help=songs)
    train.add_argument("--out", metavar="FILE", type=Path, required=True, help="the model to write, such as my.model")
    train.add_argument("--from", dest="start", metavar="STYLE", help="a style, a model or 'nothing' (default: nearest)")
    train.add_argument("--credit", default="no credit given", help="whom the model's card credits for the songs")
    train.add_argument("--licence", "--license", default="not stated", help="the songs' licence, for the card")
    _recipe_options(train)
    group = train.add_argument_group("a transduction grammar")
    group.add_argument("--grammar", metavar="FILE", help="a grammar, or 'blues'; or 'nothing', to induce one")
    group.add_argument("--passes", type=int, metavar="N", help="of EM, at most (default: 30)")
    group.add_argument("--bars", type=int, metavar="N", help="in a chorus (default: the grammar's, or 12)")
    group.add_argument("--symbols", type=int, metavar="N", help="of each length, if induced (default: 5)")

    evaluate = add("evaluate", "evaluating", "score a model against songs' own chords")
    evaluate.add_argument("songs", metavar="FOLDER", nargs="*", type=Path, help=songs)
    _model_options(evaluate, "the nearest")
    evaluate.add_argument("--folds", type=int, metavar="N", help="cross-validate new graphs instead, split by piece")
    evaluate.add_argument("--tables", action="store_true", help="reproduce both of the paper's tables")
    evaluate.add_argument("--json", metavar="FILE", type=Path, help="write the figures here too")
    evaluate.add_argument("--plot", metavar="FILE", type=Path, help="and draw them, as .png, .svg or .pdf")
    _recipe_options(evaluate)

    draw = add("draw", "grammar", "draw a chorus: its melody, its bass and their parse")
    _chorus_options(draw, "a .png file")
    draw.add_argument("--chorus", type=int, default=1, metavar="N", help="which one (default: the first)")

    transduce = add("transduce", "grammar", "write the best bass line under a melody, or a melody over a bass line")
    _chorus_options(transduce, "a .mid file")
    transduce.add_argument("--to", choices=("bass", "melody"), type=str.lower, default="bass", help="(default: bass)")
    transduce.add_argument("--seed", type=int, metavar="N", help="draw a line at random, in place of the best")

    export = add("export", "exporting", "write a take as it was heard, a song, or a style's graph or grammar")
    source = export.add_mutually_exclusive_group(required=True)
    source.add_argument("source", metavar="TAKE-OR-SONG", nargs="?", help="a take, or a song's title or file")
    source.add_argument("--style", metavar="NAME", help="one that `sideman styles` lists")
    source.add_argument("--model", metavar="FILE", help="a model file")
    kinds = ".mid, .musicxml, .html, .png, .wav, .lab or .beats; for a song .song too; for a style .fst or .grammar"
    export.add_argument("--out", metavar="FILE", type=Path, required=True, help=kinds)
    _soundfont_option(export)
    export.add_argument("--with-melody", action="store_true", help="compose the graph with the melody transducer")
    for verb in (book, export):
        verb.add_argument("--songbook", metavar="DIR", type=Path, action="append", default=[], help="its songs too")

    rebuild = add("rebuild", "training", "rebuild the shipped models from their public corpora")
    rebuild.add_argument("corpora", metavar="FOLDER", type=Path, help="laid out as docs/training.md shows")
    rebuild.add_argument("--out", metavar="DIR", type=Path, default=Path("rebuilt"), help="(default: rebuilt)")
    only = "just these styles; or blues; or drums; or pulse, the beat tracker; or hearing, the note tracker"
    rebuild.add_argument("--only", metavar="NAME", nargs="+", help=only)
    force = "replace files that Sideman did not write, or you changed"
    for verb in (replay, harmonize, train, evaluate, draw, transduce, export, rebuild):
        verb.add_argument("--force", action="store_true", help=force)
    return top


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Reads a command line, in which `songs add` and `songs remove` are each one command."""
    if list(words[:2]) in (["songs", "add"], ["songs", "remove"]):
        words = [" ".join(words[:2]), *words[2:]]
    return parser().parse_args(words)
