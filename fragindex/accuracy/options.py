"""What a user can ask of an evaluation."""

from dataclasses import dataclass

from fragindex.errors import UsageError

MIN_MEMBERS, QUERIES = 25, 1000
COMPARED = 30_000  # chains whose profiles are compared pair by pair, which takes a few seconds


@dataclass(frozen=True)
class EvaluationOptions:
    mode: str = "combined"
    queries: int = QUERIES
    min_members: int = MIN_MEMBERS

    def __post_init__(self) -> None:
        if self.queries < 0:
            raise UsageError(f"queries must be 0 or more, not {self.queries}.")
        if not 2 <= self.min_members < 2**31:
            raise UsageError(f"min-members must be 2 or more, not {self.min_members}.")
