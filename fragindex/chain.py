"""A protein chain, as read from a file or from an index."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fragindex.arrays import Floats, Integers

SHORTEST, LONGEST = 6, 50_000  # residues: one fragment, and well above titin
MAX_CA_STEP = 4.5  # Å; a longer step between consecutive C-alphas is a chain break


@dataclass(frozen=True, eq=False)
class Chain:
    name: str
    sequence: str  # upper-case ASCII letters
    backbone: Floats | None = None  # float32 Å, (residue, N CA C, axis); NaN for a missing N or C; None if no structure
    numbers: Integers | None = None  # the author's, int32; None counts from 1
    insertions: str = ""  # one code a residue, a space for none; empty if there are none at all
    plddt: Floats | None = None  # 0..100, only in files that are known to be predictions
    entry: str = ""
    chain: str = ""  # the author's chain id
    entity: str | None = None
    description: str | None = None
    organism: str | None = None
    taxon: int | None = None
    method: str | None = None
    resolution: float | None = None

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def ca(self) -> Floats:
        """C-alphas; no rows for a sequence alone."""
        return np.empty((0, 3), np.float32) if self.backbone is None else np.ascontiguousarray(self.backbone[:, 1])

    @property
    def author_numbers(self) -> Integers:
        return np.arange(1, len(self) + 1, dtype=np.int32) if self.numbers is None else self.numbers

    @property
    def residue_ids(self) -> list[str]:
        """Author numbers with their insertion codes, such as 82A."""
        codes = self.insertions or " " * len(self)
        return [f"{number}{code}".rstrip() for number, code in zip(self.author_numbers.tolist(), codes, strict=True)]

    def take(self, residues: Integers, name: str) -> Self:
        """These residues alone, by their places in the chain."""
        return replace(
            self,
            name=name,
            sequence="".join(self.sequence[i] for i in residues),
            backbone=None if self.backbone is None else self.backbone[residues],
            numbers=self.author_numbers[residues],
            insertions=self.insertions and "".join(self.insertions[i] for i in residues),
            plddt=None if self.plddt is None else self.plddt[residues],
        )
