"""Alignments as text: M pairs two residues, I passes over the query's, and D over the target's."""

import re
from collections.abc import Iterable

import numpy as np

from fragindex.arrays import Integers


def _steps(cigar: str) -> str:
    return "".join(step * int(count) for count, step in re.findall(r"(\d+)(\D)", cigar))


def path_of(cigar: str, qstart: int, tstart: int) -> Integers:
    """Rows of (query residue, target residue), counted from zero. The starts count from one, as in a hit."""
    steps = np.frombuffer(_steps(cigar).encode(), np.uint8)
    places = np.stack(((steps != ord("D")).cumsum() + qstart, (steps != ord("I")).cumsum() + tstart), axis=1)
    return (places[steps == ord("M")] - 2).astype(np.int32)


def gapped(residues: Iterable[str], cigar: str, gap: str) -> list[str]:
    """One row of an alignment: `residues` from its first aligned one on, and a dash for each step that is `gap`."""
    left = iter(residues)
    return ["-" if step == gap else next(left) for step in _steps(cigar)]


def anchored(residues: str, cigar: str) -> str:
    """A target's row in A3M, where a residue that faces none of the query is in lower case."""
    row = zip(gapped(residues, cigar, "I"), _steps(cigar), strict=True)
    return "".join(residue.lower() if step == "D" else residue for residue, step in row)
