"""The papers' model: a fragment's classes follow from its amino acids, its torsions, or both."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes
from fragindex.chain import Chain
from fragindex.encoded import PLAIN, SPARSE, Encoded
from fragindex.errors import InputError
from fragindex.kernels.memberships import unit_bytes
from fragindex.models.mixture import Mixture, fragments_of, unbroken_starts
from fragindex.models.model import Costs, Model, Packing, Scoring, read_arrays

ENCODINGS = ("combined", "structure", "sequence")


def class_vectors(mixture: Mixture, chain: Chain, letters: Bytes) -> Bytes:
    """A fragment's unit vector lies at its middle residue. Residues that are the middle of none have zeros."""
    starts, fragments = fragments_of(letters, chain.backbone if mixture.sees_torsions else None, mixture.size)
    vectors = np.zeros((len(letters), mixture.width), np.uint8)
    memberships = mixture.memberships(fragments.words, mixture.moments(fragments))[0]
    vectors[starts + (mixture.size - 1) // 2] = unit_bytes(memberships)
    return vectors


def check_fragments(chain: Chain, letters: Bytes, size: int) -> None:
    """Raises InputError if the chain has none."""
    if chain.backbone is None:
        if not len(fragments_of(letters, None, size)[0]):
            raise InputError(f"no {size} known amino acids in a row, which the classic model needs")
    elif np.isnan(chain.backbone).any(axis=(1, 2)).all():
        raise InputError("no N and C atoms, so no torsions for the classic model; the context model needs only CA")
    elif not len(unbroken_starts(chain.backbone, size)):
        raise InputError(f"no {size} bonded residues with N, CA and C atoms, so no torsions for the classic model")


class ClassicModel(Model):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.mixtures: dict[str, Mixture] = {}
        self._packings: dict[str, Packing] = {}
        self.scorings: dict[str, Scoring] = {}
        for name in ENCODINGS:
            arrays = read_arrays(folder / f"classes-{name}.npz")
            (offset, opening, extension), kept = arrays.pop("costs").tolist(), int(arrays.pop("kept"))
            self.mixtures[name] = mixture = Mixture(**arrays)
            self._packings[name] = Packing(SPARSE, kept) if 2 * kept < mixture.width else Packing(PLAIN)
            offsets = np.full((UNKNOWN + 1, UNKNOWN + 1), -offset, np.int16)
            self.scorings[name] = Scoring(
                name, name, name, 0, Costs(offsets, opening, extension), prefilters=("stc", "none")
            )

    def stored(self, structure: bool) -> dict[str, Packing]:
        return self._packings if structure else {"sequence": self._packings["sequence"]}

    def scoring(self, mode: str, structure_query: bool, structure_target: bool) -> Scoring | None:
        if structure_query and structure_target:
            return self.scorings[mode]
        return None if mode == "structure" else self.scorings["sequence"]

    def letters(self, chain: Chain, min_plddt: float) -> Bytes:
        letters = super().letters(chain, min_plddt)
        check_fragments(chain, letters, self.mixtures["sequence"].size)
        return letters

    def encode(self, chains: Sequence[Chain], letters: Sequence[Bytes], encoding: str) -> list[Encoded]:
        return [
            self.assemble(chain, own, class_vectors(self.mixtures[encoding], chain, own))
            for chain, own in zip(chains, letters, strict=True)
        ]
