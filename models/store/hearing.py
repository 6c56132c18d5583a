"""Gives the note tracker its model."""

from sideman.engine.sound.tracker import HearingModel


def shipped_hearing() -> HearingModel:
    return HearingModel()
