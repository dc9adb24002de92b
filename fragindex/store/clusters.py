"""What a clustering reads from the catalogue, and the table that it leaves."""

import glob
import logging
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.errors import FragindexError
from fragindex.store import database
from fragindex.store.database import Relation, literal
from fragindex.store.history import History
from fragindex.store.layout import Layout
from fragindex.store.rows import Row
from fragindex.store.snapshot import Snapshot
from fragindex.store.tables import write_table

PAIRS = "representative, member"
_log = logging.getLogger("fragindex")


class Nodes:
    """The chains whose names meet a condition, in order of name. Those that are stored alike are one node."""

    def __init__(self, snapshot: Snapshot, names: str) -> None:
        self.snapshot, self.condition = snapshot, names
        self._firsts = f"name IN (SELECT min(name) FROM chains WHERE {names} GROUP BY digest)"
        with snapshot.cursor() as cursor:
            found = cursor.execute(
                f"""SELECT name, digest, length, list_position(?::TEXT[], segment) - 1 AS segment, row
                FROM chains JOIN places USING (digest) WHERE {self._firsts} ORDER BY name""",
                [[segment.segment for segment in snapshot.segments]],
            ).fetchnumpy()
        self.names: list[str] = found["name"].tolist()
        self.digests: Integers = found["digest"]
        self.lengths: Integers = found["length"]
        self._segments: Integers = found["segment"]
        self._rows: Integers = found["row"]

    def chains(self) -> Iterator[Chain]:
        return self.snapshot.chains(self._firsts)

    def with_copies(self, notes: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """What is said of a node's name, for each of its chains."""
        said = {int(self.digests[bisect_left(self.names, name)]): note for name, note in notes}
        query = f"SELECT name, digest FROM chains WHERE digest IN (SELECT unnest(?::BIGINT[])) AND {self.condition}"
        return sorted((row["name"], said[row["digest"]]) for row in self.snapshot.rows(query, [list(said)]))

    def ca(self, node: int) -> Floats:
        return self.snapshot.any_shard(self.snapshot.segments[self._segments[node]]).ca(self._rows[node])


class Membership:
    """One clustering's rows, in a temporary table."""

    def __init__(self, nodes: Nodes, representatives: Integers, options: Row) -> None:
        self.snapshot, self._cursor = nodes.snapshot, nodes.snapshot.cursor()
        self._cursor.execute(database.script("clusters", temporary=True))
        links = {"digest": nodes.digests, "centre": nodes.digests[representatives]}
        with database.registered(self._cursor, "links", links):
            self._cursor.execute(
                f"""INSERT INTO clusters BY NAME
                SELECT
                    min(name) FILTER (digest = centre) OVER cluster AS representative, name AS member,
                    count(*) OVER cluster AS size, {", ".join(f"${name} AS {name}" for name in options)}
                FROM chains JOIN links USING (digest) WHERE {nodes.condition} WINDOW cluster AS (PARTITION BY centre)
                ORDER BY size DESC, representative, member != representative, member""",
                options,
            )

    def relation(self, columns: str = "*") -> Relation:
        return self._cursor.sql(f"SELECT {columns} FROM clusters")

    def sizes(self) -> list[int]:
        return [
            size for (size,) in self._cursor.sql("SELECT size FROM clusters WHERE member = representative").fetchall()
        ]

    def groups(self) -> Iterator[list[str]]:
        pairs = self.relation(PAIRS).fetchall()
        return ([member for _, member in some] for _, some in groupby(pairs, lambda pair: pair[0]))

    def record(self) -> None:
        """In place of the last. A failure is logged and not raised, as the caller still has clusters to deliver."""
        path = _stored(self.snapshot)
        if path.parent != self.snapshot.layout.folder:
            _log.info("The index is read-only, so the clusters are recorded in %s", path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_table(self.relation(), path, "parquet")
        except (FragindexError, OSError) as error:
            _log.warning("The clusters were not recorded. %s", error)


def _stored(snapshot: Snapshot) -> Path:
    return Layout(History(snapshot).folder).clusters


def cluster_faults(snapshot: Snapshot) -> list[str]:
    try:
        with snapshot.cursor() as cursor, database.explained(_stored(snapshot)):
            cursor.execute(database.script("clusters", temporary=True) + recalling(snapshot))
    except FragindexError as error:
        return [f"{error} Run `fragindex cluster` again, or delete the file."]
    return []


def recalling(snapshot: Snapshot) -> str:
    """SQL that fills the table `clusters` with the recorded ones."""
    if not (path := _stored(snapshot)).exists():
        return ""
    file = literal(glob.escape(str(path)))
    return f"INSERT INTO clusters BY NAME FROM read_parquet({file}, hive_partitioning = false);\n"
