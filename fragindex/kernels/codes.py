"""Class bytes, packed for storage and unpacked for the aligner."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from fragindex.arrays import Bytes
from fragindex.encoded import NIBBLES, PLAIN, Encoded
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import LANES, Lanes, address, pick, read, store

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


@inlined
def residues(chains: Encoded, n: int, classes: int) -> tuple[Bytes, Bytes]:
    """The class bytes and letters of chain n."""
    a, b = chains.starts[n], chains.starts[n + 1]
    return unpack(chains.codes[a:b], chains.coding, classes), chains.letters[a:b]
