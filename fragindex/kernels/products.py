"""Large matrix products in 16-bit integers, at twice the speed of floats.

Each row of either side is scaled to the length RANGE. So no sum can overflow, and results are good to about one part
in 2,000. The sums are exact, so a row's result depends neither on its batch nor on the instructions that made it.
"""

from typing import NamedTuple

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.dense import COLUMNS, ROWS, ZERO, matrix
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import aligned, convert, float_plus, float_times, load, splat, store
from fragindex.kernels.tiles import tile_of_shorts

RANGE = 32_000
BLOCK = 192  # rows of input that stay in the cache while the weights pass


class Weights(NamedTuple):
    pairs: Integers  # int32, each the weights of two inputs, as (tile of outputs, pair of inputs, output in the tile)
    scales: Floats
    bias: Floats


@inlined
def _round_row(values: Floats, out: Integers) -> np.float32:
    """Returns what one step stands for."""
    squares = ZERO
    for k in range(len(values)):
        squares += values[k] * values[k]
    step = np.float32(np.sqrt(squares) / RANGE + 1e-20)
    steps = np.float32(1) / step
    for k in range(len(values)):
        out[k] = np.int32(np.rint(values[k] * steps))
    return step


@kernel
def rounded_weights(rows: Floats, bias: Floats, gain: Floats, shift: Floats) -> Weights:
    """The layer  (x * gain + shift) @ rows.T + bias.  It has a multiple of 32 outputs, and an even number of inputs."""
    outputs, inputs = rows.shape
    pairs, scales, moved = aligned(outputs * inputs // 2, np.int32), np.empty_like(bias), np.empty_like(bias)
    gained, shorts = np.empty(inputs, np.float32), np.empty(inputs, np.int16)
    words = shorts.view(np.int32)
    for n in range(outputs):
        total = bias[n]
        for k in range(inputs):
            gained[k] = rows[n, k] * gain[k]
            total += rows[n, k] * shift[k]
        scales[n], moved[n] = _round_row(gained, shorts), total
        column = pairs[(n - n % COLUMNS) * len(words) + n % COLUMNS :]
        for k in range(len(words)):
            column[k * COLUMNS] = words[k]
    return Weights(pairs, scales, moved)


@kernel
def product(x: Floats, weights: Weights) -> Floats:
    (count, inputs), width = x.shape, len(weights.bias)
    out, steps, sums = matrix(count, width), np.empty(BLOCK, np.float32), aligned(ROWS * COLUMNS, np.int32)
    shorts, depth = np.zeros((BLOCK, inputs), np.int16), inputs // 2
    words = shorts.view(np.int32)
    for first in range(0, count, BLOCK):
        size = min(BLOCK, count - first)
        for r in range(size):
            steps[r] = _round_row(x[first + r], shorts[r])
        for column in range(0, width, COLUMNS):
            scales, bias = load(weights.scales, column), load(weights.bias, column)
            for top in range(0, size, ROWS):
                tile_of_shorts(sums, words, top * depth, weights.pairs, column * depth, depth)
                for r in range(min(ROWS, size - top)):
                    scaled = float_times(convert(out, load(sums, r * COLUMNS)), splat(out, steps[top + r]))
                    store(out, (first + top + r) * width + column, float_plus(float_times(scaled, scales), bias))
    return out
