"""A search's latest findings, in memory. Those of a small search need never go through a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fragindex.store import database
from fragindex.store.database import Connection
from fragindex.store.ranking import Columns, ranked, rows_in, stacked
from fragindex.store.rows import Row


@dataclass
class Gathering:
    queries: list[Row] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)
    ranges: list[Columns] = field(default_factory=list)
    size: int = 0  # in ranges, or what takes as much room
    hits: Columns = field(default_factory=dict)  # once ranked
    descriptions: dict[str, str | None] = field(default_factory=dict)  # of the targets

    def __len__(self) -> int:
        return len(self.hits.get("rank", ()))

    def add(self, queries: list[Row], ranges: Columns) -> None:
        count = len(ranges.get("nats", ()))
        self.queries += [row | {"found": 0} for row in queries]
        self.ranges += [ranges] if count else []
        self.size += count + 10 * len(queries)

    def rank(self, cursor: Connection, names: str, max_hits: int | None) -> None:
        """Among the chains whose names meet the condition."""
        if not self.ranges:
            return
        ranges = stacked(self.ranges)
        digests = f"SELECT unnest('{list(set(ranges['digest'].tolist()))}'::BIGINT[])"
        listed = f"SELECT name, digest, length, description FROM chains WHERE digest IN ({digests}) AND {names}"
        if not (targets := cursor.execute(listed).fetchall()):
            return
        hits = ranked(ranges, {row["number"]: len(row["sequence"]) for row in self.queries}, [t[:3] for t in targets])
        found = dict(zip(hits["number"].tolist(), hits["rank"].tolist(), strict=True))
        for row in self.queries:
            row["found"] = found.get(row["number"], 0)
        self.hits = {name: column[hits["rank"] <= max_hits] for name, column in hits.items()} if max_hits else hits
        self.ranges, self.descriptions = [], {name: description for name, *_, description in targets}

    def store(self, cursor: Connection) -> None:
        database.insert(cursor, "asked", self.queries)
        database.insert(cursor, "asked", self.skipped)
        if self.hits:
            with database.registered(cursor, "new_hits", self.hits):
                cursor.execute("INSERT INTO ranked BY NAME FROM new_hits")

    def rows(self, labels: dict[str, str]) -> Iterator[Row]:
        names = {row["number"]: row["query"] for row in self.queries}
        for row in rows_in(self.hits):
            target = row["target"]
            yield row | {
                "query": names[row["number"]],
                "tlabel": labels.get(target),
                "tdescription": self.descriptions[target],
            }
