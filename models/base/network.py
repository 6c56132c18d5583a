"""Defines the engine's recurrent network in torch, and the loop that trains it."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sideman.engine.base.kernels import Array
from sideman.engine.base.network import Layers
from sideman.models.base.parallel import progress

DECAY, MOMENTUM = 0.2, 0.95


def matrix(layer: nn.Linear) -> Array:
    """Returns a layer as the engine stores it: (inputs + 1, outputs), with the bias in the last row."""
    return np.ascontiguousarray(torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy())


def load_matrix(layer: nn.Linear, values: Array) -> None:
    layer.weight.data.copy_(torch.tensor(values[:-1].T))
    layer.bias.data.copy_(torch.tensor(values[-1]))


class Network(nn.Module):
    def __init__(self, inputs: int, width: int, size: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, width)
        self.lstm = nn.LSTM(width, size, batch_first=True)
        self.read = nn.Linear(width + size, outputs)
        self.dropout = nn.Dropout(dropout)

    def embedding(self, inputs: Tensor) -> Tensor:
        """Maps (sequences, steps, inputs) to (sequences, steps, width)."""
        embedded: Tensor = self.dropout(self.embed(inputs).relu())
        return embedded

    def forward(self, embedded: Tensor) -> Tensor:
        """Returns the input of the `read` layer: the embedding, with the LSTM's output beside it."""
        return torch.cat([embedded, self.dropout(self.lstm(embedded)[0])], -1)

    def load(self, embed: Array, recur: Array, read: Array) -> None:
        load_matrix(self.embed, embed)
        load_matrix(self.read, read)
        width = embed.shape[1]
        parts = recur[:width].T, recur[width:-1].T, recur[-1], 0 * recur[-1]
        for parameter, values in zip(self.lstm.parameters(), parts, strict=True):
            parameter.data.copy_(torch.tensor(values))

    def layers(self) -> Layers:
        weights, state_weights, bias, state_bias = (parameter.detach() for parameter in self.lstm.parameters())
        recur = torch.cat([weights.T, state_weights.T, (bias + state_bias)[None]])
        return Layers(matrix(self.embed), np.ascontiguousarray(recur.numpy()), matrix(self.read))


def fit(
    module: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, doing: str, orthogonal: bool = False,
    decay: float = DECAY,
) -> None:  # fmt: skip
    """Trains with AdamW, at a rate that warms up and then falls along a cosine.

    If `orthogonal`, the matrices of each `Network` in the module move by Muon's rule instead, which needs fewer steps.
    """
    torch.set_flush_denormal(True)
    networks = [part for part in module.modules() if orthogonal and isinstance(part, Network)]
    momenta = {p: torch.zeros_like(p) for network in networks for p in network.parameters() if p.ndim == 2}
    optimizer = torch.optim.AdamW([p for p in module.parameters() if p not in momenta], rate, weight_decay=decay)
    module.train()
    for step in progress(range(steps), doing):
        now = rate * min(step / 30 + 0.03, (1 + math.cos(math.pi * step / steps)) / 2)
        optimizer.param_groups[0]["lr"] = now
        module.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        for weights, momentum in momenta.items():
            assert weights.grad is not None
            direction = _orthogonal(weights.grad.lerp(momentum.lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM))
            weights.data -= now * (decay * weights.data + 0.2 * math.sqrt(max(weights.shape)) * direction)
    module.eval()


def _orthogonal(values: Tensor) -> Tensor:
    """Brings a matrix's singular values near 1, by the Newton-Schulz iteration of Jordan et al.'s Muon (2024)."""
    if len(values) > values.shape[1]:
        return _orthogonal(values.T).T
    values = values / (values.square().sum().sqrt() + 1e-7)
    for _ in range(5):
        square = values @ values.T
        values = 3.4445 * values + (2.0315 * square @ square - 4.775 * square) @ values
    return values
