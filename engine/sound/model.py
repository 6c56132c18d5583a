"""The note tracker's model, and the meaning of its network's outputs."""

from typing import NamedTuple

from sideman.engine.base.network import Layers
from sideman.engine.sound.salience import SalienceLayers

# The first outputs are the classes of the note's age: one for each frame, then an older note, and no note.
AGES = 20
OLDER, NO_NOTE, STATES = AGES, AGES + 1, AGES + 2
# The rest are the classes of the way from the frame's pitch to the note's own, and last one for further off.
REACH, GRAIN = 16, 0.25  # classes each way, and the semitones of each
OFFSETS = 2 * REACH + 2


class HearingModel(NamedTuple):
    salience: SalienceLayers
    notes: Layers
