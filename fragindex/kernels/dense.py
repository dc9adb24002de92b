"""Layers in floats. Every row is summed in the same order, so a chain's result never depends on its batch."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from fragindex.arrays import Floats
from fragindex.kernels.jit import kernel
from fragindex.kernels.lanes import aligned, call, features, read, spread, write

ROWS, COLUMNS = 8, 32  # of a tile; layers' widths are multiples of COLUMNS
ZERO = np.float32(0)


@intrinsic
def add_tile(_: Any, out: Any, row: Any, column: Any, x: Any, x_row: Any, weights: Any) -> Any:
    """out[row:, column:] += x[x_row:] @ weights[:, column:] for one tile, whose sums stay in registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        width = COLUMNS if "avx512f" in features(context) else 8
        vector, index = ir.VectorType(ir.FloatType(), width), args[1].type
        sums, inputs, matrix = (context.make_array(signature.args[k])(context, builder, args[k]) for k in (0, 3, 5))

        def element(array: Any, first: Any, r: int, c: Any) -> Any:
            """Rows past the end stand for the last one, which is then worked out more than once, alike."""
            rows, stride = cgutils.unpack_tuple(builder, array.shape)
            at = builder.add(first, index(r))
            if r:
                at = builder.select(builder.icmp_signed("<", at, rows), at, builder.sub(rows, index(1)))
            return builder.gep(array.data, [builder.add(builder.mul(at, stride), c)])

        for offset in range(0, COLUMNS, width):
            left = builder.add(args[2], index(offset))
            places = [element(sums, args[1], r, left) for r in range(ROWS)]
            totals = [cgutils.alloca_once_value(builder, read(builder, place, vector)) for place in places]
            with cgutils.for_range(builder, builder.extract_value(inputs.shape, 1)) as loop:
                line = read(builder, element(matrix, loop.index, 0, left), vector)
                for r, total in enumerate(totals):
                    factor = spread(builder, builder.load(element(inputs, args[4], r, loop.index)), width)
                    added = call(builder, f"llvm.fmuladd.v{width}f32", vector, factor, line, builder.load(total))
                    builder.store(added, total)
            for place, total in zip(places, totals, strict=True):
                write(builder, place, builder.load(total))

    return types.void(out, types.intp, types.intp, x, types.intp, weights), emit


@kernel
def matrix(rows: int, columns: int) -> Floats:
    """An empty one whose rows start cache lines."""
    return aligned(rows * columns, np.float32).reshape(rows, columns)


@kernel
def linear(x: Floats, weights: Floats, bias: Floats, rectify: bool) -> Floats:
    width = len(bias)
    out, floor = matrix(len(x), width), np.float32(0 if rectify else -np.inf)
    for row in range(0, len(x), ROWS):
        for r in range(row, min(row + ROWS, len(x))):
            for c in range(width):
                out[r, c] = bias[c]
        for column in range(0, width, COLUMNS):
            add_tile(out, row, column, x, row, weights)
        for r in range(row, min(row + ROWS, len(x))):
            for c in range(width):
                out[r, c] = out[r, c] if out[r, c] > floor else floor
    return out


@kernel
def standardise(x: Floats) -> Floats:
    """Each row at zero mean and unit variance."""
    count, width = x.shape
    out = matrix(count, width)
    for r in range(count):
        total = squares = ZERO
        for c in range(width):
            total, squares = total + x[r, c], squares + x[r, c] * x[r, c]
        mean = total / np.float32(width)
        scale = np.float32(1 / np.sqrt(max(squares / width - mean * mean, 0) + 1e-5))
        for c in range(width):
            out[r, c] = (x[r, c] - mean) * scale
    return out
