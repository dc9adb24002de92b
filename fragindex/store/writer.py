"""Changes to an index. They gather beside it, and a commit makes them visible all at once."""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from fragindex.errors import FragindexError
from fragindex.models.loading import model_files
from fragindex.store import database, segments
from fragindex.store.layout import FORMAT, Layout, can_write, flush
from fragindex.store.naming import settle_names
from fragindex.store.rows import Batch, Row
from fragindex.store.segments import Draft
from fragindex.store.snapshot import Snapshot, count_crowds
from fragindex.store.superfamilies import rate_superfamilies
from fragindex.store.union import Union

COMMIT_SECONDS = 60.0  # the most work that a crash can lose
BUFFERED = 250_000  # residues
SMALL_SEGMENTS = 4  # more than this many are joined
BY_SOURCE = ("files", "copies", "skipped")


class Writer:
    def __init__(self, layout: Layout, before: Snapshot) -> None:
        self.layout, self.before, self.connection = layout, before, database.connect()
        self._drafts: dict[bool, Draft] = {}
        self._full: list[Draft] = []
        self._batches: list[Batch] = []
        self._buffered, self._dirty, self._whole, self._committed = 0, False, True, time.monotonic()
        self.connection.execute(database.script("catalogue") + database.script("staging"))
        with before.cursor() as cursor:
            self._stored = set(cursor.execute("SELECT digest FROM places").fetchnumpy()["digest"].tolist())

    def add(self, batch: Batch) -> None:
        """Commits now and then."""
        self._batches.append(batch)
        self._buffered += sum(row["length"] for row in batch.copies) + 100 * len(batch.files)
        self._dirty, self._whole = True, batch.whole
        if self._buffered > BUFFERED:
            self._unbuffer()
        full = any(draft.residues > segments.FULL for draft in self._drafts.values())
        if full or time.monotonic() - self._committed > COMMIT_SECONDS:
            self.commit_whole_files()

    def commit_whole_files(self) -> None:
        if self._whole:
            self.commit()

    def _unbuffer(self) -> None:
        for table in BY_SOURCE:
            database.insert(self.connection, table, [row for batch in self._batches for row in getattr(batch, table)])
        new: dict[bool, Batch] = {}
        for batch in self._batches:
            fresh = {row["digest"]: row for row in batch.backbones if row["digest"] not in self._stored}
            self._stored.update(fresh)
            for row in fresh.values():
                new.setdefault(bool(row["ca"]), Batch()).backbones.append(row)
            for row in batch.encodings:
                if row["digest"] in fresh:
                    new[bool(fresh[row["digest"]]["ca"])].encodings.append(row)
        for has_structure, batch in new.items():
            self._draft(has_structure).add(batch.backbones, batch.encodings)
        self._batches, self._buffered = [], 0

    def _draft(self, has_structure: bool) -> Draft:
        if has_structure not in self._drafts:
            self._drafts[has_structure] = Draft(self.layout, self.connection, has_structure)
        return self._drafts[has_structure]

    def _stage(self, table: str, rows: list[Row]) -> None:
        database.insert(self.connection, table, rows)
        self._dirty |= bool(rows)

    def forget(self, sources: Iterable[str]) -> None:
        self._stage("gone", [{"source": source} for source in sources])

    def move(self, rows: list[Row]) -> None:
        """Files that now lie elsewhere, as rows of `moved`."""
        self._stage("moved", rows)

    def remove(self, names: Iterable[str]) -> None:
        self._stage("dropped", [{"name": name} for name in names])

    def label(self, labels: Mapping[str, str], descriptions: Mapping[str, str]) -> None:
        self._stage("given_labels", [{"name": name, "label": label} for name, label in labels.items()])
        self._stage("label_names", [{"label": label, "description": text} for label, text in descriptions.items()])

    def remember(self, min_plddt: float) -> None:
        if min_plddt != self.before.facts["min_plddt"]:
            self._stage("facts", [self.before.facts | {"min_plddt": min_plddt}])

    def keep_boundaries(self, path: Path) -> None:
        """So that later updates cut in the same way."""
        database.publish(shutil.copyfile(path, self.layout.drafts / "boundaries"), self.layout.boundaries)

    def absorb(self, other: Snapshot) -> None:
        """Take in everything that another index with the same model holds."""
        both = Union([Snapshot(self.layout), other])
        for table in (*BY_SOURCE, "given_labels", "label_names"):
            rows = (other if table in BY_SOURCE else both).rows(f"FROM {table}")
            while some := list(islice(rows, 10_000)):
                self._stage(table, some)
        for segment in other.segments:
            segments.verify(other.layout, segment)
            held = other.rows("SELECT digest FROM places WHERE segment = ?", [segment.segment])
            if fresh := [row["digest"] for row in held if row["digest"] not in self._stored]:
                self._stored.update(fresh)
                self._copy(other.layout.segment(segment.segment), segment.has_structure, fresh)

    def _copy(self, path: Path, has_structure: bool, digests: list[int]) -> None:
        draft = self._draft(has_structure)
        draft.copy(path, digests)
        if draft.residues > segments.FULL / 2:
            self._full.append(self._drafts.pop(has_structure))

    def commit(self, tidy: bool = False) -> None:
        """With `tidy`, segments that are small or largely unused are written anew."""
        self._unbuffer()
        if not self._dirty:
            return
        draft = self.layout.drafts / "index.duckdb"
        shutil.copyfile(self.layout.catalogue, draft)
        database.attach(self.connection, draft, "catalogue", writable=True)
        with self.connection.cursor() as cursor:
            cursor.execute("USE catalogue")
            cursor.execute(database.script("commit"))
            settle_names(cursor, "rival_claims", "copies", "name")
            rate_superfamilies(cursor)
            self._finish_drafts()
            if tidy:
                self._compact(cursor)
            listed = _recount(cursor)
        self.connection.execute("CHECKPOINT catalogue; DETACH catalogue")
        database.publish(draft, self.layout.catalogue)
        for (table,) in self.connection.execute("SELECT table_name FROM duckdb_tables()").fetchall():
            self.connection.execute(f"DELETE FROM {table}")
        _sweep(self.layout, listed)
        self._dirty, self._committed = False, time.monotonic()

    def _finish_drafts(self) -> None:
        for draft in (*self._full, *self._drafts.values()):
            draft.finish("catalogue")
        self._drafts, self._full = {}, []

    def _compact(self, cursor: database.Connection) -> None:
        listed = list(database.rows_of(cursor, "FROM segment_use ORDER BY residues, segment"))
        small = [s for s in listed if s["residues"] < segments.FULL / 2]
        stale = [s for s in listed if s["in_use"] < 0.75 * s["rows"] or (len(small) > SMALL_SEGMENTS and s in small)]
        for segment in stale:
            name = segment["segment"]
            used = "SELECT digest FROM places SEMI JOIN copies USING (digest) WHERE segment = ?"
            if digests := [row[0] for row in cursor.execute(used, [name]).fetchall()]:
                self._copy(self.layout.segment(name), segment["has_structure"], digests)
            for table in ("places", "segments"):
                cursor.execute(f"DELETE FROM {table} WHERE segment = ?", [name])
        self._finish_drafts()


