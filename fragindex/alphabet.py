"""Amino acids as small integers."""

import numpy as np

from fragindex.arrays import Bytes

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = 20
MASKED = 21  # added to the letter of a residue that may not be aligned; tables have one row for all of those
_CODES = bytes(AMINO_ACIDS.index(chr(byte)) if chr(byte) in AMINO_ACIDS else UNKNOWN for byte in range(256))


def letters_of(sequence: str) -> Bytes:
    return np.frombuffer(bytearray(sequence, "ascii").translate(_CODES), np.uint8)
