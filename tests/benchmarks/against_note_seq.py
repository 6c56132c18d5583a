"""`harmonize`, from file to files, against note-seq's `infer_chords_for_sequence` alone, on the same melodies.

note-seq pins old packages, so give it an environment of its own: uv venv ns && uv pip install -p ns note-seq
"""

import contextlib
import io
import subprocess
import tempfile
import time

from common import arguments, chosen

from sideman.realtime.command.main import main

THEIRS = """
import sys, time, note_seq
from note_seq import chord_inference
for path in sys.argv[1:]:
    melody = note_seq.quantize_note_sequence(note_seq.midi_file_to_note_sequence(path), 4)
    start = time.perf_counter()
    chord_inference.infer_chords_for_sequence(melody)
    print(time.perf_counter() - start)
"""


def report(paths, python):
    files = [str(path) for path in paths]
    done = subprocess.run([python, "-c", THEIRS, *files], capture_output=True, text=True, check=True)
    theirs = sum(map(float, done.stdout.split())) / len(files)
    for pattern in ("auto", "block"):
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(io.StringIO()):
            main(["harmonize", files[0], "--out", out, "--pattern", pattern])
            start = time.perf_counter()
            assert main(["harmonize", *files, "--out", out, "--pattern", pattern]) == 0
            ours = (time.perf_counter() - start) / len(files)
        print(f"  --pattern {pattern}: {ours:.3f} s a melody; note-seq {theirs:.2f} s; {theirs / ours:.1f} times")


if __name__ == "__main__":
    parser = arguments(__doc__, most=12)
    parser.add_argument("--python", required=True, help="one that has note-seq")
    options = parser.parse_args()
    report(chosen(options), options.python)
