"""What the store, the prefilter and the aligner ask of a model, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fragindex.alphabet import MASKED, letters_of
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.chain import SHORTEST, Chain
from fragindex.encoded import KEY, PLAIN, PROFILE, PROFILE_LENGTH, STC_LENGTH, Encoded
from fragindex.errors import InputError
from fragindex.kernels.contacts import part_means
from fragindex.kernels.evidence import WIDTH
from fragindex.kernels.refinement import Pull
from fragindex.models.judge import Judge
from fragindex.models.stc import Stc
from fragindex.work import Progress

PLDDT_WINDOW = 15  # residues over which confidence is averaged, so that a short loop stays with its domain
MASKED_SCORE = -2000
DECOY_STEP = 0.1  # Å
NO_PULL = Pull()


def masking(substitutions: Integers) -> Integers:
    """With a row and a column for MASKED."""
    return np.pad(substitutions, (0, 1), constant_values=MASKED_SCORE).astype(np.int16, order="C")


@dataclass(frozen=True, eq=False)
class Costs:
    substitutions: Integers  # int16 over the amino acids and UNKNOWN, less the offset
    opening: int
    extension: int

    @cached_property
    def table(self) -> Integers:
        return masking(self.substitutions)


@dataclass(frozen=True, eq=False)
class Scoring:
    """How one kind of query is compared with one kind of target."""

    name: str  # of its judges
    query_encoding: str
    target_encoding: str
    centre: int  # taken off each class byte
    costs: Costs
    stride: int = 1  # at which candidates are aligned
    tracing_stride: int = 1  # and at which the paths of the best are first looked for
    last_gaps: tuple[int, int] | None = None  # opening and extension, if those paths are made again, in a band
    pull: Pull = NO_PULL
    gate: float = 80.0  # the first judge's E-value up to which a candidate is refined, at the default cut-off or below
    prefilters: tuple[str, ...] = ("profile", "stc", "none")  # the default first
    stc_weight: float = 0.0  # of the STC profiles' cosine, beside the learned profiles'
    scans_letters: bool = False  # whether close matches of sequence are candidates, whatever the prefilter says


@dataclass(frozen=True)
class Packing:
    """How an encoding is stored."""

    coding: int
    kept: int = 0  # classes in a SPARSE row


def read_arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def confident_letters(chain: Chain, min_plddt: float) -> Bytes:
    """MASKED in stretches that a prediction is unsure of."""
    letters = letters_of(chain.sequence)
    if chain.plddt is not None:
        padded = np.pad(chain.plddt, PLDDT_WINDOW // 2, mode="reflect")
        letters[np.convolve(padded, np.ones(PLDDT_WINDOW), "valid") < min_plddt * PLDDT_WINDOW] += MASKED
    return letters


class Model(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stc = Stc(**read_arrays(folder / "stc.npz"))
        self._judges: dict[str, tuple[Judge, Judge]] = {}

    @abstractmethod
    def stored(self, structure: bool) -> dict[str, Packing]:
        """The encodings that an index keeps of a structure, or of a sequence alone; the default mode's first."""

    @abstractmethod
    def encode(self, chains: Sequence[Chain], letters: Sequence[Bytes], encoding: str) -> list[Encoded]:
        """One PLAIN `Encoded` for each chain, which does not depend on the others."""

    @abstractmethod
    def scoring(self, mode: str, structure_query: bool, structure_target: bool) -> Scoring | None:
        """None if such a pair cannot be compared in this mode."""

    def prepare(self, encoding: str, progress: Progress) -> None:  # noqa: B027
        """Fetch whatever the encoding needs, before any worker asks for it."""

    def letters(self, chain: Chain, min_plddt: float) -> Bytes:
        """What may be aligned of a chain. Raises InputError if the model can do nothing with it."""
        letters = confident_letters(chain, min_plddt)
        if np.count_nonzero(letters < MASKED) < SHORTEST:
            raise InputError(f"no stretch of this prediction has a pLDDT of {min_plddt:g} or more; see --min-plddt")
        return letters

    def judges(self, scoring: Scoring) -> tuple[Judge, Judge]:
        """The one that picks candidates to refine, and the one that has the last word."""
        if scoring.name not in self._judges:
            arrays = read_arrays(self.folder / f"judges-{scoring.name}.npz")
            first, last = (
                Judge(**{name.removeprefix(stage): values for name, values in arrays.items() if name.startswith(stage)})
                for stage in ("first.", "last.")
            )
            if any(judge.out.shape != (2, WIDTH + len(judge.hidden_bias)) for judge in (first, last)):
                raise InputError(f"{self.folder}: this model's judges weigh other evidence. Index the sources again.")
            self._judges[scoring.name] = first, last
        return self._judges[scoring.name]

    @cached_property
    def decoys(self) -> Encoded:
        """A domain of each of many folds. Only a model whose judges lean on the background has them."""
        arrays = read_arrays(self.folder / "decoys.npz")
        ca = (arrays.pop("steps").cumsum(0) * DECOY_STEP).astype(np.float32, order="C")
        return Encoded(coding=int(arrays.pop("coding")), ca=ca, **arrays)

    def assemble(
        self,
        chain: Chain,
        letters: Bytes,
        vectors: Bytes,
        parts: tuple[Integers, Integers] | None = None,
        learned: tuple[Floats, Floats] | None = None,
    ) -> Encoded:
        """`parts` are residues and their starts, by default the whole; `learned` their profiles and commonness."""
        members, starts = parts or (np.arange(len(letters)), np.array([0, len(letters)]))
        count = len(starts) - 1
        profiles, commonness = learned or (np.zeros((count, PROFILE), np.float32), np.zeros(count, np.float32))
        stc, keys = (
            self.stc.directions(part_means(self.stc.memberships(letters), members, starts)),
            np.zeros((count, KEY)),
        )
        keys[:, :PROFILE], keys[:, PROFILE : PROFILE + stc.shape[1]] = profiles * PROFILE_LENGTH, stc * STC_LENGTH
        spans = np.empty((count, 3), np.int32)
        spans[:, 0], spans[:, 1] = (
            np.minimum.reduceat(members, starts[:-1]),
            np.maximum.reduceat(members, starts[:-1]) + 1,
        )
        spans[:, 2] = starts[1:] - starts[:-1]
        whole, signed = np.array([0, len(letters)]), np.rint(np.minimum(np.maximum(keys, -127), 127)).astype(np.int8)
        return Encoded(vectors, PLAIN, letters, chain.ca, whole, spans, signed, commonness, np.array([0, count]))
