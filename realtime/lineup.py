"""Builds an accompanist from settings. This is where a clock and a harmonizer are chosen."""

import hashlib
import math
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from sideman.engine.band.arranger import Arrangement
from sideman.engine.band.voicing import Voicing
from sideman.engine.base.errors import SidemanError
from sideman.engine.core.accompanist import Accompanist
from sideman.engine.events import CONTROL, NOTE_ON, PARTS, Midi
from sideman.engine.grammar.form_filter import FormFilter
from sideman.engine.grammar.harmonizer import GrammarHarmonizer
from sideman.engine.harmony import offline
from sideman.engine.harmony.harmonizer import Feel, Harmonizer
from sideman.engine.harmony.live import LiveHarmonizer
from sideman.engine.harmony.planned import PlannedHarmonizer
from sideman.engine.harmony.style import Style
from sideman.engine.pulse.clock import Clock
from sideman.engine.pulse.fixed_clock import FixedClock
from sideman.engine.pulse.lead_in import LeadIn
from sideman.engine.pulse.taps import SOFT_PEDAL
from sideman.engine.pulse.tempo_hold import TempoHold
from sideman.engine.pulse.timekeeper import Timing
from sideman.engine.songs.clock import SongClock
from sideman.engine.songs.current import CurrentSong
from sideman.engine.songs.form import Form
from sideman.engine.songs.harmonizer import SongHarmonizer
from sideman.engine.songs.landmarks import Landmarks
from sideman.engine.songs.learned import LearnedTunes
from sideman.engine.songs.practice import Practice, PracticeClock
from sideman.engine.songs.recogniser import IndexRecogniser, Recalled, Recogniser
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import Song
from sideman.engine.time.units import MINUTE, SECOND
from sideman.engine.tracker.model import Hints, TrackerModel
from sideman.engine.tracker.tracker import Tracker
from sideman.models.base.files import as_folders
from sideman.models.songs import library, mapped_books
from sideman.models.store import grammars, patterns, styles, trackers
from sideman.realtime.settings import AUTO, NONE, Settings

USUAL_BPM = 120.0

_load_tracker, _find_song = cache(trackers.load), cache(library.find)


@cache
def _load(path: Path) -> styles.Model | grammars.GrammarModel:
    return grammars.load(path) if grammars.holds_grammar(path) else styles.load(path)


@cache
def _form_filter(path: Path) -> FormFilter | None:
    model = _load(path)
    try:
        return FormFilter(model.grammar) if isinstance(model, grammars.GrammarModel) else None
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None


def _paths(settings: Settings) -> list[Path]:
    names = styles.auto_choices() if settings.style == AUTO else [settings.style]
    return [settings.model] if settings.model else [styles.shipped_path(name) for name in names]


def form_filter(settings: Settings) -> FormFilter | None:
    """Returns None unless the style is a grammar."""
    found = _form_filter(_paths(settings)[0])
    if settings.solo and not found:
        raise SidemanError("Sideman takes a --solo only from a grammar, such as --style blues")
    return found.of_bass() if found and settings.solo else found


def load_styles(settings: Settings) -> list[Style]:
    loaded = [model.style for model in map(_load, _paths(settings)) if isinstance(model, styles.Model)]
    if settings.key and loaded and loaded[0].signatures == 1:
        raise SidemanError("this model was trained with --keys none, so it cannot keep to a --key")
    return loaded


def digests(settings: Settings) -> dict[str, str]:
    """Returns the digests of the models and patterns that the music depends on."""
    pulse = {"pulse": _load_tracker()[1]} if settings.follows else {}
    written = hashlib.sha256(repr(arrangement(settings).patterns).encode()).hexdigest()
    return {path.name: _load(path).digest for path in _paths(settings)} | pulse | {"patterns": written}


def feel(settings: Settings) -> Feel:
    return styles.feel_of(_load(_paths(settings)[0]).card)


