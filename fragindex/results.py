"""What a search returns."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

from fragindex.columns import GEOMETRY, HIT_FORMATS, chosen_columns, format_of
from fragindex.overview import Overview, overviews
from fragindex.search.measuring import measure_hits
from fragindex.store.database import Relation
from fragindex.store.run import Run
from fragindex.store.tables import stream_table, write_table

Columns = str | Sequence[str] | None


@dataclass(frozen=True)
class Hit:
    """One aligned range. docs/results.md explains each field."""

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


class Results:
    """Hits in order: by query, then best target first, then a target's best range first."""

    def __init__(self, run: Run, threads: int) -> None:
        self._run, self._threads = run, threads

    def _value(self, query: str) -> Any:
        return next(iter(self._run.rows(query)[0].values()))

    @property
    def run(self) -> int | None:
        """Its number in the index's record, if it was recorded."""
        return self._value("SELECT run FROM runs") or None

    @property
    def queries(self) -> dict[str, int]:
        """For each query, how many targets it has under the cut-off, counting any that `max_hits` left out."""
        rows = self._run.rows("SELECT query, found FROM queries WHERE problem IS NULL ORDER BY number")
        return {row["query"]: row["found"] for row in rows}

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """What could not be searched, and why."""
        return self._run.problems()

    def measure(self) -> "Results":
        """Work out every hit's TM-scores, RMSD, lDDT and superposition."""
        measure_hits(self._run, self._threads)
        return self

    def relation(self, columns: Columns = None) -> Relation:
        """As a DuckDB relation, whose `df`, `pl` and `arrow` methods give pandas, Polars and Arrow."""
        return self._table(chosen_columns(columns), "tsv")

    def _table(self, columns: Sequence[str], format: str) -> Relation:
        where = "range = 1" if format == "m8" else "true"
        if any(column in GEOMETRY for column in columns):
            measure_hits(self._run, self._threads, where)
        return self._run.details(columns, where)

    def write(self, path: str | os.PathLike[str], columns: Columns = None) -> None:
        """In the format that the suffix names."""
        format = format_of(path := Path(path), HIT_FORMATS)
        self._run.refuse_to_overwrite(path)
        write_table(self._table(chosen_columns(columns, format), format), path, format)

    def stream(self, file: IO[bytes], format: str = "tsv", columns: Columns = None) -> None:
        stream_table(self._table(chosen_columns(columns, format), format), file, format)

    def overviews(self, queries: int, targets: int) -> Iterator[Overview]:
        """For so many of the first queries, so many of the best targets, with those of one sequence folded."""
        return overviews(self._run, self._threads, queries, targets)

    def _hits(self) -> Relation:
        return self._run.details(field.name for field in fields(Hit))

    def __len__(self) -> int:
        return self._value("SELECT count(*) FROM hits")

    def __iter__(self) -> Iterator[Hit]:
        return (Hit(*row) for row in self._hits().fetchall())

    def __getitem__(self, place: int | slice) -> Any:
        places = range(len(self))[place]
        if isinstance(places, int):
            return self[places : places + 1][0]
        first = min(places, default=0)
        rows = self._hits().limit(max(places, default=0) + 1 - first, first).fetchall()
        return [Hit(*rows[n - first]) for n in places]

    def __repr__(self) -> str:
        return f"<Results: {len(self)} ranges for {len(self.queries)} queries>"
