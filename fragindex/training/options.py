"""What a user can ask of training."""

import re
from dataclasses import dataclass

from fragindex.errors import UsageError

CLUSTER_COUNTS = (15, 20, 25, 30)
MOST_CLASSES = 512  # that an index can number
MOST_GROUPS = 10


def _check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{name} must be from {least} to {most}, not {value}.")


@dataclass(frozen=True)
class TrainOptions:
    k: int = 6  # residues in a fragment
    classes: int | None = None  # None lets the evidence choose
    starts: int = 3  # of EM, at the chosen number of classes
    torsion_error: float = 0.4  # radians
    clusters: int = 20  # of tetramers
    alphabet: str = "published"  # or "search", or the most groups at each place, as in "4.6.8.4"
    seed: int = 0

    def __post_init__(self) -> None:
        _check_range("k", self.k, 1, 12)
        _check_range("classes", 1 if self.classes is None else self.classes, 1, MOST_CLASSES)
        _check_range("starts", self.starts, 1, 1000)
        _check_range("torsion-error (in radians)", self.torsion_error, 0, 1.5)
        _check_range("seed", self.seed, 0, 2**32 - 1)
        if self.clusters not in CLUSTER_COUNTS:
            raise UsageError(f"clusters must be one of {', '.join(map(str, CLUSTER_COUNTS))}, not {self.clusters}.")
        if not re.fullmatch(r"published|search|([3-9]|10)(\.([3-9]|10)){3}", self.alphabet):
            raise UsageError(
                f"alphabet must be published, search, or four counts from 3 to {MOST_GROUPS} such as 4.6.8.4, "
                f"not {self.alphabet!r}."
            )

    @property
    def most_groups(self) -> list[int]:
        """At each place of a tetramer; none for the published alphabet."""
        known = {"published": [], "search": [MOST_GROUPS] * 4}
        return known[self.alphabet] if self.alphabet in known else [int(size) for size in self.alphabet.split(".")]
