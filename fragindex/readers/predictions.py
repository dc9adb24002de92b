"""Telling pLDDT from the B-factors whose column it borrows."""

import re
from typing import TYPE_CHECKING

import numpy as np

from fragindex.arrays import Floats
from fragindex.readers.headers import Header

if TYPE_CHECKING:
    import gemmi

_PROGRAMS = r"(?:alpha|colab|esm|open|omega|helix|uni)-?fold|protenix|(?<![a-z])(?:boltz|chai-?[12])(?![a-z])"
_IN_HEADER = re.compile(rf"{_PROGRAMS}|plddt|^parent +n/a", re.I | re.M)
_IN_FILE_NAME = re.compile(
    rf"{_PROGRAMS}|^AF-\w+-|^AF_AF|^MGYP\d|relaxed_(?:rank|model)_\d|^ranked_\d+$|^pred\.(?:model_idx|rank)_\d"
    r"|^fold_.*_model_\d$|_seed-\d+_sample-\d+",
    re.I,
)
_COMPUTED = re.compile(r"theoretical|predict|comput|silico|ab initio", re.I)
_DEFAULT_B = 20  # what gemmi and many converters put where the file has nothing


def plddt_of(b_factors: Floats, structure: "gemmi.Structure", header: Header, stem: str) -> Floats | None:
    """The C-alphas' column on a scale of 0 to 100, or None if it may hold anything else."""
    if _is_experimental(structure, header):
        return None
    if not (_IN_FILE_NAME.search(stem) or _IN_HEADER.search(header.provenance)):
        return None
    lowest, highest = b_factors.min(), b_factors.max()
    if not 0 <= lowest <= highest <= 100 or (lowest == highest and highest in (0, 1, _DEFAULT_B)):
        return None
    return (b_factors * (100 if highest <= 1 else 1)).astype(np.float32)


def _is_experimental(structure: "gemmi.Structure", header: Header) -> bool:
    """Crystal structures name the predictions that they started from, and keep their file names."""
    if header.method:
        return not _COMPUTED.search(header.method)
    return bool(header.resolution or structure.cell.is_crystal() or "REMARK   3" in header.provenance)
