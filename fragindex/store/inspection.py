"""What an index holds, and whether all of it is sound."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fragindex.errors import FragindexError
from fragindex.models.loading import model_kind
from fragindex.store import database
from fragindex.store.database import Connection
from fragindex.store.history import EVALUATIONS, RUNS, History, ResultsHeldError
from fragindex.store.segments import map_shard, verify
from fragindex.store.snapshot import Snapshot, count_crowds

PROGRAM_BYTES, CHAIN_BYTES = 400_000_000, 60  # of a search's own memory: its libraries, and its tables of chains


@dataclass(frozen=True)
class Info:
    path: Path
    format: int
    model: str
    min_plddt: float
    chains: int
    structures: int
    sequences: int  # distinct ones
    residues: int
    labelled: int
    skipped: int
    segments: int
    runs: int | None  # None while another program holds the results open
    results: Path
    disk_bytes: int
    mapped_bytes: int  # searches are quickest when the system can keep this much in its file cache
    search_bytes: int  # roughly what a search needs beside that


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def describe(snapshot: Snapshot) -> Info:
    layout, facts, history = snapshot.layout, snapshot.facts, History(snapshot)
    counts = next(
        snapshot.rows(
            """SELECT count(*) FILTER (has_structure) AS structures, coalesce(sum(length), 0) AS residues,
            (SELECT count(*) FROM labels) AS labelled, (SELECT count(*) FROM skipped) AS skipped FROM chains"""
        )
    )
    try:
        with snapshot.cursor() as cursor, history.viewed(cursor):
            runs = database.value_of(cursor, "SELECT count(*) FROM runs")
    except ResultsHeldError:
        runs = None
    return Info(
        path=layout.folder,
        model=model_kind(layout.model),
        segments=len(snapshot.segments),
        runs=runs,
        results=history.path,
        disk_bytes=_size(layout.folder),
        mapped_bytes=_size(layout.cache),
        search_bytes=PROGRAM_BYTES + CHAIN_BYTES * facts["chains"],
        **{name: facts[name] for name in ("format", "min_plddt", "chains", "sequences")},
        **counts,
    )


_FAULTS = {
    "chains have no vectors": "FROM copies ANTI JOIN (FROM places SEMI JOIN segments USING (segment)) USING (digest)",
    "names are given twice": "SELECT name FROM chains GROUP BY name HAVING count(*) > 1",
    "chains come from no listed file": "FROM copies ANTI JOIN files USING (source)",
}


def _read_through(cursor: Connection, tables: Iterable[str]) -> None:
    """DuckDB checks each block that it reads."""
    for table in tables:
        cursor.execute(f"SELECT max(hash(whole)) FROM {database.identifier(table)} AS whole").fetchall()


def _catalogue_faults(snapshot: Snapshot) -> Iterator[str]:
    with database.explained(path := snapshot.layout.catalogue), snapshot.cursor() as cursor:
        _read_through(cursor, (table for (table,) in cursor.execute("SHOW TABLES").fetchall()))
        for fault, query in _FAULTS.items():
            if count := database.value_of(cursor, f"SELECT count(*) FROM ({query})"):
                yield f"{path}: {count} {fault}."
        crowds = count_crowds(cursor)[0]
    for segment in snapshot.segments:
        if crowds[segment.segment].tobytes() != segment.crowds.tobytes():
            yield f"{path}: the rows in use of segment {segment.segment} are miscounted."


def _segment_faults(snapshot: Snapshot) -> Iterator[str]:
    for segment in snapshot.segments:
        try:
            verify(snapshot.layout, segment)
            for encoding in snapshot.encodings(segment):
                map_shard(snapshot.layout, segment, encoding, thorough=True)
        except FragindexError as error:
            if not snapshot.is_current:
                raise
            yield str(error)


def _result_faults(snapshot: Snapshot) -> Iterator[str]:
    history = History(snapshot)
    try:
        with snapshot.cursor() as cursor, history.viewed(cursor), database.explained(history.path):
            _read_through(cursor, (*RUNS.tables, *EVALUATIONS.tables))
    except ResultsHeldError:
        logging.getLogger("fragindex").info("%s was not checked, as another program has it open.", history.path)
    except FragindexError as error:
        yield str(error)


def faults(snapshot: Snapshot) -> list[str]:
    """Reads every byte. A damaged cache is no fault: it is made again."""
    return [*_catalogue_faults(snapshot), *_segment_faults(snapshot), *_result_faults(snapshot)]
