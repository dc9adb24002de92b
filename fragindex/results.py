"""What a search returns."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, overload

from fragindex.columns import GEOMETRY, HIT_FORMATS, HIT_TABLES, TOP, chosen_columns, format_of
from fragindex.hits import Assignment, Domain, Hit
from fragindex.overview import Overview, overviews, verdicts
from fragindex.search.measuring import measure_hits
from fragindex.search.options import check_choice
from fragindex.store import analytics
from fragindex.store.database import Relation
from fragindex.store.run import Run
from fragindex.store.tables import stream_table, write_table, write_text

if TYPE_CHECKING:
    from fragindex.superposing import Superposed

Columns = str | Sequence[str] | None


class Results:
    """Hits in order: by query, then best target first, then a target's best range first."""

    def __init__(self, run: Run, threads: int) -> None:
        self._run, self._threads = run, threads

    @property
    def run(self) -> int | None:
        """Its number in the index's record, if it was recorded."""
        return self._run.number

    @property
    def queries(self) -> dict[str, int]:
        """For each query, how many targets it has under the cut-off, counting any that `max_hits` left out."""
        return {row["query"]: row["found"] for row in self._run.found()}

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """What could not be searched, and why."""
        return self._run.problems()

    def assignments(self) -> list[Assignment]:
        """Each query's likeliest superfamily; none in an index without labels."""
        return [Assignment.of(row) for row in analytics.assignments(self._run, len(self.queries))]

    def domains(self) -> list[Domain]:
        """The regions of each query that its significant hits cover, each with its best hit."""
        return [Domain.of(row) for row in analytics.domains(self._run)]

    def measure(self) -> Self:
        """Work out every hit's TM-scores, RMSD, lDDT and superposition."""
        measure_hits(self._run, self._threads)
        return self

    def relation(self, columns: Columns = None) -> Relation:
        """As a DuckDB relation, whose `df`, `pl` and `to_arrow_table` methods give pandas, Polars and Arrow."""
        return self._table(columns, "tsv")

    def _table(self, columns: Columns, format: str) -> Relation:
        names, where = chosen_columns(columns, format), "range = 1" if format == "m8" else "true"
        if any(name in GEOMETRY for name in names):
            measure_hits(self._run, self._threads, where)
        return self._run.details(names, where)

    def write(self, path: str | os.PathLike[str], columns: Columns = None) -> None:
        """In the format that the suffix names."""
        format = format_of(path := Path(path), HIT_FORMATS)
        chosen_columns(columns, format)
        self._run.refuse_to_overwrite(path)
        if format == "html":
            from fragindex.report.search import search_report

            write_text(search_report(self._run, self._threads), path)
        elif format == "a3m":
            from fragindex.a3m import a3m

            write_text(a3m(self._run), path)
        else:
            write_table(self._table(columns, format), path, format)

    def stream(self, file: IO[bytes], format: str = "tsv", columns: Columns = None) -> None:
        """Write a table to an open binary file."""
        check_choice("table format", format, HIT_TABLES)
        stream_table(self._table(columns, format), file, format)

    def write_superposed(self, folder: str | os.PathLike[str], top: int = TOP) -> list["Superposed"]:
        """Each query's best targets, moved onto it, as mmCIF files in a new folder."""
        from fragindex.superposing import superpose_hits

        return superpose_hits(self._run, self._threads, Path(folder), top)

    def overviews(self, queries: int, targets: int) -> Iterator[Overview]:
        """For so many of the first queries, so many of the best targets, with those of one sequence folded."""
        return overviews(self._run, self._threads, queries, targets)

    def verdicts(self, queries: int) -> dict[str, list[str]]:
        """For so many of the first queries, their assignments and domains as sentences."""
        return verdicts(self._run, queries)

    def __len__(self) -> int:
        return len(self._run)

    def __iter__(self) -> Iterator[Hit]:
        return (Hit(*row) for row in self._run.hits(Hit.names()))

    @overload
    def __getitem__(self, place: int) -> Hit: ...

    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...

    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        places = range(len(self))[place]
        if isinstance(places, int):
            return self[places : places + 1][0]
        first = min(places, default=0)
        rows = list(islice(self._run.hits(Hit.names()), first, max(places, default=0) + 1))
        return [Hit(*rows[n - first]) for n in places]

    def __repr__(self) -> str:
        return f"<Results: {len(self)} ranges for {len(self.queries)} queries>"

    def _repr_html_(self) -> str:
        from fragindex.report.notebook import QUERIES, TARGETS, results_html

        return results_html(self.overviews(QUERIES, TARGETS), self.verdicts(QUERIES), len(self.queries))
