"""What a user can ask of a search."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches

from fragindex.errors import UsageError

MODES = ("combined", "structure", "sequence")
PREFILTERS = ("profile", "stc", "none")
MIN_PLDDT = 60.0
EXACT_KEYS = 150_000  # an index with more profiles is searched through clusters of them


def check_choice(what: str, given: str, known: Collection[str]) -> None:
    if given not in known:
        near = get_close_matches(str(given).lower(), known, 1)
        hint = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(known)}."
        raise UsageError(f"There is no {what} {given!r}. {hint}")


def check_plddt(min_plddt: float) -> float:
    if not (min_plddt == 0 or 1 < min_plddt <= 100):
        raise UsageError(f"min-plddt is on the scale from 0 to 100, so {min_plddt:g} cannot be meant.")
    return min_plddt


@dataclass(frozen=True)
class SearchOptions:
    mode: str = "combined"
    prefilter: str | None = None  # None for the model's default
    evalue: float = 10.0
    max_hits: int | None = None
    condition: str | None = None
    min_plddt: float = MIN_PLDDT

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, MODES)
        if self.prefilter is not None:
            check_choice("prefilter", self.prefilter, PREFILTERS)
        if not self.evalue > 0:
            raise UsageError(f"The E-value cut-off must be above 0, not {self.evalue:g}.")
        if self.max_hits is not None and not 1 <= self.max_hits < 2**63:
            raise UsageError(f"max-hits must be 1 or more, not {self.max_hits}.")
        check_plddt(self.min_plddt)
