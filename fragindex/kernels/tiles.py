"""A tile of an integer matrix product, whose sums stay in registers. Each 32-bit word holds two numbers, or four."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from fragindex.kernels.dense import COLUMNS, ROWS
from fragindex.kernels.dots import BYTE, PATHS, SHORT, WORD, choose_path, in_fours, pair_sums
from fragindex.kernels.lanes import address, call, features, pick, read, spread, write

# For the words in a vector, the instruction that adds up each word's two products.
PAIRS = {16: "llvm.x86.avx512.pmaddw.d.512", 8: "llvm.x86.avx2.pmadd.wd"}
Step = Callable[[ir.IRBuilder, str, ir.Value, ir.Value, ir.Value], ir.Value]


def _add_pairs(builder: ir.IRBuilder, path: str, total: ir.Value, ours: ir.Value, theirs: ir.Value) -> ir.Value:
    words, count = total.type, 2 * total.type.count
    sides = [builder.bitcast(side, ir.VectorType(SHORT, count)) for side in (ours, theirs)]
    if words.count in PAIRS:
        return builder.add(total, call(builder, PAIRS[words.count], words, *sides))
    products = builder.mul(*(builder.sext(side, ir.VectorType(WORD, count)) for side in sides))
    halves = (pick(builder, products, products, list(range(first, count, 2))) for first in (0, 1))
    return builder.add(total, builder.add(*halves))


def _add_quads(builder: ir.IRBuilder, path: str, total: ir.Value, ours: ir.Value, theirs: ir.Value) -> ir.Value:
    """Our bytes are 0..127, and theirs are signed."""
    width, instruction = PATHS[path]
    sides = [builder.bitcast(side, ir.VectorType(BYTE, width)) for side in (ours, theirs)]
    if in_fours(path):
        return call(builder, instruction, total.type, total, *sides)
    pairs = pair_sums(builder, instruction, *sides)
    return _add_pairs(builder, path, total, pairs, pairs.type([1] * pairs.type.count))


def _tile(step: Step) -> Any:
    def typed(_: Any, sums: Any, x: Any, x_at: Any, weights: Any, weights_at: Any, depth: Any) -> Any:
        """ROWS rows of x, of `depth` words each, times weights that lie as (word of inputs, output in the tile)."""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            path = choose_path(features(context))
            width = PATHS[path][0] // 4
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
                            word = builder.gep(inputs, [builder.add(builder.mul(depth, index(r)), loop.index)])
                            ours = spread(builder, builder.load(word), width)
                            theirs = read(builder, builder.gep(line, [index(c)]), vector)
                            builder.store(step(builder, path, builder.load(total), ours, theirs), total)
                    for (r, c), total in zip(cells, totals, strict=True):
                        write(builder, builder.gep(out, [index(r * COLUMNS + c)]), builder.load(total))

        return types.void(sums, x, types.intp, weights, types.intp, types.intp), emit

    return intrinsic(typed)


tile_of_shorts, tile_of_bytes = _tile(_add_pairs), _tile(_add_quads)