def harmonizer(settings: Settings) -> LiveHarmonizer | GrammarHarmonizer:
    if found := form_filter(settings):
        return GrammarHarmonizer(found, settings.preferences, feel(settings), settings.seed)
    return LiveHarmonizer(load_styles(settings), settings.preferences)


def planned_harmonizer(settings: Settings) -> PlannedHarmonizer:
    if not (found := form_filter(settings)):
        loaded = load_styles(settings)
        return PlannedHarmonizer(partial(offline.plans, loaded, settings.preferences), loaded[0].resolution)
    make = partial(GrammarHarmonizer, found, settings.preferences, feel(settings), settings.seed)
    return PlannedHarmonizer(lambda steps: make().plans(steps), GrammarHarmonizer.resolution)


def arrangement(settings: Settings) -> Arrangement:
    """With no pattern given, the band may play any that belongs to a style: its own may have none in some metre."""
    if settings.pattern == AUTO:
        feels = feel(settings), *map(styles.feel_of, styles.shipped_cards().values())
        named = {name for each in feels for name in each.patterns}
        choices = tuple(pattern for name, pattern in patterns.usable().items() if pattern.styles or name in named)
    else:
        choices = (patterns.load(patterns.paths().get(settings.pattern, Path(settings.pattern))),)
    muted = frozenset(part for part, name in PARTS.items() if name in settings.mute.split(","))
    own, feels = feel(settings), tuple(styles.feel_of(_load(path).card) for path in _paths(settings))
    shipped = styles.feel_of(styles.shipped_cards()[own.name]).patterns
    favoured = frozenset(patterns.own_names()).union(own.patterns if own.patterns != shipped else ())
    asked = settings.voicing, muted, settings.solo, Voicing(own.voicing), str(settings.model or settings.style)
    return Arrangement(choices, *asked, favoured, feels, settings.seed)


def uses_songs(settings: Settings) -> bool:
    """A model that the user names, and a style whose card says so, ask for chords of Sideman's own."""
    if settings.song:
        return settings.song != NONE
    return not settings.model and not _load(_paths(settings)[0]).card.get("own_chords")


_INDEXES: dict[tuple[Path, ...], IndexRecogniser] = {}


def _index(folders: tuple[Path, ...]) -> IndexRecogniser:
    return _INDEXES.get(folders) or _INDEXES.setdefault(folders, IndexRecogniser(library.books(folders)))


def use_books(settings: Settings, path: Path) -> None:
    """Listens from now on for the songs that another process has put in a file, in place of those that were read."""
    _INDEXES.setdefault(as_folders(settings.songbook), IndexRecogniser([])).use_books(mapped_books.read(path))


def recogniser(settings: Settings) -> Recogniser | None:
    return _index(as_folders(settings.songbook)) if uses_songs(settings) and settings.song in (None, AUTO) else None


def put_away(settings: Settings) -> Settings:
    """Returns the settings without any song that they name."""
    return settings if settings.song in (AUTO, NONE) else replace(settings, song=None)


def learns(settings: Settings) -> bool:
    return settings.song in (None, AUTO, NONE) and not form_filter(settings)


def current_song(settings: Settings, held: Recalled | None = None) -> CurrentSong:
    """The songs that a take has `held` stand in for the songbook."""
    if settings.song in (None, AUTO, NONE):
        return CurrentSong(LearnedTunes(recogniser(settings)) if held is None else held, None, settings.key)
    told = _find_song(settings.song, as_folders(settings.songbook)) if held is None else next(iter(held.values()), None)
    return CurrentSong(None, told, settings.key)


def with_song(settings: Settings, song: CurrentSong, by_ear: Harmonizer | None = None) -> Harmonizer:
    return SongHarmonizer(song, by_ear or harmonizer(settings), settings.chords)


def accompanist(settings: Settings, planned: Harmonizer | None = None, song: CurrentSong | None = None) -> Accompanist:
    """Returns an engine that is ready to play. A harmonizer that is given takes the place of the settings' own."""
    song = song or current_song(settings)
    return Accompanist(
        with_song(settings, song, planned), arrangement(settings), timing(settings, song), settings.split
    )


