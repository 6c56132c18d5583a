"""What happens to sound on its way: a room's echo, noise, mains hum, knocks, and a cheap microphone."""

import numpy as np
from numpy.random import Generator

from sideman.engine.base.kernels import Array
from sideman.engine.sound.spectrum import RATE
from sideman.models.sound.synthesis import SAMPLES, TICK, between, gain, ripple, smoothed, wander

SIZE = 2**18  # of the transforms, with room for a clip's echo
LINES = np.fft.rfftfreq(SIZE, 1 / RATE)


def loudness(sound: Array) -> float:
    """Returns the root mean square of a sound, leaving out its silences."""
    power = (sound[: len(sound) // 400 * 400].reshape(-1, 400).astype(float) ** 2).mean(1)
    return float(np.sqrt(power[power >= power.max() / 1000].mean())) + 1e-12


def echoed(sound: Array, delay: float, ringing: float, directness: float, random: Generator) -> Array:
    """Returns a sound as it arrives, `directness` decibels above an echo that falls 60 dB in `ringing` seconds."""
    time = np.arange(int(min(ringing, 1) * RATE)) / RATE
    dense = random.random(len(time)) < 0.01 + (time / 0.06) ** 2
    white = random.normal(size=len(time)) * dense * (time > 0.002)
    dull, bright = np.convolve(white, np.hanning(9) / 2, "same"), white * gain(-40 * time / ringing)
    echo = (dull + bright) * gain(-60 * time / ringing)
    response = np.r_[np.zeros(int(delay * RATE)), 1, echo * gain(-directness) / np.linalg.norm(echo) / 1.4]
    size = 2 ** int(np.ceil(np.log2(len(sound) + len(response))))
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response.astype(np.float32), size))[: len(sound)]


def coloured(sound: Array, decibels: float, lowest: float, random: Generator) -> Array:
    """Returns a clip through a loudspeaker or a microphone that is so uneven, and gives out under `lowest` hertz."""
    lines, highest = LINES[::16], between(random, 3500, 30_000)
    response = gain(decibels * ripple(random, lines, 10))
    response /= np.sqrt(1 + (lowest / (lines + 1)) ** 4 + (lines / highest) ** 12)
    return np.fft.irfft(np.fft.rfft(sound, SIZE) * np.interp(LINES, lines, response).astype(np.float32))[:SAMPLES]


def background(hums: bool, random: Generator) -> Array:
    """Returns a room's own sound, against a player whose loudness is 1."""
    slope = (LINES + 40) ** -random.uniform(0, 1.2) * gain(4 * ripple(random, LINES, 25))
    white = random.standard_normal(2 * len(LINES), np.float32).view(np.complex64)
    rush = np.fft.irfft(white * slope.astype(np.float32))[:SAMPLES]
    rush *= np.repeat(gain(random.exponential(1) * wander(random, 0.3)), TICK)
    sound = rush / rush.std() * gain(random.uniform(-60, -13)) * (random.random() > 0.08)
    if hums:
        mains, numbers = random.choice([50, 60]) * random.normal(1, 0.001), np.arange(1, 25)
        weights = numbers ** -random.uniform(0.5, 3) * gain(random.normal(0, 5, 24))
        weights[random.integers(2) :: 2] *= random.choice([0, 0, 0.2, 1])
        cycle = np.fft.irfft(np.r_[0, weights * np.exp(2j * np.pi * random.random(24))], 4096)
        hum = cycle[(np.arange(SAMPLES) * (mains / RATE * 4096)).astype(int) % 4096]
        sound += hum / hum.std() * gain(random.uniform(-45, -12))
    for _ in range(random.poisson(random.choice([0.5, 6]))):
        knock = sound[random.integers(SAMPLES - RATE) :][: RATE // 3]
        burst = np.convolve(random.normal(size=len(knock)), np.hanning(int(between(random, 3, 120))), "same")
        fading = np.exp(-np.arange(len(knock)) / RATE / between(random, 0.002, 0.05))
        if random.random() < 0.3:  # a rustle
            burst, fading = np.diff(burst, prepend=0), np.arange(len(knock)) < random.integers(len(knock))
        knock += burst / burst.std() * fading * gain(random.uniform(-30, 3))
    return np.asarray(sound, np.float32)


def recorded(sound: Array, random: Generator) -> Array:
    """Returns a clip from a microphone of any gain, which may squeeze, gate or clip it."""
    sound = coloured(sound, random.uniform(0, 5), between(random, 30, 300), random)
    sound /= loudness(sound)
    level = np.sqrt(smoothed((sound.reshape(-1, TICK) ** 2).mean(1), between(random, 0.05, 0.4)) + 1e-10)
    if random.random() < 0.2:
        sound *= np.repeat(smoothed((level + 0.1) ** -random.uniform(0.2, 0.7), 0.03), TICK)
    if random.random() < 0.15:
        sound *= np.repeat(smoothed(np.minimum(level / between(random, 0.02, 0.2), 1), 0.03), TICK)
    if random.random() < 0.1:
        sound = np.tanh(sound / between(random, 1, 4))
    return np.asarray(sound * gain(random.uniform(-55, -12)), np.float32)
