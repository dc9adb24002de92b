"""The context network's layers, with their products taken in bytes.

Inputs are rounded to seven bits, a row at a time, and weights to eight. That moves a class vector far less than
storing it does. The sums are exact, so a row's result depends neither on its batch nor on the instructions used.
"""

from typing import Any, NamedTuple

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers
from fragindex.kernels.dense import COLUMNS, ROWS, matrix
from fragindex.kernels.jit import borrowing, kernel
from fragindex.kernels.lanes import (
    LANES,
    aligned,
    convert,
    float_plus,
    float_times,
    greater,
    greatest,
    load,
    splat,
    store,
)
from fragindex.kernels.tiles import tile_of_bytes

f32 = np.float32


class Layer(NamedTuple):
    quads: Integers  # int32, each the weights of four inputs, as (tile of outputs, quad of inputs, output in the tile)
    figures: Floats  # for each output: what one step of its weights stands for, their sum, and its bias


def rounded_layer(weights: Floats, bias: Floats | float) -> Layer:
    """For  x @ weights + bias.  Both sides have a multiple of 32 figures."""
    steps = np.abs(weights).max(0) / 127 + 1e-20
    rounded = np.rint(weights / steps).astype(np.int8)
    tiles = rounded.reshape(len(weights) // 4, 4, -1, COLUMNS).transpose(2, 0, 3, 1)
    quads, figures = matrix(weights.size // 4, 1).view(np.int32).ravel(), matrix(3, len(steps))
    quads.view(np.int8)[:] = tiles.ravel()
    figures[0], figures[1], figures[2] = steps, rounded.sum(0) * steps, bias
    return Layer(quads, figures)


@borrowing
def _round(x: Floats, first: int, count: int, out: Bytes, at: int) -> tuple[f32, f32]:
    """Returns what a byte of zero stands for, and what each step adds."""
    minus = splat(x, -1)
    high, low = load(x, first), float_times(load(x, first), minus)
    for k in range(first + LANES, first + count, LANES):
        high, low = greater(high, load(x, k)), greater(low, float_times(load(x, k), minus))
    least, step = -greatest(low), (greatest(high) + greatest(low)) * f32(1 / 127) + f32(1e-6)
    shift, steps, half = splat(x, -least), splat(x, f32(1) / step), splat(x, 0.5)
    for k in range(0, count, LANES):
        store(out, at + k, convert(out, float_plus(float_times(float_plus(load(x, first + k), shift), steps), half)))
    return least, step


@borrowing
def _output(sums: Integers, row: int, step: f32, figures: Floats, column: int, offset: Any) -> Any:
    scales = float_times(load(figures, column), splat(figures, step))
    return float_plus(float_times(convert(figures, load(sums, row * COLUMNS)), scales), offset)


@borrowing
def _offset(least: f32, figures: Floats, column: int) -> Any:
    totals, bias = load(figures, figures.shape[1] + column), load(figures, 2 * figures.shape[1] + column)
    return float_plus(float_times(totals, splat(figures, least)), bias)


@kernel
def _linear(x: Floats, quads: Integers, figures: Floats, rectify: bool) -> Floats:
    (count, inputs), width = x.shape, figures.shape[1]
    out, rounded, sums = matrix(count, width), aligned(ROWS * inputs, np.uint8), aligned(ROWS * COLUMNS, np.int32)
    words, scales, floor = rounded.view(np.int32), np.empty((2, ROWS), f32), splat(x, 0 if rectify else -np.inf)
    for top in range(0, count, ROWS):
        rows = min(ROWS, count - top)
        for r in range(rows):
            scales[0, r], scales[1, r] = _round(x, (top + r) * inputs, inputs, rounded, r * inputs)
        for column in range(0, width, COLUMNS):
            tile_of_bytes(sums, words, 0, quads, column * inputs // 4, inputs // 4)
            for r in range(rows):
                value = _output(sums, r, scales[1, r], figures, column, _offset(scales[0, r], figures, column))
                store(out, (top + r) * width + column, greater(value, floor))
    return out


def linear(x: Floats, layer: Layer, rectify: bool) -> Floats:
    return _linear(np.ascontiguousarray(x), *layer, rectify)


@kernel
def _listen(ends: Floats, edges: Floats, near: Integers, quads: Integers, figures: Floats) -> Floats:
    (count, neighbours), inputs, width = near.shape, edges.shape[1], figures.shape[1]
    out, rounded, sums = matrix(count, width), aligned(neighbours * inputs, np.uint8), aligned(ROWS * COLUMNS, np.int32)
    words, zero = rounded.view(np.int32), splat(ends, 0)
    for i in range(count):
        least, step = _round(edges, i * neighbours * inputs, neighbours * inputs, rounded, 0)
        for column in range(0, width, COLUMNS):
            total, own = zero, float_plus(load(ends, 2 * i * width + column), _offset(least, figures, column))
            for top in range(0, neighbours, ROWS):
                tile_of_bytes(sums, words, top * inputs // 4, quads, column * inputs // 4, inputs // 4)
                for r in range(ROWS):
                    both = float_plus(own, load(ends, (2 * near[i, top + r] + 1) * width + column))
                    total = float_plus(total, greater(_output(sums, r, step, figures, column, both), zero))
            store(out, i * width + column, total)
    return out


def listen(ends: Floats, edges: Floats, near: Integers, layer: Layer) -> Floats:
    """For each residue, the sum of its rectified messages: its own half of `ends`, the neighbour's, and the edge."""
    return _listen(ends, edges, near, *layer)


@kernel
def join(left: Floats, right: Floats) -> Floats:
    out, split = matrix(len(left), left.shape[1] + right.shape[1]), left.shape[1]
    for r in range(len(out)):
        for c in range(0, out.shape[1], LANES):
            values = load(left, r * split + c) if c < split else load(right, r * right.shape[1] + c - split)
            store(out, r * out.shape[1] + c, values)
    return out
