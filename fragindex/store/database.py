"""Connections, the schema's scripts, and loading rows in bulk."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from fragindex.errors import FragindexError
from fragindex.store.layout import flush
from fragindex.store.rows import Row

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation
DatabaseError = duckdb.Error
NoSuchTableError = duckdb.CatalogException

_IN_WHEEL, _IN_CHECKOUT = (folder / "schema" for folder in Path(__file__).parents[1:3])
SCHEMA = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT


def connect(threads: int | None = None) -> Connection:
    """In memory, and spilling to a temporary folder. Files are attached to it."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "storage_compatibility_version": "v1.4.0",
        "checkpoint_threshold": "1TB",  # each checkpoint writes a table's last rows again, and leaves a hole
        "memory_limit": "640MB",
        "temp_directory": str(Path(tempfile.gettempdir(), f"fragindex-{uuid.uuid4().hex}")),
        "threads": min(threads or os.cpu_count() or 1, 4),  # each needs its share of the memory
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    return connection


def check_path(folder: Path) -> None:
    """DuckDB takes `?` for the start of a URL's query and `\\` for a separator, and needs UTF-8."""
    if odd := re.search(r"[?\\\ud800-\udfff]", folder.resolve().as_posix()):
        what = odd[0] if odd[0].isascii() else "bytes that are not UTF-8"
        raise FragindexError(f"{folder}: the path of an index cannot hold {what}. Rename that folder.")


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def script(name: str, temporary: bool = False) -> str:
    """What is temporary belongs to one cursor."""
    text = (SCHEMA / f"{name}.sql").read_text("utf-8")
    return text.replace("\nCREATE ", "\nCREATE TEMP ") if temporary else text


def attach(connection: Connection, path: Path, name: str, writable: bool = False) -> None:
    connection.execute(f"ATTACH {literal(path)} AS {name} (TYPE duckdb{'' if writable else ', READ_ONLY'})")


@contextmanager
def attached(connection: Connection, path: Path, name: str, writable: bool = False) -> Iterator[None]:
    attach(connection, path, name, writable)
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):  # which would hide the first error
            connection.execute(f"DETACH {name}")
        raise
    connection.execute(f"DETACH {name}")


def create(connection: Connection, path: Path, name: str, schema: str) -> None:
    """A new file, left attached."""
    attach(connection, path, name, writable=True)
    with connection.cursor() as cursor:
        cursor.execute(f"USE {name}; BEGIN; {script(schema)}; COMMIT")


def publish(draft: Path, path: Path) -> None:
    """Rename a closed file into place, once it is wholly on the disk."""
    if draft.with_name(f"{draft.name}.wal").exists():
        raise FragindexError(f"{path}: could not be written. Is the disk full?")
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def columns_of(rows: Sequence[Row]) -> dict[str, Any]:
    return {name: np.fromiter((row[name] for row in rows), object, len(rows)) for name in rows[0]}


@contextmanager
def registered(connection: Connection, name: str, columns: Mapping[str, Any]) -> Iterator[None]:
    connection.register(name, dict(columns))
    try:
        yield
    finally:
        connection.unregister(name)


def insert(connection: Connection, table: str, rows: Sequence[Row]) -> None:
    if rows:
        with registered(connection, "new_rows", columns_of(rows)):
            connection.execute(f"INSERT INTO {table} BY NAME FROM new_rows")


def rows_of(connection: Connection, query: str, parameters: Sequence[Any] = ()) -> Iterator[Row]:
    """Streamed: the connection must run nothing else meanwhile."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    while rows := result.fetchmany(512):
        yield from (dict(zip(names, row, strict=True)) for row in rows)


def value_of(connection: Connection, query: str, parameters: Sequence[Any] = ()) -> Any:
    rows = connection.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


@contextmanager
def explained(subject: str | Path) -> Iterator[None]:
    """DuckDB's errors as ours."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        raise FragindexError(f"{subject}: {_cause(error)}") from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise


def _cause(error: duckdb.Error) -> str:
    """One line, unless it points at a mistake in a query."""
    if full := re.search("No space left on device|Disk quota exceeded|File too large", str(error)):
        return f"could not be written ({full[0].lower()}). Make room, and run the same command again."
    return str(error) if isinstance(error, duckdb.ProgrammingError) else str(error).partition("\n")[0]


def select(connection: Connection, query: str, parameters: object = None) -> Relation:
    """A user's query, which may only read."""
    statements = connection.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise FragindexError("Only one SELECT, or DESCRIBE, SHOW or SUMMARIZE, is allowed: SQL cannot change an index.")
    return connection.sql(query, params=parameters)