def _recount(cursor: database.Connection) -> list[str]:
    """Brings the catalogue's counts up to date, and returns its segments."""
    crowds, sequences = count_crowds(cursor)
    for segment, counts in crowds.items():
        cursor.execute("UPDATE segments SET crowds = ? WHERE segment = ?", [counts.tobytes(), segment])
    cursor.execute("UPDATE facts SET sequences = ?, chains = (SELECT count(*) FROM chains)", [sequences])
    return list(crowds)


def _sweep(layout: Layout, listed: Iterable[str]) -> None:
    """Readers that still use what is deleted here keep their open files."""
    names = set(listed)
    for path in layout.segments.glob("*.duckdb"):
        if path.stem not in names:
            path.unlink()
    for path in layout.cache.glob("*"):
        if path.name not in names:
            shutil.rmtree(path, ignore_errors=True)


def _create(layout: Layout, model: Path, min_plddt: float) -> None:
    shutil.rmtree(layout.model, ignore_errors=True)
    layout.model.mkdir()
    for path in model_files(model):
        flush(shutil.copyfile(path, layout.model / path.name))
    with database.connect() as connection:
        database.create(connection, layout.drafts / "index.duckdb", "catalogue", "catalogue")
        connection.execute("INSERT INTO catalogue.facts VALUES (?, uuid(), ?, 0, 0)", [FORMAT, min_plddt])
    database.publish(layout.drafts / "index.duckdb", layout.catalogue)


def _check_writable(layout: Layout, may_create: bool) -> None:
    """Refuses what is no index, before anything is written there."""
    database.check_path(folder := layout.folder)
    if not may_create or layout.catalogue.exists():
        Snapshot(layout)
    elif folder.is_file() or (folder.exists() and not layout.lock.exists() and any(folder.iterdir())):
        raise FragindexError(f"{folder}: this exists and is not an index. The index comes first, then the sources.")
    elif any(layout.segments.glob("*.duckdb")):
        raise FragindexError(f"{layout.catalogue}: this is missing. Restore it, or build the index in a new folder.")
    if not can_write(folder, layout.segments, layout.lock):
        raise FragindexError(f"{folder}: this index is read-only. To change it, make a copy of your own.")


@contextmanager
def writing(
    layout: Layout, model: Path | None = None, min_plddt: float = 0.0, afresh: bool = False
) -> Iterator[Writer]:
    """The index's one writer. What is not committed is lost.

    With a model, an index that does not exist is made; with `afresh`, so is one that holds nothing.
    """
    _check_writable(layout, model is not None)
    folder = layout.folder
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(layout.lock, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FragindexError(f"{folder}: another command is changing this index. Try again when it ends.") from None
    try:
        shutil.rmtree(layout.drafts, ignore_errors=True)
        layout.drafts.mkdir()
        layout.segments.mkdir(exist_ok=True)
        with database.explained(folder):
            if model and afresh and layout.catalogue.exists() and Snapshot(layout).is_blank:
                layout.catalogue.unlink()
            if model and not layout.catalogue.exists():
                _create(layout, model, min_plddt)
            writer = Writer(layout, Snapshot(layout))
            _sweep(layout, (segment.segment for segment in writer.before.segments))  # after a writer that was killed
            with writer.connection:
                yield writer
    finally:
        shutil.rmtree(layout.drafts, ignore_errors=True)
        lock.release()
