"""The stretch of a chain that is first aligned for one of its parts, as one integer that sorts by chain."""

from typing import Any

import numpy as np

from fragindex.arrays import Integers

WHOLE, MARGIN = 320, 25  # residues: a chain up to this long is aligned whole; a longer one around the part
BITS = 17  # for a residue's place


def windows_of(chains: int | Integers, lengths: int | Integers, parts: Integers) -> Integers:
    margins = np.where(np.asarray(lengths) <= WHOLE, WHOLE, MARGIN)
    firsts, ends = np.maximum(parts[:, 0] - margins, 0), np.minimum(parts[:, 1] + margins, lengths)
    return (np.asarray(chains, np.int64) << BITS | firsts) << BITS | ends


def chain_of(windows: Integers) -> Integers:
    return windows >> 2 * BITS


def bounds(windows: Any) -> tuple[Any, Any]:
    """First residues and ends."""
    return windows >> BITS & 2**BITS - 1, windows & 2**BITS - 1
