"""The player as the rest of the engine may see them. Only the listener changes any of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol


class Onset(NamedTuple):
    """Describes a key as it is struck."""

    time: int
    pitch: int
    velocity: int
    idle: int  # how long it was since any key came up
    down: int = 0  # how many other keys were down
    is_melody: bool = True
    lag: int = 0  # how long it had sounded when it was heard

    @property
    def heard(self) -> int:
        return self.time + self.lag


class Player(Protocol):
    @property
    def pitch(self) -> int | None: ...  # the melody note that sounds
    @property
    def onset(self) -> Onset: ...  # of the latest melody note, at the time of the first note struck with it
    @property
    def recent(self) -> Sequence[int]: ...  # the latest melody notes
    @property
    def loudness(self) -> float: ...  # a running mean of velocities
    @property
    def interval(self) -> float: ...  # a running mean of the time between onsets
    @property
    def lag(self) -> int: ...  # a running mean of how late notes are heard
    @property
    def left_hand(self) -> Mapping[int, int]: ...  # when each of its keys that are down was struck
    def has_left_hand(self, time: int) -> bool: ...
