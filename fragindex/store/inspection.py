"""What an index holds, and what searching it needs."""

from dataclasses import dataclass
from pathlib import Path

from fragindex.models.loading import model_kind
from fragindex.store import database
from fragindex.store.history import History, ResultsHeldError
from fragindex.store.segments import located
from fragindex.store.snapshot import Snapshot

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
        # A segment is about as large as the cache that has yet to be made from it.
        mapped_bytes=sum(
            _size(layout.cache / s.segment) or located(layout, s).stat().st_size for s in snapshot.segments
        ),
        search_bytes=PROGRAM_BYTES + CHAIN_BYTES * facts["chains"],
        **{name: facts[name] for name in ("format", "min_plddt", "chains", "sequences")},
        **counts,
    )
