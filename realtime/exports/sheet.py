"""A lead sheet in MusicXML, through music21: the melody on the grid, with the chords that sounded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate, groupby

import numpy as np
from music21 import clef, harmony, key, metadata, meter, note, pitch, stream, tempo
from music21.musicxml.m21ToXml import GeneralObjectExporter

from sideman.engine.compiled import Array
from sideman.engine.errors import SidemanError
from sideman.engine.events import MELODY
from sideman.engine.theory.chords import QUALITIES, Chord
from sideman.engine.theory.keys import Key
from sideman.models.corpus.song import split_top
from sideman.realtime.exports.grid import Bar, Grid
from sideman.realtime.exports.results import Result

MOST_BARS = 2000
SIMPLE, COMPOUND = (
    {1: 0.0, 2: 0.01, 3: 0.05, 4: 0.05},
    {1: 0.0, 3: 0.01, 6: 0.06},
)  # divisions of a beat, and their cost
AHEAD, LEGATO = 0.13, 0.45  # beats by which a note may anticipate the next, and a gap that is no rest
# MusicXML's kind of each quality, and a degree that it adds or alters by so many semitones.
KINDS: dict[str, tuple[str] | tuple[str, str, int, int]] = {
    "maj": ("major",),
    "min": ("minor",),
    "dim": ("diminished",),
    "7": ("dominant-seventh",),
    "min7": ("minor-seventh",),
    "maj7": ("major-seventh",),
    "sus4": ("suspended-fourth",),
    "hdim7": ("half-diminished-seventh",),
    "dim7": ("diminished-seventh",),
    "aug": ("augmented",),
    "maj6": ("major-sixth",),
    "min6": ("minor-sixth",),
    "sus2": ("suspended-second",),
    "minmaj7": ("minor-major-seventh",),
    "sus4(b7)": ("suspended-fourth", "add", 7, -1),
    "aug(b7)": ("augmented-seventh",),
    "maj(9)": ("major", "add", 9, 0),
    "min(9)": ("minor", "add", 9, 0),
    "9": ("dominant-ninth",),
    "maj9": ("major-ninth",),
    "min9": ("minor-ninth",),
    "7(b9)": ("dominant-seventh", "add", 9, -1),
    "5": ("power",),
}


def quantized(notes: Array, compound: bool) -> list[tuple[Fraction, Fraction, int]]:
    """Start, end and pitch. Each beat takes the plainest division that fits it. Swung eighths are written even."""
    starts: dict[Fraction, tuple[float, int]] = {}
    divisions = {}
    for beat, own in groupby(notes.tolist(), lambda played: int(played[0] + AHEAD)):
        played = list(own)
        offsets = np.array([start - beat for start, *_ in played])

        def places(parts: int, offsets: Array = offsets) -> Array:
            return np.asarray(np.clip(np.round(offsets * parts), 0, parts - 1))

        costs = COMPOUND if compound else SIMPLE
        misfits = {n: np.abs(places(n) / n - offsets).mean() - len(set(places(n))) / 4 + costs[n] for n in costs}
        parts = min(misfits, key=misfits.__getitem__)
        if parts == 3 and not compound and 1 not in places(3):
            parts, offsets = 2, places(3) / 4
        divisions[beat] = parts
        for place, (_, end, number, _) in zip(places(parts, offsets).tolist(), played, strict=True):
            starts[beat + Fraction(int(place), parts)] = end, number
    found, order = [], sorted(starts)
    for start, following in zip(order, [*order[1:], None], strict=True):
        played_end, number = starts[start]
        parts = divisions.get(int(played_end + AHEAD), 1)
        parts = parts if parts > 1 else 3 if compound else 2
        end = max(
            Fraction(round((played_end + AHEAD) * parts), parts),
            start + Fraction(1, max(divisions[int(start)], 2 + compound)),
        )
        found.append((start, following if following and following - end < LEGATO else end, number))
    return found


def _name(text: str) -> str:
    return text[0] + text[1:].replace("b", "-")


def _symbol(chord: Chord, home: Key | None) -> harmony.ChordSymbol:
    (kind, *change), bass = KINDS[chord.quality], chord.symbol(home).partition("/")[2]
    symbol = harmony.ChordSymbol(
        root=_name((home or Key(0)).spell(chord.root)), bass=(bass and _name(bass)) or None, kind=kind
    )
    symbol.chordKindStr = QUALITIES[chord.quality].suffix if not change else ""
    if change:
        symbol.addChordStepModification(harmony.ChordStepModification(*change))
    return symbol


def _quarters(bars: list[Bar]) -> Callable[[Fraction], Fraction]:
    """From beats to quarter notes since the first of the bars."""
    sizes = [Fraction(bar.quarters) for bar in bars for _ in range(bar.beats)]
    edges = list(accumulate(sizes, initial=Fraction(0)))

    def convert(beat: Fraction) -> Fraction:
        whole = min(int(beat) - bars[0].first, len(sizes) - 1)
        return edges[whole] + (beat - bars[0].first - whole) * sizes[whole]

    return convert


def lead_sheet(result: Result) -> bytes:
    grid = Grid(result.beats, max(result.performance.end, result.actions[-1].time if result.actions else 0))
    played = grid.notes(result.parts.get(MELODY, []))
    if not len(played):
        raise SidemanError("it has no melody to write down")
    usual = Counter(bar.metre for bar in grid.bars).most_common(1)[0][0]
    melody = quantized(split_top(played)[0], usual.compound)
    parts = 3 if usual.compound else 2
    chords = {Fraction(round(parts * float(grid.beat_at(change.time))), parts): change for change, _ in result.chords}
    last = max([melody[-1][1] - Fraction(1, 100), *chords])
    bars = [bar for bar in grid.bars if bar.first <= last]
    bars = bars[sum(bar.first <= melody[0][0] for bar in bars) - 1 :]
    if len(bars) > MOST_BARS:
        raise SidemanError(f"a lead sheet has at most {MOST_BARS} bars")
    home = Counter(change.key for change, _ in result.chords[len(chords) // 4 :]).most_common(1) or [(None, 0)]
    spelling = home[0][0] or Key(0)
    part, quarters = stream.Part(), _quarters(bars)
    part.partName = "Melody"
    part.insert(0, clef.TrebleClef() if np.median(played["pitch"]) >= 57 else clef.BassClef())
    part.insert(0, key.Key(_name(spelling.spell(spelling.tonic)), "minor" if spelling.minor else "major"))
    if result.beats:
        bpm = round(float(np.median([beat.tempo for beat in result.beats])))
        part.insert(0, tempo.MetronomeMark(number=bpm, referent=note.Note(quarterLength=usual.quarters)))
    for before, bar in zip([None, *bars], bars, strict=False):
        if not before or before.metre != bar.metre:
            part.insert(quarters(Fraction(bar.first)), meter.TimeSignature(str(bar.metre)))
    for start, end, number in melody:
        written = pitch.Pitch(_name(spelling.spell(number)), octave=number // 12 - 1)
        written.accidental = written.accidental if written.alter else None
        part.insert(quarters(start), note.Note(written, quarterLength=quarters(end) - quarters(start)))
    length = quarters(Fraction(bars[-1].first + bars[-1].beats))
    part.makeRests(refStreamOrTimeRange=[0, length], fillGaps=True, inPlace=True)
    part.makeNotation(inPlace=True)
    measures, firsts = list(part.getElementsByClass(stream.Measure)), [bar.first for bar in bars]
    for beat, (_, chord, _) in chords.items():
        index = max(bisect_right(firsts, beat) - 1, 0)
        if chord:
            measures[index].insert(
                max(beat - firsts[index], Fraction(0)) * Fraction(bars[index].quarters), _symbol(chord, spelling)
            )
    score = stream.Score([metadata.Metadata(title=result.title, composer=""), part])
    return GeneralObjectExporter(score).parse()
