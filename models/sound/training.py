"""Trains the note tracker's two networks in turn, on staged scenes alone: first the pitch, and then the notes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from sideman.engine.base.kernels import Array
from sideman.engine.base.network import Layers
from sideman.engine.sound.features import Features
from sideman.engine.sound.frames import Framer, Frames
from sideman.engine.sound.model import AGES, GRAIN, NO_NOTE, OFFSETS, OLDER, REACH, STATES, HearingModel
from sideman.engine.sound.salience import CANDIDATES, TAPS, SalienceLayers, best_pitches
from sideman.engine.sound.spectrum import FINENESS, FRAME, LOWEST
from sideman.engine.theory.song import Song
from sideman.engine.time.units import SECOND
from sideman.models.base.network import Network, fit, matrix
from sideman.models.base.parallel import progress
from sideman.models.sound import scenes
from sideman.models.sound.scenes import Scene
from sideman.models.sound.synthesis import SECONDS, TIMES

LATE = 0.018  # seconds by which a frame's pitch lags its last sample
UNSURE = 0.15  # seconds around a note in which its consonant or its echo may have a pitch
PITCH_BATCH, ROWS, STRETCH = 96, 64, 64  # frames in a batch for the pitch; and rows, and frames of each, for the notes
SCENE = SECONDS * SECOND // FRAME  # frames
HAS_BFLOAT = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Recipe(NamedTuple):
    pieces: int = 500
    pitch_scenes: int = 1500
    pitch_steps: int = 20_000
    note_scenes: int = 4000
    note_steps: int = 20_000
    width: int = 192
    size: int = 160


def train_hearing(songs: Sequence[Song], soundfont: Path, recipe: Recipe) -> HearingModel:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    stage = partial(scenes.stage, songs, scenes.render(songs, recipe.pieces, soundfont, random), random)
    salience = train_salience(*pitch_examples(stage, recipe.pitch_scenes, random), recipe.pitch_steps)
    return HearingModel(salience, train_notes(*note_examples(stage, recipe.note_scenes, salience), recipe))


def _frames(scene: Scene) -> Frames:
    framer = Framer()
    for message in scene.band:
        framer.loudspeakers.expect(message)
    return framer.frames(scene.solo.sound)


def _latest(notes: Array, times: Array) -> Array:
    """Returns the start, end and pitch of the latest note to have begun at each time."""
    return np.asarray(np.r_[[(-9, -9, 0)], notes][np.searchsorted(notes[:, 0], times, "right")].T)


def pitch_examples(stage: Callable[[], Scene], count: int, random: Generator) -> tuple[Tensor, Tensor]:
    """Returns some frames' planes, and their pitches in bins, or NaN for no player. Young notes count for more."""
    planes, bins = [], []
    for _ in progress(range(count), "staging"):
        frames = _frames(scene := stage())
        times = frames.times / SECOND - LATE
        start, end, _ = _latest(scene.solo.notes, times)
        sounds, rests = times < end, times > _latest(scene.solo.notes, times + UNSURE)[1] + UNSURE
        kept = random.random(len(times)) < 0.08 * (sounds * (1 + 2 * (times < start + 0.1)) + rests)
        pitch = np.where(sounds, np.interp(times, TIMES, scene.solo.pitch), np.nan)
        planes.append(torch.tensor(frames.planes[kept]).half())
        bins.append(torch.tensor((pitch[kept] - LOWEST) * FINENESS).float())
    return torch.cat(planes), torch.cat(bins)


def _bell(places: Tensor, classes: int, spread: float) -> Tensor:
    """Spreads each place over the classes near it. A last class has those that are near none, or are NaN."""
    near = (-0.5 * ((torch.arange(classes) - places[..., None]) / spread) ** 2).clamp(min=-30).exp().nan_to_num()
    whole = torch.cat([near, torch.full_like(near[..., :1], 1e-4)], -1)
    return whole / whole.sum(-1, keepdim=True)


