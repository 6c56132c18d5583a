"""A plain singing voice, for melodies that are written as text."""

from contextlib import contextmanager

import numpy as np
import soundfile
from scores import notes
from studio import chromium_browser, tab

START = 0.5  # seconds of silence before the first note


def sung(text, rate=16_000, tempo=120, up=0, tail=0.3):
    """Each note is a syllable with a little vibrato, and a short gap for its consonant."""
    melody, beat = notes(text, up), 60 / tempo
    sound = np.random.default_rng(0).normal(0, 1e-4, round((START + melody[-1][1] * beat + tail) * rate))
    for start, end, pitch in melody:
        time = np.arange(round(((end - start) * beat - 0.07) * rate)) / rate
        hertz = 440 * 2 ** ((pitch + 0.12 + 0.15 * np.sin(2 * np.pi * 5.5 * time) - 69) / 12)
        phase = 2 * np.pi * np.cumsum(hertz) / rate
        tone = sum(np.sin(n * phase) / n**1.3 for n in range(1, 9) if n * hertz[0] < 0.45 * rate)
        swell = np.minimum(np.minimum(time / 0.015, time[::-1] / 0.03), 1)
        sound[round((START + start * beat) * rate) :][: len(time)] += 0.2 * swell * tone
    return sound.astype(np.float32)


def starts(text, tempo=120):
    return np.array([START + start * 60 / tempo for start, _, _ in notes(text)])


def pitches(text, up=0):
    return [pitch for _, _, pitch in notes(text, up)]


def record(path, text, rate=16_000, **manner):
    soundfile.write(path, sung(text, rate, **manner), rate)
    return path


def singing_browser(path):
    """A Chromium whose microphone plays that WAV file over and over, and which refuses it unless a tab is allowed."""
    flags = "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={path}"
    return chromium_browser(*flags, "--deny-permission-prompts")


@contextmanager
def listening_page(address, folder):
    """The page, with its microphone on in a noisy room. The note tracker is at work, but has no note to tell of."""
    soundfile.write(path := f"{folder}/room.wav", np.random.default_rng(0).normal(0, 0.003, 480_000), 48_000)
    with singing_browser(path) as browser, tab(browser, address, permissions=["microphone"]) as page:
        page.click("body:not(.offline) #sing")
        page.wait_for_selector("#microphone-level", timeout=90_000)
        yield page
