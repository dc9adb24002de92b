"""The record of searches. Only one program can write results.duckdb at a time, so a run first waits in Parquet."""

import glob
import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from fragindex.errors import FragindexError, InputError
from fragindex.store import database
from fragindex.store.database import Connection, literal
from fragindex.store.run import TABLES, Run
from fragindex.store.snapshot import Snapshot

FORMAT = 1
EVALUATION_TABLES = ("evaluations", "accuracy", "superfamily_accuracy", "prefilter_recall", "calibration", "curves")


class ResultsHeldError(FragindexError):
    """Another program has results.duckdb open."""


class History:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, layout = snapshot, snapshot.layout
        self.folder = layout.folder if layout.writable else user_data_path("fragindex") / str(snapshot.facts["id"])
        self.path, self.pending = self.folder / "results.duckdb", self.folder / "pending"

    def _waiting(self) -> list[Path]:
        return sorted(self.pending.glob("[0-9]*"), key=lambda folder: int(folder.name))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """fragindex's own commands take turns."""
        self.pending.mkdir(parents=True, exist_ok=True)
        with FileLock(self.pending / "lock"), database.explained(self.path):
            yield

    @contextmanager
    def _opened(self, connection: Connection, writable: bool) -> Iterator[None]:
        if not self.path.exists():
            for leftover in self.pending.glob("new.duckdb*"):
                leftover.unlink()
            database.create(connection, self.pending / "new.duckdb", "results", "results")
            connection.execute("DETACH results")
            database.publish(self.pending / "new.duckdb", self.path)
        with ExitStack() as stack:
            try:
                stack.enter_context(database.attached(connection, self.path, "results", writable))
            except database.DatabaseError as error:
                if "lock" in str(error) or "already attached" in str(error):
                    raise ResultsHeldError(f"{self.path}: another program has this open. Close it there.") from error
                raise
            if (format := database.value_of(connection, "FROM results.results_format")) > FORMAT:
                raise FragindexError(f"{self.path}: this has format {format}, which needs a newer fragindex.")
            yield

    def _fold_in(self, connection: Connection) -> None:
        for folder in self._waiting():
            if not database.value_of(connection, "SELECT count(*) FROM results.runs WHERE run = ?", [int(folder.name)]):
                inserts = (f"INSERT INTO results.{table} BY NAME FROM {_parquet(folder, table)};" for table in TABLES)
                with connection.cursor() as cursor:
                    cursor.execute(f"BEGIN; {' '.join(inserts)} COMMIT")
            shutil.rmtree(folder.rename(self.pending / f"folded-{folder.name}"))

    def record(self, run: Run, name: str | None) -> int:
        """Returns the run's number, which is never given twice."""
        if self.folder != self.snapshot.layout.folder:
            logging.getLogger("fragindex").info("The index is read-only, so this run is recorded in %s", self.path)
        cursor, counter, draft = run.cursor, self.pending / "last", self.pending / "draft"
        with self._locked(), ExitStack() as stack:
            numbers = [int(folder.name) for folder in self._waiting()]
            numbers += [int(counter.read_text() or 0)] if counter.exists() else []
            try:
                stack.enter_context(self._opened(cursor, writable=True))
            except ResultsHeldError:
                held = True
            else:
                held, numbers = False, [*numbers, database.value_of(cursor, "SELECT max(run) FROM results.runs") or 0]
            number = max(numbers, default=0) + 1
            counter.write_text(str(number))
            cursor.execute("UPDATE runs SET name = ?", [name])
            draft.mkdir(exist_ok=True)
            for table in TABLES:
                cursor.execute(
                    f"UPDATE {table} SET run = {number}; COPY {table} TO {literal(draft / table)} (FORMAT parquet)"
                )
            draft.rename(self.pending / str(number))
            if not held:
                self._fold_in(cursor)
        return number

    @contextmanager
    def viewed(self, cursor: Connection, prefix: str = "") -> Iterator[None]:
        """While this lasts, the cursor has a view of each table, which takes in the runs that wait."""
        with ExitStack() as stack:
            with self._locked():
                try:
                    with self._opened(cursor, writable=True) if self._waiting() else ExitStack():
                        self._fold_in(cursor)
                except ResultsHeldError:
                    pass
                stack.enter_context(self._opened(cursor, writable=False))  # and so nothing is folded in meanwhile
                waiting = self._waiting()
            for table in TABLES:
                more = (f"FROM {_parquet(f, table)} WHERE run NOT IN (SELECT run FROM results.runs)" for f in waiting)
                every = " UNION ALL BY NAME ".join([f"FROM results.{table}", *more])
                cursor.execute(f"CREATE OR REPLACE TEMP VIEW {prefix}{table} AS {every}")
            for table in EVALUATION_TABLES:
                cursor.execute(f"CREATE OR REPLACE TEMP VIEW {prefix}{table} AS FROM results.{table}")
            yield

    def _number(self, cursor: Connection, runs: str, run: int | str | None) -> int:
        """Of the run with this number, the latest with this name, or the latest of all."""
        query = f"SELECT max(run) FROM {runs} WHERE $1::TEXT IS NULL OR $1 IN (run::TEXT, name)"
        if (number := database.value_of(cursor, query, [None if run is None else str(run)])) is None:
            raise InputError(f"{self.folder}: there is no run{'' if run is None else f' {run}'}. See `fragindex runs`.")
        return number

    def load(self, which: int | str | None) -> Run:
        run = Run(self.snapshot)
        with self.viewed(run.cursor, "stored_"):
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


def _parquet(folder: Path, table: str) -> str:
    """The path is escaped, as DuckDB would take brackets and stars in it for a pattern."""
    return f"read_parquet({literal(glob.escape(str(folder / table)))}, hive_partitioning = false)"
