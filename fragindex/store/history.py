"""The record of searches and evaluations. One program at a time writes results.duckdb, so each waits in Parquet."""

import glob
import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_data_path

from fragindex.errors import FragindexError, InputError
from fragindex.store import database
from fragindex.store.database import Connection, literal
from fragindex.store.layout import can_write
from fragindex.store.run import TABLES, Run
from fragindex.store.snapshot import Snapshot

FORMAT = 1
_log = logging.getLogger("fragindex")


class Kind(NamedTuple):
    """Of record. It has one row in the first of its tables, and its number in the column `key` of each."""

    key: str
    tables: tuple[str, ...]


RUNS = Kind("run", TABLES)
EVALUATIONS = Kind(
    "evaluation", ("evaluations", "accuracy", "superfamily_accuracy", "prefilter_recall", "calibration", "curves")
)


class ResultsHeldError(FragindexError):
    """Another program has results.duckdb open."""


class History:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, own = snapshot, snapshot.layout.folder
        writable = can_write(own, own / "results.duckdb", own / "pending", own / "pending" / "lock")
        self.folder = own if writable else user_data_path("fragindex") / str(snapshot.facts["id"])
        self.path, self.pending = self.folder / "results.duckdb", self.folder / "pending"

    def _waiting(self, kind: Kind) -> dict[int, Path]:
        numbered = ((folder.name.partition("-")[2], folder) for folder in self.pending.glob(f"{kind.key}-*"))
        return dict(sorted((int(number), folder) for number, folder in numbered if number.isdecimal()))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """fragindex's own commands take turns."""
        self.pending.mkdir(parents=True, exist_ok=True)
        with FileLock(self.pending / "lock"), database.explained(self.path):
            yield

    def _create(self) -> None:
        for leftover in self.pending.glob("new.duckdb*"):
            leftover.unlink()
        with database.connect() as connection:
            database.create(connection, self.pending / "new.duckdb", "results", "results")
        self.path.with_suffix(".duckdb.wal").unlink(missing_ok=True)  # that of a file that was deleted
        database.publish(self.pending / "new.duckdb", self.path)

    @contextmanager
    def _opened(self, connection: Connection, writable: bool) -> Iterator[None]:
        if not self.path.exists():
            self._create()
        with ExitStack() as stack:
            try:
                stack.enter_context(database.attached(connection, self.path, "results", writable))
            except database.DatabaseError as error:
                if "Could not set lock" in str(error) or "already attached" in str(error):
                    raise ResultsHeldError(f"{self.path}: another program has this open. Close it there.") from error
                raise
            if (format := database.value_of(connection, "FROM results.results_format")) > FORMAT:
                raise FragindexError(f"{self.path}: this has format {format}, which needs a newer fragindex.")
            yield

    def _fold_in(self, connection: Connection) -> None:
        for kind in (RUNS, EVALUATIONS):
            for number, folder in self._waiting(kind).items():
                self._insert(connection, kind, number, folder)
                shutil.rmtree(self.pending / "folded", ignore_errors=True)
                shutil.rmtree(folder.rename(self.pending / "folded"))

    def _insert(self, connection: Connection, kind: Kind, number: int, folder: Path) -> None:
        """Unless a command did so before it was killed. The number can be taken only if the counter was lost."""
        head = f"results.{kind.tables[0]}"
        if database.value_of(
            connection, f"SELECT 1 FROM {head} JOIN {_parquet(folder, kind.tables[0])} USING (started)"
        ):
            return
        if database.value_of(connection, f"SELECT 1 FROM {head} WHERE {kind.key} = {number}"):
            number = max(_highest(connection, kind), *self._waiting(kind)) + 1
        rows = f"SELECT * REPLACE ({number} AS {kind.key})"
        inserts = (f"INSERT INTO results.{t} BY NAME {rows} FROM {_parquet(folder, t)};" for t in kind.tables)
        with connection.cursor() as cursor:
            cursor.execute(f"BEGIN; {' '.join(inserts)} COMMIT")

    def _enqueue(self, cursor: Connection, kind: Kind, highest: int) -> int:
        counter, draft = self.pending / f"last-{kind.key}", self.pending / "draft"
        with suppress(FileNotFoundError, ValueError):
            highest = max(highest, int(counter.read_text()))
        number = max([highest, *self._waiting(kind)]) + 1
        counter.write_text(str(number))
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            for table in kind.tables:
                rows = f"SELECT * REPLACE ({number} AS {kind.key}) FROM {table}"
                cursor.execute(f"COPY ({rows}) TO {literal(draft / table)} (FORMAT parquet)")
            draft.rename(self.pending / f"{kind.key}-{number}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        cursor.execute("".join(f"UPDATE {table} SET {kind.key} = {number};" for table in kind.tables))
        return number

    def keep(self, cursor: Connection, kind: Kind) -> int | None:
        """Records the cursor's tables under a number that is never given twice.

        A failure is logged and not raised, as the caller still has results to deliver.
        """
        if self.folder != self.snapshot.layout.folder:
            _log.info("The index is read-only, so this %s is recorded in %s", kind.key, self.path)
        number = None
        try:
            with self._locked():
                try:
                    with database.connect() as connection, self._opened(connection, writable=True):
                        number = self._enqueue(cursor, kind, _highest(connection, kind))
                        self._fold_in(connection)
                except ResultsHeldError:
                    number = self._enqueue(cursor, kind, 0)
                except (FragindexError, database.DatabaseError):
                    number = number or self._enqueue(cursor, kind, 0)
                    raise
        except (FragindexError, OSError) as error:
            state = f"waits in {self.pending}" if number else "was not recorded"
            _log.warning("This %s %s. %s", kind.key, state, error)
        return number

    def record(self, run: Run, name: str | None) -> int | None:
        run.cursor.execute("UPDATE runs SET name = ?", [name])
        return self.keep(run.cursor, RUNS)

    @contextmanager
    def _readable(self, cursor: Connection) -> Iterator[dict[Kind, dict[int, Path]]]:
        """Attaches the results, and gives the records that still wait."""
        if not (self.path.exists() or self._waiting(RUNS) or self._waiting(EVALUATIONS)):
            with self.snapshot.cursor() as other:  # a mere question should leave no file behind
                database.create(other, Path(":memory:"), "results", "results")
            try:
                yield {RUNS: {}, EVALUATIONS: {}}
            finally:
                cursor.execute("DETACH results")
            return
        with ExitStack() as stack:
            with self._locked():
                if self._waiting(RUNS) or self._waiting(EVALUATIONS):
                    with suppress(ResultsHeldError), self._opened(cursor, writable=True):
                        self._fold_in(cursor)
                stack.enter_context(self._opened(cursor, writable=False))  # and so nothing is folded in meanwhile
                waiting = {kind: self._waiting(kind) for kind in (RUNS, EVALUATIONS)}
            yield waiting

    @contextmanager
    def viewed(self, cursor: Connection, prefix: str = "") -> Iterator[None]:
        """While this lasts, the cursor has a view of each table, which takes in the records that wait."""
        with self._readable(cursor) as waiting:
            with database.explained(self.path):
                for kind, folders in waiting.items():
                    new = f"{kind.key} NOT IN (SELECT {kind.key} FROM results.{kind.tables[0]})"
                    for table in kind.tables:
                        more = (f"FROM {_parquet(folder, table)} WHERE {new}" for folder in folders.values())
                        every = " UNION ALL BY NAME ".join([f"FROM results.{table}", *more])
                        cursor.execute(f"CREATE OR REPLACE TEMP VIEW {prefix}{table} AS {every}")
            yield

    def recall_accuracy(self, run: Run) -> None:
        """Gives a run the latest evaluation's figures for its assignments, if the results can be read now."""
        if not (self.path.exists() and database.value_of(run.cursor, "SELECT count(*) FROM lineages")):
            return
        with suppress(FragindexError, OSError), self._locked(), self._opened(run.cursor, writable=False):
            run.cursor.execute(
                "INSERT INTO superfamily_accuracy FROM results.superfamily_accuracy WHERE method = 'search'"
            )

    def _number(self, cursor: Connection, runs: str, run: int | str | None) -> int:
        """Of the run with this number, the latest with this name, or the latest of all."""
        query = f"SELECT max(run) FROM {runs} WHERE $1::TEXT IS NULL OR $1 IN (run::TEXT, name)"
        if (number := database.value_of(cursor, query, [None if run is None else str(run)])) is None:
            raise InputError(f"{self.folder}: there is no run{'' if run is None else f' {run}'}. See `fragindex runs`.")
        return number

    def load(self, which: int | str | None) -> Run:
        run = Run(self.snapshot)
        with self.viewed(run.cursor, "stored_"), database.explained(self.path):
            number = self._number(run.cursor, "stored_runs", which)
            for table in TABLES:
                run.cursor.execute(f"INSERT INTO {table} BY NAME FROM stored_{table} WHERE run = {number}")
        return run

    def delete(self, which: int | str) -> int:
        with self._locked(), database.connect() as connection, self._opened(connection, writable=True):
            self._fold_in(connection)
            number = self._number(connection, "results.runs", which)
            deletes = (f"DELETE FROM results.{table} WHERE run = {number};" for table in TABLES)
            connection.execute(f"BEGIN; {' '.join(deletes)} COMMIT")
        return number


def _highest(connection: Connection, kind: Kind) -> int:
    return database.value_of(connection, f"SELECT max({kind.key}) FROM results.{kind.tables[0]}") or 0


def _parquet(folder: Path, table: str) -> str:
    """The path is escaped, as DuckDB would take brackets and stars in it for a pattern."""
    return f"read_parquet({literal(glob.escape(str(folder / table)))}, hive_partitioning = false)"
