"""The labelled domain tables that models are trained on; docs/models.md gives their columns."""

import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np

from fragindex.accuracy.lineage import lineage
from fragindex.alphabet import letters_of
from fragindex.arrays import Bytes, Floats
from fragindex.chain import Chain

HELD_PERCENT = 20  # of SCOPe's train folds, which the network never sees: they tune it and fit the judge
LARGEST_HELD = 100  # representatives; the commonest folds are too useful to hold back, and would outvote the rest
WORD = 10  # residues; a CATH domain with several such words of a held SCOPe domain is of the same fold


@dataclass(frozen=True)
class Domain:
    name: str
    label: str
    representative: bool  # in the non-redundant set
    sequence: str
    atoms: Floats  # (residue, atom, axis): CA alone, or N, CA and C

    @cached_property
    def ca(self) -> Floats:
        return np.ascontiguousarray(self.atoms[:, self.atoms.shape[1] // 2])

    @cached_property
    def letters(self) -> Bytes:
        return letters_of(self.sequence)

    @property
    def chain(self) -> Chain:
        backbone = np.full((len(self.sequence), 3, 3), np.nan, np.float32)
        backbone[:, slice(None) if self.atoms.shape[1] == 3 else slice(1, 2)] = self.atoms
        return Chain(self.name, self.sequence, backbone)

    @property
    def words(self) -> set[str]:
        words = (self.sequence[i : i + WORD] for i in range(len(self.sequence) - WORD + 1))
        return {word for word in words if len(set(word)) > 5}


def read_domains(table: Path, where: str = "split = 'train'") -> list[Domain]:
    rows = duckdb.read_parquet(str(table)).filter(where).order("name").fetchnumpy()
    columns = (rows[name] for name in ("name", "label", "benchmark", "sequence", "steps"))
    return [
        Domain(name, label, bool(representative), sequence, _atoms(steps, len(sequence)))
        for name, label, representative, sequence, steps in zip(*columns, strict=True)
    ]


def _atoms(steps: np.ndarray, residues: int) -> Floats:
    return (steps.reshape(-1, 3).cumsum(0) / 100).astype(np.float32).reshape(residues, -1, 3)


def held_labels(scope: list[Domain], cath: list[Domain]) -> set[str]:
    """Whole SCOPe folds, and the CATH superfamilies that hold the same proteins."""
    sizes = Counter(lineage(d.label)[3] for d in scope if d.representative)
    folds = {f for f, size in sizes.items() if size <= LARGEST_HELD and zlib.crc32(f.encode()) % 100 < HELD_PERCENT}
    held = [d for d in scope if lineage(d.label)[3] in folds]
    words = set().union(*(d.words for d in held))
    return {d.label for d in held} | {d.label for d in cath if len(d.words & words) >= 20}
