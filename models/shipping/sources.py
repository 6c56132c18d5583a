"""Credits the public corpora that the shipped models learn from, and checks whose songs a folder really holds."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sideman.engine.theory.song import Song

CHECKSUMS = Path(__file__).with_name("checksums.txt")  # each line has a corpus and the CRC-32 of each of its files
UNCREDITED = "no credit given", "not stated"


class Source(NamedTuple):
    name: str
    credit: str
    licence: str


POP909 = Source("POP909", "Wang et al., music-x-lab/POP909-Dataset", "MIT")
POP909_CL = Source("POP909-CL", "Yao et al., AndyWeasley2004/POP909-CL-Dataset", "MIT")
POP909_BARS = Source("POP909's bar lines", "Dai et al., Dsqvival/hierarchical-structure-analysis", "MIT")
OPENEWLD = Source("OpenEWLD", "Simonetta et al. and Wikifonia's contributors, 00sapo/OpenEWLD", "MIT")
NOTTINGHAM = Source("the Nottingham Music Database", "as cleaned in jukedeck/nottingham-dataset", "GPL-3.0")
MUSIC21_LICENCE = "music21's corpus/license.txt"
BACH = Source("Bach's chorales", "as encoded in the corpus of music21 (Cuthbert et al.)", MUSIC21_LICENCE)
GUITARSET = Source("GuitarSet", "Xi et al. 2018", "CC BY 4.0")
WEIMAR = Source("the Weimar Jazz Database", "the Jazzomat project", "ODbL")
HYMNS = Source(
    "hymns and carols, with chords and bar lines derived by program",
    "the Cyber Hymnal, Open Hymnal and HymnSite, as gathered in ChurchApps/WorshipCommonsContent",
    "public domain",
)
ROCK = Source(
    "the Rock Corpus",
    "de Clercq and Temperley, from Computational-Cognitive-Musicology-Lab/CoCoPops",
    "reported to be CC BY 4.0, which could not be confirmed at its source",
)
FLUID = Source("the Fluid (R3) General MIDI soundfont", "Frank Wen", "MIT")

PUBLISHED = {
    "pop909-cl": (POP909, POP909_CL, POP909_BARS),
    "openewld": (OPENEWLD,),
    "nottingham": (NOTTINGHAM,),
    "hymns": (HYMNS,),
    "rock": (ROCK,),
    "guitar": (GUITARSET,),
    "blues": (GUITARSET,),
    "weimar": (WEIMAR,),
    "jazz-blues": (WEIMAR,),
}
WITH_MUSIC21 = {
    "bach": BACH,
    "fiddle": BACH._replace(name="Ryan's Mammoth Collection (1883)"),
    "quartets": BACH._replace(name="string quartets by Haydn, Mozart, Beethoven and Schumann"),
}


def sources_of(corpus: str, songs: Sequence[Song]) -> list[Source]:
    """Credits a corpus for the songs whose files are known to be its own, and counts the others as nobody's."""
    if corpus in WITH_MUSIC21:
        return [WITH_MUSIC21[corpus]]
    own = next(words for words in map(str.split, CHECKSUMS.read_text().splitlines()) if words[0] == corpus)
    files = (Path(song.name) for song in songs)
    known = sum(path.is_file() and f"{zlib.crc32(path.read_bytes()):08x}" in own for path in files)
    unknown = Source(f"{len(songs) - known} unrecognised songs in {corpus}", *UNCREDITED)
    return [*PUBLISHED[corpus] * bool(known), *[unknown] * (known < len(songs))]
