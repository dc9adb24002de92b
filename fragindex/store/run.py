"""One search's rows, in temporary tables beside the catalogue that it searched."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from fragindex import __version__
from fragindex.columns import GEOMETRY
from fragindex.store import database
from fragindex.store.database import Relation
from fragindex.store.naming import settle_names
from fragindex.store.rows import FEWEST_LETTERS, Row
from fragindex.store.snapshot import Snapshot
from fragindex.store.tables import check_destination

TABLES = ("runs", "queries", "targets", "hits")
BUFFERED = 50_000  # ranges


class Run:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.cursor, self._begun = snapshot, snapshot.cursor(), time.monotonic()
        self.cursor.execute(database.script("results", temporary=True))
        self._queries: list[Row] = []
        self._ranges: list[dict[str, Any]] = []
        self._buffered, self._detailed = 0, False

    @classmethod
    def begin(cls, snapshot: Snapshot, options: Mapping[str, Any], sequences: int) -> Self:
        run, started = cls(snapshot), datetime.now(UTC).replace(tzinfo=None)
        run.cursor.execute(database.script("searching", temporary=True))
        facts = {**options, "started": started, "version": __version__, "sequences": sequences}
        run.cursor.execute(
            f"INSERT INTO runs ({', '.join(facts)}) VALUES ({', '.join('?' * len(facts))})", list(facts.values())
        )
        return run

    def skip(self, number: int, source: str, problem: str) -> None:
        self.cursor.execute("INSERT INTO queries (number, source, problem) VALUES (?, ?, ?)", [number, source, problem])

    def add(self, queries: list[Row], ranges: dict[str, Any]) -> None:
        self._queries += queries
        self._ranges += [ranges] if ranges else []
        self._buffered += len(ranges.get("nats", ())) + 10 * len(queries)
        if self._buffered > BUFFERED:
            self._unbuffer()

    def _unbuffer(self) -> None:
        database.insert(self.cursor, "asked", self._queries)
        if self._ranges:
            columns = {name: np.concatenate([some[name] for some in self._ranges]) for name in self._ranges[0]}
            with database.registered(self.cursor, "new_ranges", columns):
                self.cursor.execute("INSERT INTO ranges BY NAME FROM new_ranges")
        self._queries, self._ranges, self._buffered = [], [], 0

    def finish(self, names: str, max_hits: int | None) -> None:
        """Names the queries, and ranks the hits among the chains whose names meet the condition."""
        self._unbuffer()
        settle_names(self.cursor, "rival_queries", "asked", "query")
        self.cursor.execute(f"CREATE TEMP VIEW chosen_chains AS FROM chains WHERE {names}")
        self.cursor.execute(database.script("ranking"))
        if max_hits:
            self.cursor.execute("DELETE FROM hits WHERE rank > ?", [max_hits])
            self.cursor.execute("DELETE FROM targets WHERE target NOT IN (SELECT target FROM hits)")
        self.cursor.execute("UPDATE runs SET seconds = ?", [round(time.monotonic() - self._begun, 3)])

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return list(database.rows_of(self.cursor, query, parameters))

    def problems(self) -> list[tuple[str, str]]:
        return self.cursor.execute(
            "SELECT source, problem FROM queries WHERE problem IS NOT NULL ORDER BY number"
        ).fetchall()

    def details(self, columns: Iterable[str], where: str = "true") -> Relation:
        """Hits in order, with these columns of `hit_details`."""
        columns = list(map(database.identifier, columns))
        if not self._detailed:
            self.cursor.execute(database.script("columns", temporary=True))
            self._detailed = True
        return self.cursor.sql(
            f"SELECT {', '.join(columns)} FROM hit_details WHERE {where} ORDER BY qnumber, rank, range"
        )

    def fold_targets(self, queries: int, targets: int) -> str:
        """Fills `folded` with the best target of each sequence and its crowd. Returns a condition that picks their hits."""
        self.cursor.execute(
            f"""CREATE OR REPLACE TEMP TABLE folded AS
            SELECT query, arg_min(target, rank) AS target, count(*) AS crowd
            FROM hits JOIN targets USING (target)
            WHERE range = 1 AND query IN (SELECT query FROM queries WHERE query NOT NULL ORDER BY number LIMIT {queries})
            GROUP BY query, sequence, CASE WHEN length(list_distinct(split(sequence, ''))) < {FEWEST_LETTERS} THEN digest END
            QUALIFY row_number() OVER (PARTITION BY query ORDER BY min(rank)) <= {targets}"""
        )
        return "(query, target) IN (SELECT query, target FROM folded)"

    def unmeasured(self, where: str) -> Iterator[list[Row]]:
        """Batches of the hits that lack their geometry, with the query's C-alphas and the target's place in the index."""
        self.cursor.execute(
            f"""CREATE OR REPLACE TEMP TABLE unmeasured AS
            SELECT hits.rowid AS hit, query, qstart, tstart, cigar, segment, row
            FROM hits JOIN targets USING (target) JOIN places USING (digest) JOIN segments USING (segment)
            WHERE rmsd IS NULL AND has_structure AND query IN (SELECT query FROM queries WHERE ca != '') AND {where}
            ORDER BY hit"""
        )
        for first in range(0, database.value_of(self.cursor, "SELECT count(*) FROM unmeasured"), BUFFERED):
            some = f"(FROM unmeasured WHERE rowid BETWEEN {first} AND {first + BUFFERED - 1})"
            ca = dict(self.cursor.execute(f"SELECT query, ca FROM queries SEMI JOIN {some} USING (query)").fetchall())
            yield [row | {"ca": ca[row["query"]]} for row in self.rows(f"FROM {some}")]

    def set_geometry(self, hits: Sequence[int], figures: np.ndarray) -> None:
        """A row of `figures` holds five scores, u and t."""
        columns = {"hit": np.array(hits), **{f"f{n}": np.ascontiguousarray(c) for n, c in enumerate(figures.T)}}
        scores = ", ".join(f"{name} = round(f{n}, 4)" for n, name in enumerate(GEOMETRY[:5]))
        u, t = (", ".join(f"round(f{n}, {digits})" for n in range(a, b)) for a, b, digits in ((5, 14, 6), (14, 17, 3)))
        with database.registered(self.cursor, "figures", columns):
            self.cursor.execute(f"UPDATE hits SET {scores}, u = [{u}], t = [{t}] FROM figures WHERE hits.rowid = hit")

    def refuse_to_overwrite(self, path: Path) -> None:
        if path.exists():
            self.snapshot.refuse_to_overwrite(path)
            check_destination(path, (row["source"] for row in self.rows("SELECT DISTINCT source FROM queries")))
