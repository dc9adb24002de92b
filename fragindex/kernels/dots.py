"""Byte dot products of one target residue with 32 query residues. LLVM does not find these instructions by itself.

Target bytes are 0..127 and query bytes are signed, so no instruction saturates, and every path gives the same sums
modulo 2**16. The query's bytes lie as (quad of classes, lane, class in the quad).
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from fragindex.kernels.lanes import INDEX, LANES, Lanes, address, call, features, pick, read, spread

CHUNK = 32  # classes a call
BYTE, SHORT, WORD = ir.IntType(8), ir.IntType(16), ir.IntType(32)

# The feature that a path needs, the bytes in one of its vectors, and its instruction; best first.
PATHS = {
    "avx512vnni": (64, "llvm.x86.avx512.vpdpbusd.512"),
    "avx512bw": (64, "llvm.x86.avx512.pmaddubs.w.512"),
    "avxvnni": (32, "llvm.x86.avx512.vpdpbusd.256"),
    "avx2": (32, "llvm.x86.avx2.pmadd.ub.sw"),
    "dotprod": (16, "llvm.aarch64.neon.sdot.v4i32.v16i8"),
    "portable": (16, ""),
}


def choose_path(available: set[str]) -> str:
    return next((path for path in PATHS if path in available), "portable")


def in_fours(path: str) -> bool:
    """Whether its instruction adds four products to each word of a running sum."""
    return "dpbusd" in PATHS[path][1] or "sdot" in PATHS[path][1]


def pair_sums(builder: ir.IRBuilder, instruction: str, target: ir.Value, query: ir.Value) -> ir.Value:
    """Products of bytes, with each two neighbours added up."""
    shorts = ir.VectorType(SHORT, query.type.count // 2)
    if instruction:
        return call(builder, instruction, shorts, target, query)
    target, query, eight = builder.bitcast(target, shorts), builder.bitcast(query, shorts), shorts([8] * shorts.count)
    low, high = ([builder.ashr(x, eight) for x in pair] for pair in
                 ((builder.shl(target, eight), builder.shl(query, eight)), (target, query)))  # fmt: skip
    return builder.add(builder.mul(*low), builder.mul(*high))


def emit_dots(builder: ir.IRBuilder, path: str, query: ir.Value, target: ir.Value) -> ir.Value:
    """The IR of `dots`, from a byte pointer into the query and a vector of the target's 32 bytes."""
    width, instruction = PATHS[path]
    raw, shorts, words = (ir.VectorType(kind, width * 8 // kind.width) for kind in (BYTE, SHORT, WORD))
    quads = builder.bitcast(target, ir.VectorType(WORD, CHUNK // 4))
    pieces = []
    for first in range(0, 4 * LANES, width):
        total = words(None) if in_fours(path) else shorts(None)
        for quad in range(CHUNK // 4):
            ours = builder.bitcast(spread(builder, builder.extract_element(quads, INDEX(quad)), words.count), raw)
            theirs = read(builder, builder.gep(query, [INDEX(quad * 4 * LANES + first)]), raw)
            if in_fours(path):
                total = call(builder, instruction, words, total, ours, theirs)
            else:
                total = builder.add(total, pair_sums(builder, instruction, ours, theirs))
        if not in_fours(path):
            total = builder.bitcast(total, words)
            total = builder.add(total, builder.lshr(total, words([16] * words.count)))
        pieces.append(total)
    while len(pieces) > 1:
        joined = list(range(2 * pieces[0].type.count))
        pieces = [pick(builder, a, b, joined) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    halves = builder.bitcast(pieces[0], ir.VectorType(SHORT, 2 * LANES))
    return pick(builder, halves, halves, list(range(0, 2 * LANES, 2)))


@intrinsic
def dots(_: Any, rows: Any, at: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_dots(builder, choose_path(features(context)), address(context, builder, rows, *args[:2]), args[2])

    return Lanes(types.int16)(rows, types.intp, target), emit
