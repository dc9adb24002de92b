"""Class bytes, packed for storage and unpacked for the aligner."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from fragindex.arrays import Bytes
from fragindex.encoded import NIBBLES, PLAIN, Encoded
from fragindex.kernels.jit import borrowing, inlined, kernel
from fragindex.kernels.lanes import INDEX, LANES, Lanes, address, call, pick, read, store

HALF = LANES // 2  # a byte of NIBBLES holds class c and class c + HALF of a chunk


@intrinsic
def nibbles(_: Any, codes: Any, at: Any) -> Any:
    """A chunk's class bytes, each in the middle of the eight values that its nibble stands for."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half, whole = ir.VectorType(ir.IntType(8), HALF), ir.VectorType(ir.IntType(8), LANES)
        packed = read(builder, address(context, builder, codes, *args), half)
        low, high = builder.shl(packed, half([3] * HALF)), builder.lshr(packed, half([1] * HALF))
        both = builder.and_(pick(builder, low, high, list(range(LANES))), whole([15 << 3] * LANES))
        return builder.or_(both, whole([4] * LANES))

    return Lanes(types.uint8)(codes, types.intp), emit


def packed(encoded: Encoded, coding: int, kept: int = 0) -> Encoded:
    return encoded._replace(codes=pack(encoded.codes, coding, kept), coding=coding)


def pack(vectors: Bytes, coding: int, kept: int = 0) -> Bytes:
    """`kept` is the number of classes that a SPARSE row holds."""
    if coding == PLAIN:
        return vectors
    if coding == NIBBLES:
        halves = (vectors >> 3).reshape(len(vectors), -1, 2, HALF)
        return (halves[:, :, 0] | halves[:, :, 1] << 4).astype(np.uint8).reshape(len(vectors), -1)
    return _sparse(vectors, kept).view(np.uint8)


@kernel
def _sparse(vectors: Bytes, kept: int) -> np.ndarray:
    out = np.zeros((len(vectors), kept), np.uint16)
    for i in range(len(vectors)):
        for c in range(vectors.shape[1]):
            if vectors[i, c] > out[i, kept - 1] & 127:
                k = kept - 1
                while k and vectors[i, c] > out[i, k - 1] & 127:
                    out[i, k], k = out[i, k - 1], k - 1
                out[i, k] = c << 7 | vectors[i, c]
    return out


@kernel
def unpack(codes: Bytes, coding: int, classes: int) -> Bytes:
    if coding == PLAIN and classes:
        return codes
    out = np.empty((len(codes), classes), np.uint8)
    if coding == NIBBLES:
        for chunk in range(out.size // LANES):
            store(out, chunk * LANES, nibbles(codes, chunk * HALF))
    elif classes:
        out[:] = 0
        for i in range(len(codes)):
            for k in range(0, codes.shape[1], 2):
                out[i, np.int64(codes[i, k + 1]) << 1 | codes[i, k] >> 7] |= codes[i, k] & 127
    return out


@intrinsic
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = builder.bitcast(address(context, builder, array, *args), ir.IntType(8).as_pointer())
        call(builder, "llvm.prefetch.p0", ir.VoidType(), place, INDEX(0), INDEX(2), INDEX(1))

    return types.void(array, types.intp), emit


@borrowing
def prefetch(array: Any, first: int, end: int) -> None:
    """Start to bring these rows from memory, or the first few thousand bytes of them."""
    width = array.strides[0] // array.itemsize
    for at in range(first * width, min(end * width, first * width + 6000 // array.itemsize), 64 // array.itemsize):
        _prefetch(array, at)


@borrowing
def prefetch_chain(chains: Encoded, n: int) -> None:
    """Candidates lie far apart, so each would otherwise be waited for."""
    prefetch(chains.keys, chains.part_starts[n], chains.part_starts[n + 1])
    prefetch(chains.letters, chains.starts[n], chains.starts[n + 1])
    prefetch(chains.codes, chains.starts[n], chains.starts[n + 1])


@inlined
def residues(chains: Encoded, n: int, classes: int) -> tuple[Bytes, Bytes]:
    """The class bytes and letters of chain n."""
    a, b = chains.starts[n], chains.starts[n + 1]
    return unpack(chains.codes[a:b], chains.coding, classes), chains.letters[a:b]
