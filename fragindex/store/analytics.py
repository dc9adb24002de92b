"""A user's SQL, over the catalogue, the record of searches and the stored vectors."""

import glob
import re
from contextlib import ExitStack

from fragindex.errors import FragindexError
from fragindex.store import database
from fragindex.store.clusters import recalling
from fragindex.store.database import Connection, Relation, literal
from fragindex.store.history import History, ResultsHeldError
from fragindex.store.rows import Row
from fragindex.store.run import Run
from fragindex.store.snapshot import Snapshot

# Each may use those before it.
SCRIPTS = ("numbering", "vectors", "columns", "significance", "assignments", "domains", "analytics", "clusters")
_LISTS_NAMES = re.compile(r"\b(show|information_schema|duckdb_\w+)\b", re.IGNORECASE)


def _segment_files(snapshot: Snapshot) -> str:
    """The path is escaped, as DuckDB would take brackets and stars in it for a pattern."""
    folder = literal(glob.escape(str(snapshot.layout.segments)) + "/")
    return f"SET VARIABLE segment_files = (SELECT list({folder} || segment || '.duckdb') FROM segments);\n"


def _mentioned(script: str, text: str) -> bool:
    names = re.findall(r"^CREATE (?:VIEW|MACRO|TABLE) (\w+)", database.script(script), re.MULTILINE)
    return bool(re.search(rf"\b({'|'.join(names)})\b", text, re.IGNORECASE))


def _needed(query: str) -> list[str]:
    """The scripts that define what a query names, and those that they need in turn."""
    needed: list[str] = []
    for script in reversed(SCRIPTS):
        if _mentioned(script, query):
            needed, query = [script, *needed], query + database.script(script)
    return needed


def _define(cursor: Connection, snapshot: Snapshot, scripts: list[str]) -> None:
    for script in scripts:
        cursor.execute((_segment_files(snapshot) if script == "vectors" else "") + database.script(script, True))
        if script == "clusters":
            cursor.execute(recalling(snapshot))


def _work_out(cursor: Connection, snapshot: Snapshot, query: str, parameters: object) -> None:
    """Defining every view takes longer than most queries do, so only those that may be needed are."""
    scripts = list(SCRIPTS) if _LISTS_NAMES.search(query) else _needed(query)
    _define(cursor, snapshot, scripts)
    try:
        database.select(cursor, query, parameters).create("memory.main.answer")
    except database.NoSuchTableError:  # again with every name, for DuckDB to suggest the nearest
        _define(cursor, snapshot, [script for script in SCRIPTS if script not in scripts])
        database.select(cursor, query, parameters)
        raise


def answer(snapshot: Snapshot, query: str, parameters: object = None) -> Relation:
    """The answer is worked out at once, so that no file stays locked while the relation lives.

    It is kept in the snapshot's memory, so each question needs a snapshot of its own.
    """
    cursor, held = snapshot.cursor(), None
    with ExitStack() as stack:
        try:
            stack.enter_context(History(snapshot).viewed(cursor))
        except ResultsHeldError as error:
            held = error
        try:
            with database.explained("SQL"):
                _work_out(cursor, snapshot, query, parameters)
        except FragindexError as error:
            if held and isinstance(error.__cause__, database.NoSuchTableError):
                raise held from None
            raise FragindexError(" ".join(str(error).partition("\nLINE ")[0].split())) from error
    return cursor.sql("FROM memory.main.answer")


def shell_script(snapshot: Snapshot) -> str:
    """SQL that gives a plain DuckDB shell what `answer` sees."""
    history = History(snapshot)
    with snapshot.cursor() as cursor, history.viewed(cursor):  # which folds in the runs that wait
        recorded = history.path.exists()
    files = {"catalogue": snapshot.layout.catalogue} | ({"results": history.path} if recorded else {})
    opening = "".join(f"ATTACH {literal(path)} AS {name} (READ_ONLY);\n" for name, path in files.items())
    opening += f"SET search_path = 'memory,{','.join(files)}';\n" + _segment_files(snapshot)
    scripts = SCRIPTS if recorded else ("results", *SCRIPTS)
    return "\n".join([opening, *(database.script(name, temporary=True) for name in scripts), recalling(snapshot)])


def assignments(run: Run, queries: int) -> list[Row]:
    """For so many of a run's first queries, with the figures of the latest evaluation."""
    if not run.labelled:
        return []
    run.knowing("significance", "assignments")
    if not run.value("SELECT count(*) FROM superfamily_accuracy"):
        History(run.snapshot).recall_accuracy(run)
    return run.rows(f"FROM assignments LIMIT {queries}")


def domains(run: Run) -> list[Row]:
    run.knowing("numbering", "significance", "domains")
    return run.rows("FROM domains")
