"""Parts of a file or chain, such as 1abc.cif:A:10-120."""

import os
import re
from typing import NamedTuple

import numpy as np

from fragindex.arrays import Integers
from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers.usable import length_problem

_RESIDUE = r"(-?[0-9]{1,9})\(?([A-Za-z]?)\)?"
_RANGE = re.compile(rf"{_RESIDUE}(?:[-–]{_RESIDUE})?")


class Residue(NamedTuple):
    number: int
    insertion: str = ""

    def __str__(self) -> str:
        return f"{self.number}{self.insertion}"


Range = tuple[Residue, Residue]


def split_selection(text: str) -> tuple[str, str | None, str | None]:
    """Path, chain id and ranges. The longest path that exists wins; FILE::10-120 names no chain."""
    readings = [text.rsplit(":", colons) for colons in range(3)]
    found = (reading for reading in readings if reading[0] == "-" or os.path.lexists(reading[0]))
    path, chain, ranges = [*next(found, [text]), "", ""][:3]
    return path, chain or None, ranges or None


def cut(chain: Chain, ranges: str) -> Chain:
    """Ranges are in author numbering, and hold whatever lies between their ends in the file."""
    ranges = "".join(ranges.split())
    try:
        places = places_of(chain, [parse_range(text) for text in ranges.split(",")])
    except InputError as error:
        raise InputError(f"{chain.name}:{ranges}: {error}") from None
    if problem := length_problem(len(places)):
        raise InputError(f"{chain.name}:{ranges}: {problem}")
    return chain.take(places, f"{chain.name}:{ranges}")


def parse_range(text: str) -> Range:
    if not (match := _RANGE.fullmatch(text)):
        raise InputError(f'"{text}" is not a range of residues. Write 10-120, -5-20 or 10-82A,100-130.')
    first = Residue(int(match[1]), match[2])
    return first, Residue(int(match[3]), match[4]) if match[3] else first


def places_of(chain: Chain, ranges: list[Range], exact: bool = False) -> Integers:
    """Unless `exact`, an end that has no coordinates gives way to the nearest residue inside the range."""
    codes = [code.strip().upper() for code in chain.insertions or " " * len(chain)]
    residues = list(map(Residue, chain.author_numbers.tolist(), codes))
    return np.unique(np.concatenate([_span(residues, *ends, exact) for ends in ranges]))


def _span(residues: list[Residue], first: Residue, last: Residue, exact: bool) -> Integers:
    first, last = (Residue(end.number, end.insertion.upper()) for end in (first, last))
    inside = [place for place, residue in enumerate(residues) if first <= residue <= last]
    for end in (first, last):
        if end not in residues and (exact or end.insertion or not inside):
            raise InputError(f"there is no residue {end}; the chain runs from {residues[0]} to {residues[-1]}")
    start = residues.index(first) if first in residues else inside[0]
    if last in residues and last not in residues[start:]:
        raise InputError(f"residue {last} comes before residue {first} in the file")
    stop = residues.index(last, start) if last in residues else inside[-1]
    return np.arange(start, stop + 1)
