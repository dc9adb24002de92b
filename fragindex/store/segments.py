"""Writing a segment, and mapping its arrays for the kernels."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import KEY, Encoded
from fragindex.errors import FragindexError
from fragindex.store import database
from fragindex.store.cache import cached
from fragindex.store.database import Connection
from fragindex.store.layout import Layout, checksum
from fragindex.store.rows import Row, unpack_ca

FULL = 10_000_000  # residues
REMEDY = "Restore it from a copy, or build the index again."


@dataclass(frozen=True, eq=False)
class Segment:
    """As the catalogue lists it."""

    segment: str
    has_structure: bool
    rows: int
    residues: int
    checksum: int
    crowds: Integers


class Draft:
    """A segment that is being written."""

    def __init__(self, layout: Layout, connection: Connection, has_structure: bool) -> None:
        self.layout, self.connection, self.has_structure = layout, connection, has_structure
        self.name, self.residues = uuid.uuid4().hex[:16], 0
        self.path, self.alias = layout.drafts / f"{self.name}.duckdb", f"draft_{self.name}"
        database.create(connection, self.path, self.alias, "segment")

    def add(self, backbones: Sequence[Row], encodings: Sequence[Row]) -> None:
        database.insert(self.connection, f"{self.alias}.backbones", backbones)
        database.insert(self.connection, f"{self.alias}.encodings", encodings)
        self.residues += sum(row["length"] for row in backbones)

    def copy(self, path: Path, digests: list[int]) -> None:
        """Take these chains from another segment."""
        wanted = "SEMI JOIN (SELECT unnest(?::BIGINT[]) AS digest) USING (digest)"
        with database.attached(self.connection, path, "origin"):
            for table in ("backbones", "encodings"):
                self.connection.execute(
                    f"INSERT INTO {self.alias}.{table} FROM origin.{table} AS old {wanted} ORDER BY old.rowid",
                    [digests],
                )
        self.residues = database.value_of(self.connection, f"SELECT sum(length) FROM {self.alias}.backbones")

    def finish(self, catalogue: str) -> None:
        """Move it into place, and list it in the catalogue that is attached under this name."""
        run = self.connection.execute
        rows = database.value_of(
            self.connection,
            f"INSERT INTO {catalogue}.places SELECT digest, ?, rowid FROM {self.alias}.backbones",
            [self.name],
        )
        run(f"CHECKPOINT {self.alias}; DETACH {self.alias}")
        facts = [self.name, self.has_structure, rows, self.residues, checksum(self.path)]
        database.publish(self.path, self.layout.segment(self.name))
        run(f"INSERT INTO {catalogue}.segments VALUES (?, ?, ?, ?, ?, NULL)", facts)


def located(layout: Layout, segment: Segment) -> Path:
    """Unless the snapshot is the current one, a writer may just have replaced it."""
    if not (path := layout.segment(segment.segment)).exists():
        raise FragindexError(f"{path}: this segment is missing. {REMEDY}")
    return path


@contextmanager
def opened(layout: Layout, segment: Segment) -> Iterator[Connection]:
    path = located(layout, segment)
    with database.explained(path), database.connect(1) as connection:
        database.attach(connection, path, "segment")
        yield connection.execute("USE segment")


def verify(layout: Layout, segment: Segment) -> None:
    if checksum(path := located(layout, segment)) != segment.checksum:
        raise FragindexError(f"{path}: this segment is damaged. {REMEDY}")


def _write_arrays(layout: Layout, segment: Segment, encoding: str, folder: Path) -> None:
    verify(layout, segment)
    columns = ("codes", "letters", "parts", "keys", "commonness")
    with opened(layout, segment) as connection, ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in (*columns, "ca", "stc", "rows")}
        for row in database.rows_of(connection, "SELECT ca, stc FROM backbones"):
            files["ca"].write(unpack_ca(row["ca"]).tobytes())
            files["stc"].write(row["stc"])
        facts = []
        for row in database.rows_of(connection, "FROM encodings WHERE encoding = ?", [encoding]):
            facts.append((row["digest"], row["coding"], len(row["letters"]), len(row["keys"]) // KEY))
            for name in columns:
                files[name].write(row[name])
        files["rows"].write(np.array(facts, np.int64).T.tobytes())


@dataclass(frozen=True, eq=False)
class Shard:
    """One encoding of a segment's chains, mapped into memory."""

    layout: Layout
    segment: Segment
    encoding: str
    encoded: Encoded
    digests: Integers
    stc: Floats

    def ca(self, row: int) -> Floats:
        return self.encoded.ca[self.encoded.starts[row] : self.encoded.starts[row + 1]]


def map_shard(layout: Layout, segment: Segment, encoding: str, thorough: bool = False) -> Shard:
    folder = cached(
        layout, segment.segment, encoding, lambda to: _write_arrays(layout, segment, encoding, to), thorough
    )

    def mapped(name: str, dtype: Any, *shape: int) -> Any:
        # Copy-on-write, since numba would compile every kernel a second time for read-only arrays.
        flat = np.memmap(folder / name, dtype, "c") if (folder / name).stat().st_size else np.empty(0, dtype)
        return np.asarray(flat).reshape(shape)

    digests, codings, lengths, part_counts = mapped("rows", np.int64, 4, segment.rows)
    encoded = Encoded(
        mapped("codes", np.uint8, segment.residues, -1),
        int(codings[0]),
        mapped("letters", np.uint8, -1),
        mapped("ca", np.float32, -1, 3),
        np.concatenate(([0], lengths.cumsum())),
        mapped("parts", np.int32, -1, 3),
        mapped("keys", np.int8, -1, KEY),
        mapped("commonness", np.float32, -1),
        np.concatenate(([0], part_counts.cumsum())),
    )
    return Shard(layout, segment, encoding, encoded, digests, mapped("stc", np.float32, segment.rows, -1))
