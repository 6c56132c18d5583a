"""The time and memory of each command on a small input and a large one. The first run also compiles kernels."""

import os
import tempfile
from pathlib import Path

from common import arguments, chosen, medley_file, some, timed
from studio import jack_server

from sideman.realtime.example import EXAMPLE

parser = arguments(__doc__, most=30)
parser.add_argument("--songs", type=Path, required=True, help="a folder of MIDI melodies with their .lab files")
parser.add_argument("--solos", type=Path, required=True, help="and one of twelve-bar solos")
options = parser.parse_args()


def show(name, *inputs):
    figures = ("{:.2f} s, {:.0f} MB".format(*timed(*words)) for words in inputs)
    print(f"{name:<24}{'; '.join(figures)}", flush=True)


with tempfile.TemporaryDirectory() as scratch, jack_server("sideman-benchmark", 256):
    os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), scratch)
    out, tunes = Path(scratch, "out"), (EXAMPLE, medley_file(chosen(options), 6, scratch))
    timed("harmonize", EXAMPLE, "--out", out, "--picture")
    for verb in ("styles", "ports"):
        show(verb, [verb])
    print("The example; six minutes")
    for words in ("replay", "harmonize", "harmonize --sheet", "harmonize --picture", "harmonize --audio"):
        show(words, *([*words.split(), tune, "--out", out] for tune in tunes))
    print("An hour")
    for verb in ("replay", "harmonize"):
        show(verb, [verb, medley_file(chosen(options), 60, scratch), "--out", out])
    solos = EXAMPLE, max(options.solos.glob("*.mid"), key=lambda path: path.stat().st_size)
    print("The example; the largest solo")
    show("draw", *(["draw", solo, "--out", out / "x.png"] for solo in solos))
    show("transduce", *(["transduce", solo, "--out", out / "x.mid"] for solo in solos))
    show("export --style", ["export", "--style", "pop", "--out", out / "x.fst"])
    for folder, more in ((options.songs, []), (options.solos, ["--grammar", "blues"])):
        files = sorted(folder.glob("*.mid"))
        print(f"Ten of {folder.name}; all {len(files)}")
        books = some(files, 10), files
        show(" ".join(["train", *more]), *(["train", *book, "--out", out / "x.model", *more] for book in books))
        show("evaluate", *(["evaluate", *book, "--model", out / "x.model"] for book in books))
