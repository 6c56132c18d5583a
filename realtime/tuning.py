"""Getting ready to play: loading models and kernels, and the first time compiling those."""

from sideman.engine.band.voicing import Voicing
from sideman.models.store import patterns, styles
from sideman.realtime import lineup
from sideman.realtime.settings import AUTO, Settings


def tune_up(settings: Settings, changeable: bool = False) -> None:
    """If they are changeable, it readies all that the player may ask for, so that no order keeps a beat waiting."""
    lineup.warm_up(settings)
    if changeable:
        for path in patterns.paths().values():
            patterns.load(path)
        for style in (AUTO, *{*styles.shipped_names()} - {*styles.AUTO_CHOICES}):
            lineup.warm_up(Settings(style, clock="fixed", voicing=Voicing.CLOSE if style == AUTO else None), beats=2)
        lineup.follower(Settings(styles.BLUES, solo=True))