def train_salience(planes: Tensor, bins: Tensor, steps: int) -> SalienceLayers:
    layers = nn.Linear(len(TAPS), 32), nn.Linear(32, 16), nn.Linear(16, 1)
    module = nn.Sequential(layers[0], nn.ReLU(inplace=True), layers[1], nn.ReLU(inplace=True), layers[2])
    taps = torch.tensor(TAPS + np.arange(CANDIDATES)[:, None]).ravel()
    mean = planes[:1000, taps].float().view(-1, len(TAPS)).mean(0)

    def loss() -> Tensor:
        chosen = torch.randint(len(bins), (PITCH_BATCH,))
        inputs = planes[chosen].float().index_select(1, taps).view(-1, len(TAPS))
        odds = nn.functional.pad(module(inputs.sub_(mean)).view(-1, CANDIDATES), (0, 1))
        return nn.functional.cross_entropy(odds, _bell(bins[chosen], CANDIDATES, 0.55))

    fit(module, loss, steps, 6e-3, "learning pitch", decay=0.01)
    layers[0].bias.data -= layers[0].weight.data @ mean
    return SalienceLayers(*map(matrix, layers))


def note_examples(stage: Callable[[], Scene], count: int, salience: SalienceLayers) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the inputs of many scenes end to end, the state at each frame, and the way to its note's pitch."""
    inputs, states, offsets = [], [], []
    for _ in progress(range(count), "staging"):
        frames = _frames(scene := stage())
        pitches, times = best_pitches(salience, frames.planes), frames.times / SECOND
        start, end, pitch = _latest(scene.solo.notes, times)
        age = np.minimum((times - start) * SECOND // FRAME, OLDER)
        inputs.append(torch.tensor(Features().of(frames.spectra, frames.rolls, pitches)[0]).half())
        states.append(torch.tensor(np.where(times < end + LATE, age, NO_NOTE)).long())
        offsets.append(torch.tensor((pitch - pitches.pitch) / GRAIN + REACH).float())
    return torch.cat(inputs), torch.cat(states), torch.cat(offsets)


def train_notes(inputs: Tensor, states: Tensor, offsets: Tensor, recipe: Recipe) -> Layers:
    """Each row walks on through the scenes and keeps its state, so the network learns to run for any time."""
    network = Network(inputs.shape[1], recipe.width, recipe.size, STATES + OFFSETS, 0.0)
    sample = inputs[::101].float()
    mean, spread = sample.mean(0), sample.std(0) + 0.1
    places, memory = torch.randint(len(states), (ROWS,)), torch.zeros(2, 1, ROWS, recipe.size)

    def loss() -> Tensor:
        nonlocal memory
        restarts = torch.rand(ROWS) < 0.03
        places.copy_(torch.where(restarts, SCENE * torch.randint(len(states) // SCENE, (ROWS,)), places + STRETCH))
        chosen = (places[:, None] + torch.arange(STRETCH)) % len(states)
        with torch.autocast("cpu", enabled=HAS_BFLOAT):
            embedded = network.embedding((inputs[chosen].float() - mean) / spread)
            hidden, after = network.lstm(embedded, tuple((memory * ~restarts[:, None]).to(embedded.dtype)))
            outputs = network.read(torch.cat([embedded, hidden], -1)).float()
        memory, state = torch.stack(after).detach(), states[chosen]
        ages = nn.functional.cross_entropy(outputs[..., :STATES].flatten(0, 1), state.ravel())
        ways = -(_bell(offsets[chosen], OFFSETS - 1, 0.5) * outputs[..., STATES:].log_softmax(-1)).sum(-1)
        return ages + torch.mean(ways * (0.15 * (state != NO_NOTE) + 0.45 * (state < AGES)))

    fit(network, loss, recipe.note_steps, 4e-3, "learning notes", orthogonal=True, decay=0.05)
    network.embed.weight.data /= spread
    network.embed.bias.data -= network.embed.weight.data @ mean
    return network.layers()
