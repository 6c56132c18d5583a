"""Getting ready to play: loading models and kernels, and the first time compiling those on two cores."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from numba.core import event

from sideman.engine.band.voicing import Voicing
from sideman.engine.listener.player import Onset
from sideman.engine.songs.current import CurrentSong
from sideman.engine.songs.recogniser import IndexRecogniser
from sideman.engine.songs.songbook import Songbook
from sideman.engine.theory.metre import Metre
from sideman.engine.theory.song import NOTE, Song
from sideman.engine.time.units import SECOND
from sideman.models.store import patterns, styles
from sideman.realtime import lineup
from sideman.realtime.settings import AUTO, NONE, Settings

Job = Callable[[], object]


class _NotCompiledError(BaseException):
    pass


class _Alarm(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        raise _NotCompiledError

    def on_end(self, _: object) -> None:
        pass


def warm_up(settings: Settings, changeable: bool = False, also: Sequence[Job] = ()) -> None:
    """Loads what the settings need. If they are changeable it loads every style, so that no order holds up a beat.

    Other jobs may `also` load kernels from outside the engine.
    """
    try:
        with event.install_listener("numba:compile", _Alarm()):
            _load(settings, changeable, also)
    except _NotCompiledError:
        print("Getting ready for this computer. That takes some seconds, and only once.", file=sys.stderr, flush=True)
        blues = [partial(lineup.load_kernels, Settings(styles.BLUES, voicing=voicing)) for voicing in Voicing]
        _compile([partial(lineup.load_kernels, Settings(clock="fixed")), _load_song_kernels], [*blues, *also])
        _load(settings, changeable, also)
    gc.freeze()


def _load(settings: Settings, changeable: bool, also: Sequence[Job]) -> None:
    lineup.load_kernels(settings)
    for job in (_load_song_kernels, *also):
        job()
    if changeable:
        lineup.recogniser(replace(settings, song=NONE if settings.song == NONE else AUTO))
        for style in (AUTO, *{*styles.shipped_names()} - {*styles.auto_choices()}):
            voicing = Voicing.CLOSE if style == AUTO else None
            lineup.load_kernels(Settings(style, clock="fixed", voicing=voicing), beats=2)
        patterns.usable()


def _load_song_kernels() -> None:
    """Recognises and follows a made-up song."""
    melody = np.array([(beat, beat + 1, 60 + beat**3 % 11, 80) for beat in range(12)], NOTE)
    song = Song("", melody, (), np.ones(12, int), (Metre(1),) * 12, np.arange(13.0))
    current = CurrentSong(IndexRecogniser([Songbook.of([song])]))
    for start, _, pitch, velocity in melody.tolist():
        current.hear(Onset(round(start * SECOND), pitch, velocity, 0))


def _compile(*shares: list[Job]) -> None:
    """Does the jobs in other processes, which fill numba's cache and take the compiler's memory away with them."""
    workers = [multiprocessing.Process(target=_work, args=jobs, daemon=True) for jobs in shares]
    with suppress(OSError):
        for worker in workers if (os.cpu_count() or 1) > 1 else ():
            worker.start()
    for worker in workers:
        if worker.pid:
            worker.join()


def _work(*jobs: Job) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    for job in jobs:
        job()
    os._exit(0)  # tidying up would take a second
