"""An index as it stood when it was opened. A writer cannot change what a snapshot sees."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from fragindex.arrays import Integers
from fragindex.chain import Chain
from fragindex.errors import FragindexError, InputError
from fragindex.store import database
from fragindex.store.database import Connection
from fragindex.store.layout import FORMAT, Layout
from fragindex.store.rows import METADATA, Row, chain_of
from fragindex.store.segments import Segment, Shard, located, map_shard, opened
from fragindex.store.tables import check_destination

CHAINS_A_FETCH = 2000
_ATTACHING = Lock()
_INPUTS = """SELECT DISTINCT path FROM files
WHERE (ends_with(path, ?) OR ends_with(path, ?))
    AND source IN (SELECT source FROM copies UNION ALL SELECT source FROM skipped)"""


@dataclass(frozen=True)
class Selection:
    """The chains that a search may find."""

    segments: list[Segment]
    sequences: int  # distinct ones
    names: str = "true"  # an SQL condition on `name`


def count_crowds(connection: Connection, names: str = "true") -> tuple[dict[str, Integers], int]:
    """For each row of each segment, how many chosen rows have its sequence; and how many sequences there are."""
    sizes = dict(connection.execute("SELECT segment, rows FROM segments ORDER BY segment").fetchall())
    chosen = connection.execute(
        f"""SELECT number, row, kin
        FROM (SELECT DISTINCT digest, kin FROM copies WHERE name IS NOT NULL AND {names}) JOIN places USING (digest)
        JOIN (SELECT segment, row_number() OVER (ORDER BY segment) - 1 AS number FROM segments) USING (segment)"""
    ).fetchnumpy()
    _, kinds, counts = np.unique(chosen["kin"], return_inverse=True, return_counts=True)
    starts = np.cumsum([0, *sizes.values()])
    crowds = np.zeros(starts[-1], "<i4")
    crowds[starts[chosen["number"]] + chosen["row"]] = counts[kinds]
    return dict(zip(sizes, np.split(crowds, starts[1:-1]), strict=False)), len(counts)


def _identity(layout: Layout) -> tuple[int, int]:
    try:
        status = layout.catalogue.stat()
    except (FileNotFoundError, NotADirectoryError):
        cause = "not a fragindex index" if layout.folder.exists() else "no such index"
        raise FragindexError(f"{layout.folder}: {cause}. Make one with `fragindex index INDEX SOURCE`.") from None
    return status.st_ino, status.st_mtime_ns


def _alias(segment: Segment) -> str:
    return database.identifier(f"segment_{segment.segment}")


class Snapshot:
    def __init__(self, layout: Layout) -> None:
        self.layout, self._identity = layout, _identity(layout)
        self._connection = database.connect()
        self._shards: dict[tuple[str, str], Shard] = {}
        self._held: set[str] = set()
        database.check_path(layout.folder)
        with database.explained(layout.catalogue):
            self._attach()
            try:
                with self.cursor() as cursor:
                    self.facts: Row = next(database.rows_of(cursor, "FROM facts"))
                format = self.facts["format"]
            except (database.NoSuchTableError, KeyError, StopIteration):
                raise FragindexError(f"{layout.folder}: not a fragindex index; another program made this.") from None
        if format > FORMAT:
            raise FragindexError(
                f"{layout.folder}: this index has format {format}, and this version of fragindex "
                f"reads up to format {FORMAT}. Upgrade fragindex."
            )
        self.segments = [
            Segment(crowds=np.frombuffer(row.pop("crowds"), "<i4"), **row) for row in self.rows("FROM segments")
        ]

    def _attach(self) -> None:
        database.attach(self._connection, self.layout.catalogue, "catalogue")

    def home(self, segment: Segment) -> Layout:
        """The index in which a segment lies."""
        return self.layout

    @property
    def is_current(self) -> bool:
        return _identity(self.layout) == self._identity

    @property
    def also(self) -> list[str]:
        """The paths of the indexes that are read together with this one."""
        return []

    @property
    def is_blank(self) -> bool:
        return not self.segments and not list(self.rows("SELECT name FROM given_labels LIMIT 1"))

    def cursor(self) -> Connection:
        """It sees the catalogue's tables, and temporary ones of its own."""
        return self._connection.cursor().execute("USE catalogue; SET enable_progress_bar = false")

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
        with database.explained(self.layout.catalogue), self.cursor() as cursor:
            yield from database.rows_of(cursor, query, parameters)

    def stamps(self) -> dict[str, str | None]:
        with self.cursor() as cursor:
            return dict(cursor.execute("SELECT source, stamp FROM files").fetchall())

    def count_labelled(self) -> int:
        return next(self.rows("SELECT count(*) AS labelled FROM labels"))["labelled"]

    def holders(self, shapes: list[int], member: str) -> set[str]:
        """The sources of chains with these shapes, if they have this name within an archive."""
        query = """SELECT source FROM copies JOIN files USING (source)
        WHERE shape IN (SELECT unnest(?::BIGINT[])) AND member = ?"""
        return {row["source"] for row in self.rows(query, [shapes, member])}

    def files_under(self, root: str) -> Iterator[Row]:
        return self.rows("FROM files WHERE path = $1 OR starts_with(path, $1 || '/')", [root])

    def names_where(self, condition: str | None) -> str:
        """A user's condition on `chains` and its `label`, checked, as a condition on `name` alone."""
        if condition is None:
            return "true"
        chosen = f"SELECT name FROM chains LEFT JOIN (SELECT name, label FROM labels) USING (name) WHERE {condition}\n"
        with database.explained(f"The condition {condition!r}"), self.cursor() as cursor:
            database.select(cursor, chosen).count("*").fetchall()
            database.select(cursor, f"FROM ({chosen})")
        return f"name IN ({chosen})"

    def select(self, condition: str | None = None) -> Selection:
        if condition is None:
            return Selection(self.segments, self.facts["sequences"])
        names = self.names_where(condition)
        with self.cursor() as cursor:
            crowds, sequences = count_crowds(cursor, names)
        return Selection([replace(s, crowds=crowds[s.segment]) for s in self.segments], sequences, names)

    def shard(self, segment: Segment, encoding: str) -> Shard:
        key = segment.segment, encoding
        if key not in self._shards:
            self._shards[key] = map_shard(self.home(segment), segment, encoding)
        return self._shards[key]

    def any_shard(self, segment: Segment) -> Shard:
        """For its C-alphas, which every encoding has."""
        for (name, _), shard in self._shards.items():
            if name == segment.segment:
                return shard
        return self.shard(segment, self.encodings(segment)[0])

    def encodings(self, segment: Segment) -> list[str]:
        with opened(self.home(segment), segment) as connection:
            rows = connection.execute("SELECT encoding FROM encodings GROUP BY ALL ORDER BY min(rowid)").fetchall()
        return [encoding for (encoding,) in rows]

    def chains(self, names: str = "true", parameters: Sequence[Any] = ()) -> Iterator[Chain]:
        """Those that meet a condition, in the order of their storage."""
        columns = ", ".join(METADATA)
        listed = self.rows(
            f"SELECT name, numbering, {columns}, segment, row FROM chains JOIN places USING (digest) WHERE {names} "
            "ORDER BY segment, row, name",
            parameters,
        )
        segments = {segment.segment: segment for segment in self.segments}
        for name, rows in groupby(listed, lambda row: row["segment"]):
            while batch := list(islice(rows, CHAINS_A_FETCH)):
                bulk = self._backbones(segments[name], [row["row"] for row in batch])
                yield from (chain_of(row["name"], row | bulk[row["row"]]) for row in batch)

    @cached_property
    def _bulk(self) -> Connection:
        return database.connect(1).execute("SET memory_limit = '128MB'")

    def _hold(self, segment: Segment) -> None:
        if segment.segment not in self._held:
            with _ATTACHING, database.explained(path := located(self.home(segment), segment)):
                if segment.segment not in self._held:
                    database.attach(self._bulk, path, _alias(segment))
                    self._held.add(segment.segment)

    def hold(self) -> Self:
        """Opens every segment, so that `chains` goes on working after a writer deletes one."""
        for segment in self.segments:
            self._hold(segment)
        return self

    def _backbones(self, segment: Segment, rows: list[int]) -> dict[int, Row]:
        self._hold(segment)
        query = f"SELECT rowid, * FROM {_alias(segment)}.backbones WHERE rowid IN ({', '.join(map(str, rows))})"
        with database.explained(self.home(segment).segment(segment.segment)), self._bulk.cursor() as cursor:
            return {row["rowid"]: row for row in database.rows_of(cursor, query)}

    def named(self, names: Sequence[str]) -> dict[str, Chain]:
        return {chain.name: chain for chain in self.chains("name IN (SELECT unnest(?::TEXT[]))", [list(names)])}

    def nearest_name(self, text: str) -> str | None:
        likeness = "jaro_winkler_similarity(lower(name), lower($1))"
        with self.cursor() as cursor:
            query = f"SELECT name FROM chains WHERE {likeness} > 0.9 ORDER BY {likeness} DESC, name LIMIT 1"
            return database.value_of(cursor, query, [text])

    def refuse_to_overwrite(self, path: Path) -> None:
        if path.resolve() == self.layout.clusters.resolve():
            raise InputError(f"{path}: the index keeps its clusters there. Choose another name.")
        if path.exists():
            inputs = self.rows(_INPUTS, [path.name, path.resolve().name])
            labels = os.fsdecode(listing.read_bytes()) if (listing := self.layout.label_files).exists() else ""
            check_destination(
                path, [*(row["path"] for row in inputs), *labels.split("\0")[:-1], *self.layout.model.iterdir()]
            )
