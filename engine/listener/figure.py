"""Hears a left hand's broken chord, or its bass note and the chords after it, as one chord over one bass.

The keys that the hand strikes together are a stroke. A figure is a run of strokes that spell one chord. The bar line
is only a hint of where one starts, since the band may have it wrong.
"""

from collections.abc import Iterable, Mapping

from sideman.engine.theory.chords import CHORDS, Chord
from sideman.engine.theory.metre import DOWNBEAT, MIDBAR, OFFBEAT, WEAK
from sideman.engine.time.steps import Line
from sideman.engine.time.units import MILLISECOND, NEVER

TRIADS = [chord.bits for chord in CHORDS if chord.quality in ("maj", "min")]
DOMINANTS = [chord.bits for chord in CHORDS if chord.quality == "7"]
SPREAD = 90 * MILLISECOND  # from the first key of a stroke to its last, at most
LULL = 40 * MILLISECOND  # after its latest key, when a stroke of one or two is taken to be whole
PASSING, PAUSE = 1.25, 2.5  # beats: the longest that a passing note is held, and a gap between strokes that is long
SURE = 2  # the lead at which the bass is taken to alternate, even on a downbeat

Pitches = tuple[int, ...]
Keys = Mapping[int, int]  # when each key that is down was struck


class Figure:
    def __init__(self) -> None:
        self._pitches: Pitches = ()  # the bass first
        self._stroke: Pitches = ()  # the latest, from the bottom up
        self._before: tuple[Pitches, Pitches] = (), ()  # those two as they were before that stroke
        self._struck, self._strength = -NEVER, DOWNBEAT  # of that stroke
        self._is_passing = False
        self._alternation = 0  # how much oftener another bass under a chord kept that chord than brought a new one
        self._was_other_bass = 0  # the bits of that chord, if the stroke before the latest was such a bass

    def whole_at(self, keys: Keys) -> int:
        """Returns when the latest stroke can be taken to have all of its keys."""
        latest = max(keys.values())
        together = [struck for struck in keys.values() if struck >= latest - SPREAD]
        return latest if len(together) > 2 else min(latest + LULL, min(together) + SPREAD)

    def hear(self, now: int, keys: Keys, line: Line) -> Pitches:
        """Takes the keys that are down, and returns the pitches that they stand for, the bass first."""
        if (latest := max(keys.values())) > self._struck + SPREAD:
            self._begin(min(at for at in keys.values() if at > max(latest - SPREAD, self._struck + SPREAD)), line)
        stroke = tuple(sorted(key for key, struck in keys.items() if struck >= self._struck))
        if set(stroke) - set(self._stroke):
            self._stroke = stroke
            self._take(_with_held(stroke, keys))
        elif self._is_passing and stroke and now - self._struck > PASSING * line.timeline.period:
            self._pitches, self._is_passing = stroke, False
        return self._pitches

    def _begin(self, struck: int, line: Line) -> None:
        """Starts a stroke. The one before is now known in full, and may show whether the bass alternates."""
        figure, last = self._before
        if self._was_other_bass and len(self._stroke) > 1:
            self._alternation += 1 if not _bits(self._stroke) & ~self._was_other_bass else -1
            self._alternation = min(max(self._alternation, -SURE), SURE)
        self._was_other_bass = _bits(figure) * _is_other_bass(figure, last, self._stroke)
        self._strength = OFFBEAT if line.position(struck) else line.timeline.metre.strength(line.beat)
        gap = (struck - self._struck) / line.timeline.period
        is_over = gap > PAUSE * (1 if self._strength <= MIDBAR else 2)
        self._before = ((), ()) if is_over else (self._pitches, self._stroke)
        self._struck, self._stroke = struck, ()

    def _take(self, stroke: Pitches) -> None:
        figure, last = self._before
        earlier: Pitches | None
        if _rocks_to_sixth(figure, last, stroke) and self._strength != DOWNBEAT:
            earlier = None
        elif _is_other_bass(figure, last, stroke):
            earlier = figure * (self._alternation >= SURE * (self._strength == DOWNBEAT))
        else:
            is_single = _bits(stroke).bit_count() == 1
            earlier = (_before_note if is_single else _before_chord)(figure, last, stroke, self._strength)
        self._is_passing = earlier is None
        self._pitches = figure if earlier is None else tuple(dict.fromkeys([*earlier, *stroke]))


