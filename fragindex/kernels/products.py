"""Large matrix products in 16-bit integers, at twice the speed of floats.

Each row of either side is scaled to the length RANGE. So no sum can overflow, and results are good to about one part
in 2,000. The sums are exact, so a row's result depends neither on its batch nor on the instructions that made it.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from fragindex.arrays import Floats, Integers
from fragindex.kernels.dense import COLUMNS, ZERO, matrix
from fragindex.kernels.dots import SHORT, WORD
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import (
    LANES,
    Lanes,
    address,
    aligned,
    call,
    features,
    float_plus,
    float_times,
    load,
    pick,
    read,
    splat,
    spread,
    store,
    write,
)

RANGE = 32_000
ROWS, BLOCK = 8, 192  # of a tile, and of the stretch of input that stays in the cache while the weights pass

# The feature that a path needs, the sums in one of its vectors, and its instruction; best first.
PATHS = {"avx512bw": (16, "llvm.x86.avx512.pmaddw.d.512"), "avx2": (8, "llvm.x86.avx2.pmadd.wd")}
PORTABLE = 4, ""


class Weights(NamedTuple):
    pairs: Integers  # int32, each the weights of two inputs, as (tile of outputs, pair of inputs, output in the tile)
    scales: Floats
    bias: Floats


def _pair_sums(builder: ir.IRBuilder, instruction: str, ours: ir.Value, theirs: ir.Value) -> ir.Value:
    """Each 32-bit lane holds two numbers; their two products are added up."""
    words, count = ours.type, 2 * ours.type.count
    sides = [builder.bitcast(side, ir.VectorType(SHORT, count)) for side in (ours, theirs)]
    if instruction:
        return call(builder, instruction, words, *sides)
    products = builder.mul(*(builder.sext(side, ir.VectorType(WORD, count)) for side in sides))
    return builder.add(*(pick(builder, products, products, list(range(first, count, 2))) for first in (0, 1)))


@intrinsic
def _tile(_: Any, sums: Any, x: Any, x_at: Any, weights: Any, weights_at: Any, depth: Any) -> Any:
    """ROWS rows of x, of `depth` pairs each, times one tile of the weights."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        width, instruction = next((path for name, path in PATHS.items() if name in features(context)), PORTABLE)
        vector, index, depth = ir.VectorType(WORD, width), args[2].type, args[5]
        out = address(context, builder, sums, args[0], index(0))
        inputs, lines = address(context, builder, x, *args[1:3]), address(context, builder, weights, *args[3:5])
        height = ROWS if width == 16 else ROWS // 2  # as many sums as there are registers for
        for top in range(0, ROWS, height):
            for left in range(0, COLUMNS, 2 * width):
                cells = [(r, c) for r in range(top, top + height) for c in (left, left + width)]
                totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in cells]
                with cgutils.for_range(builder, depth) as loop:
                    line = builder.gep(lines, [builder.mul(loop.index, index(COLUMNS))])
                    for (r, c), total in zip(cells, totals, strict=True):
                        pair = builder.load(
                            builder.gep(inputs, [builder.add(builder.mul(depth, index(r)), loop.index)])
                        )
                        theirs = read(builder, builder.gep(line, [index(c)]), vector)
                        added = _pair_sums(builder, instruction, spread(builder, pair, width), theirs)
                        builder.store(builder.add(builder.load(total), added), total)
                for (r, c), total in zip(cells, totals, strict=True):
                    write(builder, builder.gep(out, [index(r * COLUMNS + c)]), builder.load(total))

    return types.void(sums, x, types.intp, weights, types.intp, types.intp), emit


@intrinsic
def _floats(_: Any, sums: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), LANES)
    return Lanes(types.float32)(sums), lambda context, builder, _, args: builder.sitofp(args[0], vector)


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
                _tile(sums, words, top * depth, weights.pairs, column * depth, depth)
                for r in range(min(ROWS, size - top)):
                    scaled = float_times(_floats(load(sums, r * COLUMNS)), splat(out, steps[top + r]))
                    store(out, (first + top + r) * width + column, float_plus(float_times(scaled, scales), bias))
    return out
