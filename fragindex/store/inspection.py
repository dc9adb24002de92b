"""What an index holds, and whether all of it is sound."""

import json
from dataclasses import dataclass
from pathlib import Path

from fragindex.errors import FragindexError
from fragindex.store import database
from fragindex.store.history import History, ResultsHeldError
from fragindex.store.run import TABLES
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
        model=json.loads((layout.model / "model.json").read_bytes())["kind"],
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


def faults(snapshot: Snapshot) -> list[str]:
    """Reads every byte. A damaged cache is no fault: it is made again."""
    layout, found = snapshot.layout, []
    with database.explained(layout.catalogue), snapshot.cursor() as cursor:
        for (table,) in cursor.execute("SHOW TABLES").fetchall():
            cursor.execute(f"SELECT max(hash(whole)) FROM {table} AS whole").fetchall()
        for fault, query in _FAULTS.items():
            if count := database.value_of(cursor, f"SELECT count(*) FROM ({query})"):
                found.append(f"{layout.catalogue}: {count} {fault}.")
        crowds = count_crowds(cursor)[0]
    for segment in snapshot.segments:
        try:
            verify(layout, segment)
            if crowds[segment.segment].tobytes() != segment.crowds.tobytes():
                found.append(f"{layout.catalogue}: the rows in use of segment {segment.segment} are miscounted.")
            for encoding in snapshot.encodings(segment):
                map_shard(layout, segment, encoding, thorough=True)
        except FileNotFoundError:
            if not snapshot.is_current:
                raise
            found.append(f"{layout.segment(segment.segment)}: this segment is missing.")
        except FragindexError as error:
            found.append(str(error))
    try:
        history = History(snapshot)
        with snapshot.cursor() as cursor, history.viewed(cursor), database.explained(history.path):
            for table in TABLES:
                cursor.execute(f"SELECT max(hash(whole)) FROM {table} AS whole").fetchall()
    except FragindexError as error:
        found.append(str(error))
    return found