def _rocks_to_sixth(figure: Pitches, last: Pitches, stroke: Pitches) -> bool:
    """Tells whether a stroke steps from the fifth or the seventh over the bass to the sixth, as a boogie does."""
    if not figure or stroke[:-1] not in ((), figure[:1]) or len(last) != len(stroke):
        return False
    return (stroke[-1] - figure[0]) % 12 == 9 and stroke[-1] - last[-1] in (2, 0, -1)


def _is_other_bass(figure: Pitches, last: Pitches, stroke: Pitches) -> bool:
    """Tells whether a stroke is a bass note under the chord just struck, and in it, but not the figure's own bass."""
    if _bits(stroke).bit_count() != 1 or _bits(last).bit_count() < 2 or not figure:
        return False
    return stroke[0] < last[0] and bool((stroke[0] - figure[0]) % 12) and not _bits(stroke) & ~_bits(figure)


def _before_note(figure: Pitches, last: Pitches, stroke: Pitches, strength: int) -> Pitches | None:
    """Returns the pitches that a single note goes on from, if any, or None for a passing note.

    A new note must lie above the bass, and make a triad or a seventh chord with it. On a strong beat it is likelier a
    new bass, unless the figure is an open fifth that lacks its third.
    """
    note, old = stroke[0], _bits(figure)
    if not figure or note == figure[0] or note < min(figure[0], last[0] - 2):
        return ()
    is_broken = len(last) == 1 and strength != DOWNBEAT
    if is_broken and last[0] not in figure and note - last[0] in (3, 4, 7, 10):  # That was no passing note after all.
        return last
    if note in figure and (strength != DOWNBEAT or (old.bit_count() > 2 and stroke != last)):
        return figure
    if strength == DOWNBEAT or (len(last) > 1 and note < last[0] - 2):
        return ()
    chords = TRIADS * (old.bit_count() == 2) if strength == MIDBAR else TRIADS + _sevenths(figure[0])
    is_new_bass = note <= figure[0] + 2 or (figure == (note - 5,) and strength != OFFBEAT)
    if old >> note % 12 & 1 or (not is_new_bass and _spell_one(chords, (*figure, note))):
        return figure
    if is_broken and strength != MIDBAR and note - last[0] in (7, 10):  # That note began another chord.
        return last
    is_in_run = any(abs(note - key) <= 2 for key in last) and not (is_broken and last[0] in figure[1:])
    return None if strength == OFFBEAT or (strength == WEAK and is_in_run) else ()


def _before_chord(figure: Pitches, last: Pitches, stroke: Pitches, strength: int) -> Pitches:
    """Returns the figure that a chord goes on with, or else the bass note just before that it belongs to, if any."""
    old, new, follows_chord = _bits(figure), _bits(stroke), _bits(last).bit_count() > 1
    if not new & ~old:
        return () if strength == DOWNBEAT and follows_chord and stroke[0] != last[0] else figure
    for earlier in (figure * (min(old.bit_count(), new.bit_count()) < 3), last * (not follows_chord)):
        chords = TRIADS + DOMINANTS + _sevenths(earlier[0]) if earlier and earlier[0] < stroke[0] - 2 else []
        if _spell_one(chords, earlier + stroke):
            return earlier
    return ()


def _with_held(stroke: Pitches, keys: Keys) -> Pitches:
    """Adds the keys that are still held if that makes a chord, but not those that the stroke has moved on from."""
    sounding = tuple(sorted(key for key in keys if key in stroke or all(abs(key - new) > 2 for new in stroke)))
    is_chord = len(stroke) < 3 <= _bits(sounding).bit_count() and _spell_one(TRIADS + DOMINANTS, sounding)
    return sounding if is_chord else stroke


def _bits(pitches: Iterable[int]) -> int:
    return sum({1 << pitch % 12 for pitch in pitches})


def _sevenths(bass: int) -> list[int]:
    return [Chord(bass % 12, quality).bits for quality in ("7", "min7")]


def _spell_one(chords: list[int], pitches: Pitches) -> bool:
    played = _bits(pitches)
    return any(not played & ~chord for chord in chords)
