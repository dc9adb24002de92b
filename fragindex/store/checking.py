"""Whether all of an index is sound."""

import logging
from collections.abc import Iterable, Iterator

from fragindex.errors import FragindexError
from fragindex.store import database
from fragindex.store.clusters import cluster_faults
from fragindex.store.database import Connection
from fragindex.store.history import EVALUATIONS, RUNS, History, ResultsHeldError
from fragindex.store.segments import map_shard, verify
from fragindex.store.snapshot import Snapshot, count_crowds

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
    return [
        *_catalogue_faults(snapshot),
        *_segment_faults(snapshot),
        *_result_faults(snapshot),
        *cluster_faults(snapshot),
    ]
