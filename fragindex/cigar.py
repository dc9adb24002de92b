"""Alignments as text: M pairs two residues, I passes over the query's, and D over the target's."""

import re

import numpy as np

from fragindex.arrays import Integers


def path_of(cigar: str, qstart: int, tstart: int) -> Integers:
    """Rows of (query residue, target residue), counted from zero. The starts count from one, as in a hit."""
    steps = np.frombuffer("".join(step * int(n) for n, step in re.findall(r"(\d+)(\D)", cigar)).encode(), np.uint8)
    places = np.stack(((steps != ord("D")).cumsum() + qstart, (steps != ord("I")).cumsum() + tstart), axis=1)
    return (places[steps == ord("M")] - 2).astype(np.int32)
