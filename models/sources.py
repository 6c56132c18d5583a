"""The public corpora that the shipped models learn from, with their credit and licences."""

from typing import NamedTuple


class Source(NamedTuple):
    name: str
    credit: str
    licence: str


POP909 = Source("POP909", "Wang et al., music-x-lab/POP909-Dataset", "MIT")
POP909_CL = Source("POP909-CL", "Yao et al., AndyWeasley2004/POP909-CL-Dataset", "MIT")
POP909_BARS = Source("POP909's bar lines", "Dai et al., Dsqvival/hierarchical-structure-analysis", "MIT")
OPENEWLD = Source("OpenEWLD", "Simonetta et al. and Wikifonia's contributors, 00sapo/OpenEWLD", "MIT")
NOTTINGHAM = Source("the Nottingham Music Database", "as cleaned in jukedeck/nottingham-dataset", "GPL-3.0")
BACH = Source(
    "Bach's chorales", "as encoded in the corpus of music21 (Cuthbert et al.)", "music21's corpus/license.txt"
)
GUITARSET = Source("GuitarSet", "Xi et al. 2018", "CC BY 4.0")
WEIMAR = Source("the Weimar Jazz Database", "the Jazzomat project", "ODbL")

BLUES = GUITARSET, WEIMAR
POP = POP909, POP909_CL, POP909_BARS
