"""One search's rows, in temporary tables beside the catalogue that it searched."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from fragindex import __version__
from fragindex.columns import DERIVED, GEOMETRY, GEOMETRY_DIGITS
from fragindex.store import database
from fragindex.store.database import Connection, Relation
from fragindex.store.gathering import Gathering
from fragindex.store.naming import settle_names
from fragindex.store.ranking import Columns
from fragindex.store.rows import Row
from fragindex.store.snapshot import Snapshot
from fragindex.store.tables import check_destination
from fragindex.work import batches

TABLES = ("runs", "queries", "targets", "hits")
BUFFERED = 20_000  # ranges


class Run:
    """Making the tables costs more than searching for one query, so they are made when they are first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._cursor, self._begun = snapshot, snapshot.cursor(), time.monotonic()
        self._scripts: set[str] = set()
        self._facts: Row = {}
        self._gathering = Gathering()
        self._unstored: Gathering | None = None  # the last of a finished search, until the tables have it
        self._whole: Gathering | None = None  # all of a small search, while it says what the tables would
        self._names: set[str] = set()
        self._asked = 0

    @classmethod
    def begin(cls, snapshot: Snapshot, options: Mapping[str, Any], sequences: int) -> Self:
        run, started = cls(snapshot), datetime.now(UTC).replace(tzinfo=None)
        run._facts = {**options, "started": started, "version": __version__, "sequences": sequences}
        run._facts["others"] = snapshot.also or None
        return run

    def _define(self, *scripts: str) -> None:
        for name in scripts:
            if name not in self._scripts:
                self._cursor.execute(database.script(name, temporary=True))
                self._scripts.add(name)

    def skip(self, number: int, source: str, problem: str) -> None:
        self._gathering.skipped.append({"number": number, "source": source, "problem": problem})

    @cached_property
    def _chosen(self) -> str:
        return self.snapshot.names_where(self._facts.get("condition"))

    def add(self, queries: list[Row], ranges: Columns) -> None:
        """With all the ranges of these queries."""
        self._names.update(row["query"] for row in queries)
        self._asked += len(queries)
        self._gathering.add(queries, ranges)
        if self._gathering.size > BUFFERED:
            self._define("results", "searching")
            self._gathering.rank(self._cursor, self._chosen, self._facts.get("max_hits"))
            self._gathering.store(self._cursor)
            self._gathering = Gathering()

    def finish(self, names: str, max_hits: int | None) -> None:
        """Ranks the last hits among the chains whose names meet the condition."""
        last, self._gathering = self._gathering, Gathering()
        last.rank(self._cursor, names, max_hits)
        self._unstored, self._whole = last, last if len(last.queries) == len(self._names) == self._asked else None
        self._facts["seconds"] = round(time.monotonic() - self._begun, 3)

    @property
    def cursor(self) -> Connection:
        """It sees the run's tables, and the catalogue's."""
        self._define("results")
        if (last := self._unstored) is not None:
            self._unstored, facts = None, self._facts
            self._define("searching")
            last.store(self._cursor)
            if len(self._names) < self._asked:
                self._define("rivals")
                settle_names(self._cursor, "rival_queries", "asked", "query")
            self._define("ranking")
            marks = ", ".join("?" * len(facts))
            self._cursor.execute(f"INSERT INTO runs ({', '.join(facts)}) VALUES ({marks})", list(facts.values()))
        return self._cursor

    def knowing(self, *scripts: str) -> Connection:
        """The cursor, with these scripts' views and macros."""
        cursor = self.cursor
        self._define(*scripts)
        return cursor

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return list(database.rows_of(self.cursor, query, parameters))

    def value(self, query: str) -> Any:
        return database.value_of(self.cursor, query)

    @property
    def number(self) -> int | None:
        return None if self._unstored is not None else self.value("SELECT run FROM runs") or None

    def __len__(self) -> int:
        return self.value("SELECT count(*) FROM hits") if self._whole is None else len(self._whole)

    def __bool__(self) -> bool:
        return True

    def found(self) -> list[Row]:
        """Each query's name, number and count of targets."""
        if self._whole is not None:
            return self._whole.queries
        return self.rows("SELECT query, number, found FROM queries WHERE problem IS NULL ORDER BY number")

    def problems(self) -> list[tuple[str, str]]:
        listed = "SELECT source, problem FROM queries WHERE problem NOT NULL ORDER BY number"
        rows = self._gathering.skipped or (self.rows(listed) if self._whole is None else self._whole.skipped)
        return [(row["source"], row["problem"]) for row in rows]

    def details(self, columns: Iterable[str], where: str = "true") -> Relation:
        """Hits in order, with these columns of `hit_details`."""
        columns = list(columns)
        cursor, hits = self.cursor, "hits JOIN (SELECT query, number AS qnumber FROM queries) USING (query)"
        if any(column in DERIVED for column in columns):
            cursor, hits = self.knowing("numbering", "columns"), "hit_details"
        listed = ", ".join(map(database.identifier, columns))
        return cursor.sql(f"SELECT {listed} FROM {hits} WHERE {where} ORDER BY qnumber, rank, range")

    def pages(self, most: int | None = None) -> Iterator[str]:
        """Tests of a query's number that take all in turn, as many as fit in memory with `most` targets each."""
        for some in batches(self.found(), lambda row: 10 + min(row["found"], most or row["found"]), BUFFERED):
            yield f"BETWEEN {some[0]['number']} AND {some[-1]['number']}"

    def hits(self, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        """In order. The columns are those of `hits`, `tlabel` and `tdescription`."""
        if (whole := self._whole) is None:
            for page in self.pages():
                yield from self.details(columns, f"qnumber {page}").fetchall()
        else:
            listed = "SELECT name, label FROM labels WHERE name IN (SELECT unnest(?::TEXT[]))"
            labels = self._cursor.execute(listed, [list(whole.descriptions)]).fetchall() if self.labelled else []
            yield from ([row.get(column) for column in columns] for row in whole.rows(dict(labels)))

    @cached_property
    def labelled(self) -> bool:
        return bool(database.value_of(self._cursor, "SELECT true FROM lineages LIMIT 1"))

    def unmeasured(self, where: str) -> Iterator[list[Row]]:
        """Batches of the hits that lack their geometry, with the query's C-alphas and the target's place."""
        self.cursor.execute(
            f"""CREATE OR REPLACE TEMP TABLE unmeasured AS
            SELECT hits.rowid AS hit, query, qstart, tstart, cigar, segment, row
            FROM hits JOIN targets USING (target) JOIN places USING (digest) JOIN segments USING (segment)
            WHERE rmsd IS NULL AND has_structure AND query IN (SELECT query FROM queries WHERE ca != '') AND {where}
            ORDER BY hit"""
        )
        for first in range(0, self.value("SELECT count(*) FROM unmeasured"), BUFFERED):
            some = f"(FROM unmeasured WHERE rowid BETWEEN {first} AND {first + BUFFERED - 1})"
            ca = dict(self.cursor.execute(f"SELECT query, ca FROM queries SEMI JOIN {some} USING (query)").fetchall())
            yield [row | {"ca": ca[row["query"]]} for row in self.rows(f"FROM {some}")]

    def set_geometry(self, hits: Sequence[int], figures: np.ndarray) -> None:
        """A row of `figures` holds five scores, u and t."""
        columns = {f"f{n}": column.round(GEOMETRY_DIGITS[n]) for n, column in enumerate(figures.T)}
        names = list(columns)
        scores = ", ".join(f"{score} = {name}" for score, name in zip(GEOMETRY, names[:5], strict=False))
        motion = f"u = [{', '.join(names[5:14])}], t = [{', '.join(names[14:])}]"
        with database.registered(self.cursor, "figures", columns | {"hit": np.array(hits)}):
            self.cursor.execute(f"UPDATE hits SET {scores}, {motion} FROM figures WHERE hits.rowid = hit")
        self._whole = None

    def refuse_to_overwrite(self, path: Path) -> None:
        self.snapshot.refuse_to_overwrite(path)
        if path.exists():
            check_destination(path, (row["source"] for row in self.rows("SELECT DISTINCT source FROM queries")))
