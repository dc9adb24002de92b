"""The records that searches and alignments give. docs/results.md explains their fields."""

from dataclasses import dataclass
from typing import Any, Self

SIGNIFICANT = 0.01  # E-value


@dataclass(frozen=True)
class Record:
    @classmethod
    def names(cls) -> list[str]:
        return list(cls.__dataclass_fields__)

    @classmethod
    def of(cls, row: dict[str, Any]) -> Self:
        return cls(*(row.get(name) for name in cls.names()))


@dataclass(frozen=True)
class Hit(Record):
    """One aligned range."""

    query: str
    target: str
    rank: int
    range: int
    evalue: float
    bits: float
    prob: float
    fident: float
    alnlen: int
    qstart: int
    qend: int
    qlen: int
    tstart: int
    tend: int
    tlen: int
    cigar: str
    tlabel: str | None
    tdescription: str | None
    qtmscore: float | None  # this and the rest are None until the results are measured
    ttmscore: float | None
    alntmscore: float | None
    rmsd: float | None
    lddt: float | None
    u: list[float] | None
    t: list[float] | None

    @property
    def significant(self) -> bool:
        return self.evalue <= SIGNIFICANT

    @property
    def motion(self) -> list[list[float]] | None:
        """[u|t], the three rows of the matrix that moves the target onto the query."""
        return [[*self.u[3 * n : 3 * n + 3], self.t[n]] for n in range(3)] if self.u and self.t else None


@dataclass(frozen=True)
class Assignment(Record):
    """A query's likeliest superfamily, and how well that superfamily is told from others."""

    query: str
    superfamily: str  # "none" without a significant hit to a labelled chain
    description: str | None
    target: str | None
    evalue: float | None
    prob: float | None
    members: int | None
    integrity: float | None
    acc1: float | None
    acc3: float | None
    search_integrity: float | None
    search_acc1: float | None
    search_acc3: float | None

    def __str__(self) -> str:
        if self.target is None:
            return "Superfamily: none, as no hit to a labelled chain is significant."
        name = self.superfamily + (f" ({self.description})" if self.description else "")
        methods = ("search", self.search_integrity, self.search_acc1), ("STC profile", self.integrity, self.acc1)
        figures = [f" By {by}: integrity {a:.2f}, accuracy {b:.2f}." for by, a, b in methods if None not in (a, b)]
        return f"Superfamily: {name}, from {self.target} at E-value {self.evalue:.2g}." + "".join(figures)


@dataclass(frozen=True)
class Domain(Record):
    """A region of a query, with the best significant hit that covers it."""

    query: str
    domain: int
    qfirst: str
    qlast: str
    superfamily: str | None
    description: str | None
    target: str
    evalue: float
    prob: float
    qstart: int
    qend: int

    def __str__(self) -> str:
        name = " ".join(filter(None, (self.superfamily or "no label", self.description and f"({self.description})")))
        return f"Residues {self.qfirst}-{self.qlast}: {name}, from {self.target} at E-value {self.evalue:.2g}."
