"""Runs a small recurrent network: a rectified layer, an LSTM, and a linear layer over both."""

from typing import NamedTuple

import numpy as np

from sideman.engine.base.kernels import Array, kernel, subkernel

BATCH = 4  # inputs that are added in one pass over the outputs


class Layers(NamedTuple):
    """Holds a network's weights. Each layer is float32 (inputs + 1, outputs), with the bias in its last row."""

    embed: Array
    recur: Array  # from the embedding and the hidden state to the input, forget, cell and output gates
    read: Array  # from the embedding and the new hidden state


class Recurrent:
    def __init__(self, layers: Layers, rows: int = 1) -> None:
        """Sets aside the memory to step `rows` sequences side by side."""
        self._inputs = np.zeros((1, rows, len(layers.embed) - 1), np.float32)
        self._outputs = np.zeros((1, rows, layers.read.shape[1]), np.float32)
        self.inputs, self.outputs = self._inputs[0], self._outputs[0]
        self._both = np.zeros((rows, len(layers.recur) - 1), np.float32)  # the embedding, then the hidden state
        self._cells = np.zeros((rows, layers.recur.shape[1] // 4), np.float32)
        scratch = np.zeros(layers.recur.shape[1], np.float32), np.zeros(max(map(len, layers)), np.int64)
        self.active = np.ones(rows, bool)  # the rows that step; the others keep their state
        self._state = *layers, self.active, self._both, self._cells, *scratch

    def step(self) -> None:
        """Takes one step, reading `inputs` and filling `outputs`. It is real-time safe."""
        _run(*self._state, self._inputs, self._outputs)

    def run(self, inputs: Array) -> Array:
        """Restarts the network, and returns its outputs for one whole sequence of inputs, (steps, inputs)."""
        self.restart()
        return self.go_on(inputs)

    def go_on(self, inputs: Array) -> Array:
        """Returns the outputs for the next steps of one sequence."""
        outputs = np.empty((len(inputs), *self.outputs.shape), np.float32)
        _run(*self._state, np.array(inputs[:, None], np.float32, order="C"), outputs)
        return outputs[:, 0]

    def restart(self, row: int | slice = slice(None)) -> None:
        self._both[row] = self._cells[row] = 0


@subkernel
def _affine(inputs: Array, weights: Array, outputs: Array, used: Array) -> None:
    """Applies a layer. Reading weights is the slow part, so it skips those of inputs that are zero, as most are."""
    size, width, count = weights.shape[0] - 1, weights.shape[1], 0
    for n in range(size):
        used[count] = n
        count += inputs[n] != 0
    for out in range(width):
        outputs[out] = weights[size, out]
    for first in range(0, count - BATCH + 1, BATCH):
        i, j, k, m = used[first], used[first + 1], used[first + 2], used[first + 3]
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        for out in range(width):
            outputs[out] += a * weights[i, out] + b * weights[j, out] + c * weights[k, out] + d * weights[m, out]
    for rest in range(count - count % BATCH, count):
        n, amount = used[rest], inputs[used[rest]]
        for out in range(width):
            outputs[out] += amount * weights[n, out]


@subkernel
def _tanh(value: np.float32) -> np.float32:
    """Returns tanh to within 1e-4 by Lambert's continued fraction, which vectorises where the library's does not."""
    x = min(max(value, np.float32(-4.97)), np.float32(4.97))
    square = x * x
    above = np.float32(135135) + square * (np.float32(17325) + square * (np.float32(378) + square))
    below = np.float32(135135) + square * (np.float32(62370) + square * (np.float32(3150) + square * np.float32(28)))
    return x * above / below


@subkernel
def _sigmoid(value: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * value)


@kernel
def _run(
    embed: Array, recur: Array, read: Array, active: Array, both: Array, cells: Array, gates: Array, used: Array,
    inputs: Array, outputs: Array,
) -> None:  # fmt: skip
    width, size = embed.shape[1], cells.shape[1]
    admit, keep, new, show = gates[:size], gates[size : 2 * size], gates[2 * size : 3 * size], gates[3 * size :]
    for step in range(len(inputs)):
        for row in range(len(both)):
            if not active[row]:
                continue
            cell, hidden = cells[row], both[row, width:]
            _affine(inputs[step, row], embed, both[row], used)
            for unit in range(width):
                both[row, unit] = max(both[row, unit], np.float32(0))
            _affine(both[row], recur, gates, used)
            for unit in range(size):
                cell[unit] = _sigmoid(keep[unit]) * cell[unit] + _sigmoid(admit[unit]) * _tanh(new[unit])
            for unit in range(size):
                hidden[unit] = _sigmoid(show[unit]) * _tanh(cell[unit])
            _affine(both[row], read, outputs[step, row], used)
