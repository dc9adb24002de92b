"""What a pair of chains must meet to be linked."""

from dataclasses import dataclass

from fragindex.errors import UsageError
from fragindex.hits import SIGNIFICANT

EVALUE, COVERAGE = SIGNIFICANT, 0.8


@dataclass(frozen=True)
class Thresholds:
    coverage: float = COVERAGE  # of both chains
    tmscore: float = 0.0  # by the alignment's length; 0 measures nothing

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= 1:
                raise UsageError(f"{name} must be from 0 to 1, not {value:g}.")
