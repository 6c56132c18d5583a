"""Lays each frame of sound beside what the band was playing then."""

from typing import NamedTuple

import numpy as np

from sideman.engine.base.kernels import Array
from sideman.engine.sound.loudspeakers import Loudspeakers
from sideman.engine.sound.salience import Planes
from sideman.engine.sound.spectrum import FRAME, Spectra


class Frames(NamedTuple):
    times: Array  # of each frame's last sample
    spectra: Array
    rolls: Array  # of the band's notes
    planes: Array


class Framer:
    def __init__(self) -> None:
        self.loudspeakers, self._spectra, self._planes = Loudspeakers(), Spectra(), Planes()
        self.time = 0  # of the latest frame

    def frames(self, block: Array) -> Frames:
        """Returns the frames that these samples complete, if any."""
        spectra = self._spectra.of(block)
        times = self.time + FRAME * np.arange(1, len(spectra) + 1)
        self.time += FRAME * len(spectra)
        rolls = self.loudspeakers.at(times)
        return Frames(times, spectra, rolls, self._planes.of(spectra, rolls))
