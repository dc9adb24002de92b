"""Chains as the kernels read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers

# How a residue's class bytes are packed into a row of codes.
PLAIN = 0  # one byte a class
NIBBLES = 1  # the top four of each byte's seven bits
SPARSE = 2  # the likeliest classes alone, each as 16 bits: its number, then its byte

PROFILE, KEY = 128, 160  # a key is a learned profile, then an STC profile padded with zeros
PROFILE_LENGTH, STC_LENGTH = 360, 200  # of each piece of a key, as a vector of signed bytes


class Encoded(NamedTuple):
    """One chain or many, end to end. Chain n has residues starts[n]:starts[n + 1], and likewise parts."""

    codes: Bytes
    coding: int
    letters: Bytes
    ca: Floats  # no rows if these are sequences alone
    starts: Integers
    parts: Integers  # int32 rows of (first residue, end, size); a part may leave out residues between those
    keys: Integers  # int8, one row a part
    commonness: Floats  # how readily each part aligns with other folds
    part_starts: Integers


def end_to_end(chains: Sequence[Encoded]) -> Encoded:
    """Of single chains with one coding."""
    codes, codings, letters, ca, _, parts, keys, commonness, _ = zip(*chains, strict=True)
    starts, part_starts = (np.cumsum([0, *map(len, arrays)]) for arrays in (letters, parts))
    join = np.concatenate
    return Encoded(
        join(codes), codings[0], join(letters), join(ca), starts, join(parts), join(keys), join(commonness), part_starts
    )