def timing(settings: Settings, song: CurrentSong) -> Timing:
    # Its own clock, looped back, must not lead it.
    midi_clock = settings.clock == "midi" or (settings.clock == AUTO and settings.follows and not settings.clock_out)
    switches = settings.keep_going, settings.click, settings.clock_out
    metre = settings.metre or (song.told.metres[0] if song.told else None)
    in_chart = bool(song.told and song.told.is_chart)
    return Timing(
        clock(settings, song),
        midi_clock,
        metre,
        settings.tap,
        *switches,
        settings.ahead,
        in_chart,
        in_form(settings, song.told),
        _lead_in(settings, song.told),
    )


def practice_timing(settings: Settings, practice: Practice) -> Timing:
    """The band keeps its own time, unless a clock outside does, and plays on through the player's rests."""
    usual, lead_in = timing(replace(settings, clock="fixed"), CurrentSong(None)), practice.lead_in
    own = PracticeClock(practice) if settings.clock in (AUTO, "follow", "fixed") else None
    return usual._replace(clock=own, metre=lead_in.metre, in_chart=True, in_form=True, lead_in=lead_in)


def _lead_in(settings: Settings, told: Song | None) -> LeadIn | None:
    if not told:
        return None
    form, period = Form(told), MINUTE / (settings.tempo or told.tempo)
    marks = Landmarks(form)
    if told.is_chart:
        return LeadIn(period, settings.metre or told.metres[0])
    waits = settings.follows and tracking(settings, told)[1].waits
    return LeadIn(period, form.bar(marks.top - 1)[1], marks.introduction, marks.entry if waits else math.inf)


def _metre(settings: Settings, told: Song | None) -> Metre | None:
    found = form_filter(settings)
    return settings.metre or (told.metres[0] if told else found.grammar.metre if found else None)


def in_form(settings: Settings, told: Song | None) -> bool:
    """Returns whether the chords go on through any rest, as in a blues or a chart."""
    return bool(form_filter(settings) or (told and told.is_chart))


def waits(settings: Settings, told: Song | None) -> bool:
    return settings.elasticity > 0 and not settings.keep_going and not in_form(settings, told)


def tracking(settings: Settings, told: Song | None = None) -> tuple[TrackerModel, Hints]:
    return _load_tracker()[0], Hints(settings.tempo, _metre(settings, told), settings.elasticity, waits(settings, told))


def clock(settings: Settings, song: CurrentSong) -> Clock | None:
    told = song.told
    if settings.follows:
        model, hints = tracking(settings, told)
        return TempoHold(SongClock(song, Tracker(model, hints), follows=True, waits=hints.waits), hints.elasticity)
    if settings.clock in ("fixed", AUTO):
        fixed = FixedClock(settings.tempo or (told.tempo if told else USUAL_BPM), _metre(settings, told) or Metre())
        return fixed if settings.click else SongClock(song, fixed, follows=False, waits=False)
    if settings.tempo and settings.clock == "file":
        raise SidemanError("the file's clock sets the tempo; for a --tempo of your own add --clock fixed or follow")
    return None


def load_kernels(settings: Settings, beats: int = 12) -> None:
    """Loads or compiles every kernel that they need, so that none keeps a note waiting."""
    plain = replace(settings, clock="follow" if settings.follows else "fixed", tap=SOFT_PEDAL, split=None, song=NONE)
    band = accompanist(plain)
    tap = (CONTROL, SOFT_PEDAL.number, 127), (CONTROL, SOFT_PEDAL.number, 0)
    for beat in range(beats):
        for data in (*tap, (NOTE_ON, (60, 64, 67, 72, 67, 64)[beat % 6], 80), (NOTE_ON, 43, 80)):
            band.hear(Midi(beat * SECOND // 2, data))
