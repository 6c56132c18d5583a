"""Runs a small recurrent network: a rectified layer, an LSTM, and a linear layer over both."""

from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array, kernel, subkernel


class Layers(NamedTuple):
    """Each is float32 (inputs + 1, outputs), with the bias in its last row."""

    embed: Array
    recur: Array  # from the embedding and the hidden state to the input, forget, cell and output gates
    read: Array  # from the embedding and the new hidden state


class Recurrent:
    def __init__(self, layers: Layers, rows: int = 1) -> None:
        """Steps `rows` sequences side by side."""
        self._layers = layers
        self.inputs = np.zeros((rows, len(layers.embed) - 1), np.float32)
        self.outputs = np.zeros((rows, layers.read.shape[1]), np.float32)
        self._both = np.zeros((rows, len(layers.recur) - 1), np.float32)  # the embedding, then the hidden state
        self._gates = np.zeros((rows, layers.recur.shape[1]), np.float32)
        self._cells = np.zeros((rows, layers.recur.shape[1] // 4), np.float32)

    def step(self) -> Array:
        """From `inputs` to `outputs`. Real-time safe."""
        _step(*self._layers, self.inputs, self._both, self._gates, self._cells, self.outputs)
        return self.outputs

    def run(self, inputs: Array) -> Array:
        """The outputs of one whole sequence, (steps, inputs), from a fresh start."""
        self.restart()
        outputs = np.empty((len(inputs), self.outputs.shape[1]), np.float32)
        for index, row in enumerate(inputs):
            self.inputs[0] = row
            outputs[index] = self.step()[0]
        return outputs

    def restart(self, row: int | slice = slice(None)) -> None:
        self._both[row] = self._cells[row] = 0


@subkernel
def _affine(inputs: Array, weights: Array, outputs: Array) -> None:
    """Four inputs at a time, so that each pass over the outputs does more work."""
    size, width = weights.shape[0] - 1, weights.shape[1]
    for row in range(len(inputs)):
        for out in range(width):
            outputs[row, out] = weights[size, out]
        for n in range(size - size % 4, size):
            for out in range(width):
                outputs[row, out] += inputs[row, n] * weights[n, out]
    for n in range(0, size - 3, 4):
        for row in range(len(inputs)):
            a, b, c, d = inputs[row, n], inputs[row, n + 1], inputs[row, n + 2], inputs[row, n + 3]
            if a != 0 or b != 0 or c != 0 or d != 0:
                for out in range(width):
                    outputs[row, out] += (
                        a * weights[n, out]
                        + b * weights[n + 1, out]
                        + c * weights[n + 2, out]
                        + d * weights[n + 3, out]
                    )


@subkernel
def _tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction, good to 1e-4. Unlike the library's, it vectorises."""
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
def _step(
    embed: Array, recur: Array, read: Array, inputs: Array, both: Array, gates: Array, cells: Array, outputs: Array
) -> None:
    width, size = embed.shape[1], cells.shape[1]
    _affine(inputs, embed, both)
    for row in range(len(both)):
        for unit in range(width):
            both[row, unit] = max(both[row, unit], np.float32(0))
    _affine(both, recur, gates)
    for row in range(len(both)):
        admit, keep, new = gates[row, :size], gates[row, size : 2 * size], gates[row, 2 * size : 3 * size]
        show, cell, hidden = gates[row, 3 * size :], cells[row], both[row, width:]
        for unit in range(size):
            cell[unit] = _sigmoid(keep[unit]) * cell[unit] + _sigmoid(admit[unit]) * _tanh(new[unit])
        for unit in range(size):
            hidden[unit] = _sigmoid(show[unit]) * _tanh(cell[unit])
    _affine(both, read, outputs)
