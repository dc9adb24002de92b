"""What an evaluation reads from the catalogue, and the tables that it fills."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from fragindex.arrays import Integers
from fragindex.store import database
from fragindex.store.database import Relation
from fragindex.store.history import EVALUATIONS, History
from fragindex.store.rows import Row
from fragindex.store.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Labelled:
    """The chains that have labels, shuffled: the first so many are a fair sample, whatever the order of indexing."""

    names: list[str]
    labels: list[str]
    sequences: list[str]
    segments: Integers  # places in the snapshot's list
    rows: Integers


def labelled_chains(snapshot: Snapshot) -> Labelled:
    with snapshot.cursor() as cursor:
        found = cursor.execute(
            """SELECT name, label, sequence, list_position(?::TEXT[], segment) - 1 AS segment, row
            FROM labels JOIN chains USING (name) JOIN places USING (digest) ORDER BY md5_number(name)""",
            [[segment.segment for segment in snapshot.segments]],
        ).fetchnumpy()
    names, labels, sequences = (found[column].tolist() for column in ("name", "label", "sequence"))
    return Labelled(names, labels, sequences, found["segment"], found["row"])


def _plain(value: object) -> object:
    """NULL for a figure that is not defined."""
    return (None if isnan(value) else round(float(value), 6)) if isinstance(value, float) else value


class Figures:
    """One evaluation's rows, in temporary tables like those of results.duckdb."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.cursor = snapshot, snapshot.cursor()
        self.cursor.execute(database.script("results", temporary=True))

    def add(self, table: str, rows: Sequence[Row]) -> None:
        database.insert(self.cursor, table, [{name: _plain(value) for name, value in row.items()} for row in rows])

    def finish(self) -> None:
        self.cursor.execute(database.script("evaluating", temporary=True))

    def record(self) -> int | None:
        return History(self.snapshot).keep(self.cursor, EVALUATIONS)

    def relation(self, table: str) -> Relation:
        return self.cursor.sql(f"FROM {database.identifier(table)}")
