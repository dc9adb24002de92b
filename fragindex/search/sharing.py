"""A search whose shards are searched by an executor's workers, which map them from a shared disk."""

import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self, cast

import numpy as np

from fragindex.chain import Chain
from fragindex.models.loading import kept_model
from fragindex.models.model import Model
from fragindex.search.options import SearchOptions
from fragindex.search.searcher import Asked, Searcher
from fragindex.store.layout import Layout
from fragindex.store.ranking import Columns, stacked
from fragindex.store.rows import Row
from fragindex.store.segments import Segment, Shard, map_shard
from fragindex.store.snapshot import Selection, Snapshot
from fragindex.work import Progress, batches, silent

SHARE = 250_000_000  # residues: about a million chains. Each share costs a query its own prefilter's candidates
_OPENING = Lock()


class Sent(NamedTuple):
    """A segment, in a form that is small to send and can be a key."""

    layout: Layout
    facts: tuple[str, bool, int, int, int]
    crowds: bytes

    @classmethod
    def of(cls, layout: Layout, s: Segment) -> Self:
        facts = s.segment, s.has_structure, s.rows, s.residues, s.checksum
        return cls(layout, facts, zlib.compress(s.crowds.tobytes(), 1))

    def segment(self) -> Segment:
        return Segment(*self.facts, np.frombuffer(zlib.decompress(self.crowds), "<i4"))


@dataclass(frozen=True)
class Share:
    """The segments, all of one kind, that one task searches."""

    model: Path
    index_id: str
    has_structure: bool
    sent: tuple[Sent, ...]
    sequences: float  # one that other shares hold too counts in part


class _Mapped:
    """All that a searcher asks of a snapshot. A worker opens no catalogue."""

    def __init__(self, share: Share) -> None:
        self._homes = {sent.segment(): sent.layout for sent in share.sent}
        self.segments = list(self._homes)
        self._shards: dict[tuple[Segment, str], Shard] = {}

    def shard(self, segment: Segment, encoding: str) -> Shard:
        if (key := (segment, encoding)) not in self._shards:
            self._shards[key] = map_shard(self._homes[segment], segment, encoding)
        return self._shards[key]


@lru_cache(maxsize=2)
def _searcher(share: Share, mode: str, prefilter: str | None) -> Searcher:
    mapped, model = _Mapped(share), kept_model(share.model, share.index_id)
    return Searcher(cast(Snapshot, mapped), model, Selection(mapped.segments, round(share.sequences)), mode, prefilter)


def search_share(
    share: Share, queries: Sequence[Asked], options: SearchOptions, elsewhere: float
) -> tuple[list[Row], Columns]:
    """A worker's task, for queries of one kind."""
    with _OPENING:
        searcher = _searcher(share, options.mode, options.prefilter)
        searcher.ask(queries[0].number, queries[0].chain, options.min_plddt, silent)
    return searcher.search(queries, options, elsewhere)


def _shares(snapshot: Snapshot, segments: Sequence[Segment]) -> Iterator[Share]:
    for some in batches(segments, lambda segment: segment.residues, SHARE):
        sent = tuple(Sent.of(snapshot.home(segment), segment) for segment in some)
        sequences = sum(float((1 / s.crowds[s.crowds > 0]).sum()) for s in some)
        yield Share(snapshot.layout.model, str(snapshot.facts["id"]), some[0].has_structure, sent, sequences)


class SharedSearcher:
    """Stands in for a Searcher. The shares depend on the index alone, so the hits do not depend on the workers."""

    def __init__(
        self, snapshot: Snapshot, model: Model, selection: Selection, options: SearchOptions, executor: Executor
    ) -> None:
        self.snapshot, self.model, self.selection, self.executor = snapshot, model, selection, executor
        used = sorted((s for s in selection.segments if s.crowds.any()), key=lambda s: s.segment)
        kinds = [some for kind in (True, False) if (some := [s for s in used if s.has_structure == kind])]
        self.shares = [share for some in kinds for share in _shares(snapshot, some)]
        # One segment of each kind is enough to tell whether a query can be searched for.
        smallest = Selection([min(some, key=lambda s: s.residues) for some in kinds], selection.sequences)
        self._checker = Searcher(snapshot, model, smallest, options.mode, options.prefilter)

    def ask(self, number: int, chain: Chain, min_plddt: float, progress: Progress) -> Asked:
        return self._checker.ask(number, chain, min_plddt, progress)

    def _tasks(self, queries: Sequence[Asked], options: SearchOptions, elsewhere: float) -> Iterator[tuple[Any, ...]]:
        for structure in {asked.structure for asked in queries}:
            some = [asked for asked in queries if asked.structure == structure]
            shares = [s for s in self.shares if self.model.scoring(options.mode, structure, s.has_structure)]
            whole = elsewhere + sum(share.sequences for share in shares)
            yield from ((share, some, options, whole - share.sequences) for share in shares)

    def search(self, queries: Sequence[Asked], options: SearchOptions, elsewhere: float) -> tuple[list[Row], Columns]:
        futures = [self.executor.submit(search_share, *task) for task in self._tasks(queries, options, elsewhere)]
        try:
            found = [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
        rows = {row["number"]: row for some, _ in found for row in some}
        ranges = stacked([ranges for _, ranges in found if ranges])
        return [rows[asked.number] for asked in queries], ranges
