"""Which residues of a model make up one chain."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fragindex.arrays import Integers
from fragindex.chain import SHORTEST
from fragindex.readers.traces import Trace, bonded


@dataclass
class Polymer:
    id: str
    segment: str
    rows: Integers  # of the trace


def polymers_of(trace: Trace, ids: list[str], segments: list[str]) -> list[Polymer]:
    """Takes the chain id and the segment id of each part of the model."""
    numbers = trace.atoms.resnums[trace.sites]
    new_part, going_back = trace.parts[1:] != trace.parts[:-1], numbers[1:] < numbers[:-1]
    if len(numbers) > 1 and not (new_part | going_back).any():
        return [Polymer(ids[trace.parts[0]], segments[trace.parts[0]], np.arange(len(numbers)))]
    bonds = bonded(trace.backbone[:, 1])
    starts = new_part | (going_back & ~bonds)
    residue_ids = numbers.astype(np.int64) * 256 + trace.atoms.icodes[trace.sites]
    polymers: list[Polymer] = []
    latest: dict[str, Polymer] = {}
    for start, end in pairwise([0, *(np.flatnonzero(starts) + 1).tolist(), len(numbers)] if len(numbers) else []):
        part = trace.parts[start]
        piece = Polymer(ids[part], segments[part], np.arange(start, end))
        before = latest.get(piece.id)
        attached = before is not None and before.rows[-1] == start - 1 and bonds[start - 1]
        if not attached and _is_ligand(trace, piece, follows=before is not None):
            continue
        if before is not None and (attached or _continues(trace, before, piece, residue_ids)):
            before.rows = np.concatenate([before.rows, piece.rows])
        else:
            polymers.append(piece)
            latest[piece.id] = piece
    return _named_by_segment(polymers)


def _is_ligand(trace: Trace, piece: Polymer, follows: bool) -> bool:
    length = len(piece.rows)
    if follows:
        return length == 1 or (length < SHORTEST and bool(trace.hetero[piece.rows].all()))
    return length == 1 and bool(trace.hetero[piece.rows].all())


def _continues(trace: Trace, before: Polymer, piece: Polymer, residue_ids: Integers) -> bool:
    """Some programs write TER at every missing loop; others write one chain id, or none, for every molecule."""
    after_ter = trace.parts[before.rows[-1]] != trace.parts[piece.rows[0]]
    if piece.segment != before.segment or (after_ter and not piece.id):
        return False
    reused = np.isin(residue_ids[piece.rows], residue_ids[before.rows]).sum()
    return bool(2 * reused < min(len(piece.rows), len(before.rows)))


def _named_by_segment(polymers: list[Polymer]) -> list[Polymer]:
    """Simulations tell molecules apart by segment id alone."""
    segments = Counter(chain for chain, _ in {(polymer.id, polymer.segment) for polymer in polymers})
    for polymer in polymers:
        if segments[polymer.id] > 1 and polymer.segment:
            polymer.id = polymer.segment
    return polymers
