"""Several indexes, read as the one that merging them would give."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fragindex.store import database
from fragindex.store.layout import Layout
from fragindex.store.naming import settle_names
from fragindex.store.segments import Segment
from fragindex.store.snapshot import Snapshot, count_crowds

TABLES = (
    *("facts", "files", "skipped", "copies", "segments", "places"),
    *("given_labels", "label_names", "lineages", "superfamilies"),
)


class Union(Snapshot):
    """Its layout, and so its model and its record of runs, is that of the first part."""

    def __init__(self, parts: Sequence[Snapshot]) -> None:
        self._parts = parts
        super().__init__(parts[0].layout)
        self._homes = {row["segment"]: parts[row["part"]].layout for row in self.rows("FROM segment_homes")}
        with database.explained(self.layout.folder), self.cursor() as cursor:
            crowds, sequences = count_crowds(cursor)
            self.facts |= {"sequences": sequences, "chains": database.value_of(cursor, "SELECT count(*) FROM chains")}
        self.segments = [replace(segment, crowds=crowds[segment.segment]) for segment in self.segments]

    def _attach(self) -> None:
        for n, part in enumerate(self._parts):
            database.attach(self._connection, part.layout.catalogue, f"part{n}")
        self._connection.execute("ATTACH ':memory:' AS catalogue")
        with self.cursor() as cursor:
            for table in (*TABLES, "labels"):
                columns = "rowid AS origin, *" if table in TABLES else "*"  # a view has no rowid
                each = (f"SELECT {n} AS part, {columns} FROM part{n}.{table}" for n in range(len(self._parts)))
                cursor.execute(f"CREATE VIEW every_{table} AS {' UNION ALL '.join(each)}")
            cursor.execute(database.script("union"))
            settle_names(cursor, "rival_claims", "claims", "name")
            cursor.execute("".join(re.findall(r"^CREATE VIEW [^;]*;", database.script("catalogue"), re.MULTILINE)))

    @property
    def is_current(self) -> bool:
        return all(part.is_current for part in self._parts)

    @property
    def also(self) -> list[str]:
        return [str(part.layout.folder.resolve()) for part in self._parts[1:]]

    def refuse_to_overwrite(self, path: Path) -> None:
        for part in self._parts:
            part.refuse_to_overwrite(path)

    def home(self, segment: Segment) -> Layout:
        return self._homes[segment.segment]
