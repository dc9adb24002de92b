"""Published substitution scores."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from fragindex.alphabet import AMINO_ACIDS
from fragindex.arrays import Integers


@cache
def blosum62() -> Integers:
    """Over the amino acids and UNKNOWN. From Biopython's data file, as its reader is slow to import."""
    file = Path(find_spec("Bio").origin).parent / "Align/substitution_matrices/data/BLOSUM62"  # type: ignore[union-attr, arg-type]
    letters, *rows = (line.split() for line in file.read_text("ascii").splitlines() if not line.startswith("#"))
    places = [letters.index(letter) for letter in AMINO_ACIDS + "X"]
    return np.array([row[1:] for row in rows], np.int16)[np.ix_(places, places)]
