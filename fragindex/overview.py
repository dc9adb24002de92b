"""A query's hits as a person first wants to see them: the best few, with targets of one sequence folded into one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

from fragindex.search.measuring import measure_hits
from fragindex.store.run import Run

SIGNIFICANT = 0.01  # E-value


@dataclass(frozen=True)
class Line:
    target: str
    range: int
    evalue: float
    prob: float
    alntmscore: float | None
    fident: float
    qfirst: str
    qlast: str
    tfirst: str
    tlast: str
    tlabel: str | None
    tdescription: str | None
    others: int  # further targets with this one's sequence

    @property
    def significant(self) -> bool:
        return self.evalue <= SIGNIFICANT


@dataclass(frozen=True)
class Overview:
    query: str
    length: int
    found: int
    rows: list[Line]
    hidden: int  # targets that no row stands for


def overviews(run: Run, threads: int, queries: int, targets: int) -> Iterator[Overview]:
    shown = run.fold_targets(queries, targets)
    measure_hits(run, threads, shown)
    names = [field.name for field in fields(Line)][:-1]
    crowds = {(row["query"], row["target"]): row["crowd"] for row in run.rows("FROM folded")}
    lines: dict[str, list[Line]] = {}
    for query, *values in run.details(["query", *names], shown).fetchall():
        lines.setdefault(query, []).append(Line(*values, crowds[query, values[0]] - 1))  # type: ignore[call-arg]
    listed = "SELECT query, length(sequence) AS length, found FROM queries WHERE query NOT NULL ORDER BY number LIMIT ?"
    for row in run.rows(listed, [queries]):
        rows = lines.get(row["query"], [])
        yield Overview(**row, rows=rows, hidden=row["found"] - sum(1 + line.others for line in rows if line.range == 1))
