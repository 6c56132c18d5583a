"""A made-up songbook whose habit no shipped style has: its third bar goes to the subdominant's relative minor."""

import numpy as np

BARS = [
    ("C", "CEG"),
    ("Am", "EAc"),
    ("Dm", "FAF"),
    ("G7", "GBd"),
    ("C", "EGc"),
    ("Dm", "FAA"),
    ("G7", "DGB"),
    ("C", "CEC"),
]


def tune(seed):
    random = np.random.default_rng(seed)
    bars = (f'"{chord}"{tones[0]}{"".join(random.choice(list(tones), 3))}' for chord, tones in BARS * 2)
    return f"X:1\nT:Song {seed}\nM:4/4\nL:1/4\nK:C\n" + " | ".join(bars) + " |]\n"


def write(folder, seeds):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        (folder / f"{seed}.abc").write_text(tune(seed))
    return folder
