"""Turns sound into the events of a keyboard, a frame at a time.

    sound, and the band's notes → frames → the player's pitch → features → the note network → opinions → keyboard

Nothing looks ahead, and each frame is worked out alike however the sound is cut into blocks.
"""

from sideman.engine.base.kernels import Array
from sideman.engine.base.network import Recurrent
from sideman.engine.events import Heard, Midi
from sideman.engine.sound.features import Features
from sideman.engine.sound.frames import Framer
from sideman.engine.sound.keyboard import Keyboard
from sideman.engine.sound.model import HearingModel
from sideman.engine.sound.opinions import Opinion, opinions
from sideman.engine.sound.salience import best_pitches
from sideman.engine.sound.spectrum import HOP
from sideman.engine.sound.spectrum import RATE as RATE

AT_ONCE = 50 * HOP  # samples, so that a long block needs no more memory than a short one


class NoteTracker:
    def __init__(self, model: HearingModel) -> None:
        self._salience, self._network = model.salience, Recurrent(model.notes)
        self._framer, self._features, self._keyboard = Framer(), Features(), Keyboard()

    def expect(self, message: Midi) -> None:
        """Takes what the band sends to the loudspeakers, in order, and stamped on the same time axis as the sound."""
        self._framer.loudspeakers.expect(message)

    def hear(self, block: Array) -> list[Heard | Midi]:
        """Takes finite mono samples at RATE. Events are stamped in microseconds from the first sample of all."""
        parts = (block[first : first + AT_ONCE] for first in range(0, len(block), AT_ONCE))
        return [event for part in parts for now in self._opinions(part) for event in self._keyboard.follow(now)]

    def finish(self) -> list[Heard | Midi]:
        """Releases the note that sounds."""
        return self._keyboard.release(self._framer.time)

    def _opinions(self, samples: Array) -> list[Opinion]:
        times, spectra, rolls, planes = self._framer.frames(samples)
        if not len(times):
            return []
        pitches = best_pitches(self._salience, planes)
        inputs, loudness = self._features.of(spectra, rolls, pitches)
        return opinions(times, self._network.go_on(inputs), pitches.pitch, rolls, loudness)
