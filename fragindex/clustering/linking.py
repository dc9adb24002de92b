"""A search of all against all, of which only the links are kept."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.cigar import path_of
from fragindex.clustering.cover import Edges
from fragindex.clustering.options import Thresholds
from fragindex.errors import InputError
from fragindex.search.batch import Searching, tasks_of
from fragindex.search.measuring import geometry_of
from fragindex.search.options import SearchOptions
from fragindex.search.searcher import Asked
from fragindex.store.clusters import Nodes
from fragindex.store.ranking import Columns, rows_in
from fragindex.store.rows import Row
from fragindex.work import Progress, in_order

_NONE = Edges(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))


class Linker:
    def __init__(self, searcher: Searching, nodes: Nodes, options: SearchOptions, thresholds: Thresholds) -> None:
        self.searcher, self.nodes, self.options, self.thresholds = searcher, nodes, options, thresholds
        self.skipped: list[tuple[str, str]] = []
        self._by_digest = np.argsort(nodes.digests)

    def _asked(self, progress: Progress) -> Iterator[Asked]:
        for chain in self.nodes.chains():
            try:
                if self.thresholds.tmscore and chain.backbone is None:
                    raise InputError("a TM-score needs coordinates, and this is a sequence alone")
                yield self.searcher.ask(
                    bisect_left(self.nodes.names, chain.name), chain, self.options.min_plddt, progress
                )
            except InputError as error:
                self.skipped.append((chain.name, str(error)))

    def _tmscore(self, query_ca: Floats, pair: Row) -> float:
        if not len(ca := self.nodes.ca(pair["target"])):
            return 0.0
        return geometry_of(query_ca, ca, path_of(pair["cigar"], pair["qstart"] + 1, pair["tstart"] + 1))["alntmscore"]

    def _covering(self, ranges: Columns, targets: Integers) -> Columns:
        queries, lengths = ranges["number"], self.nodes.lengths
        ours, theirs = ranges["qend"] - ranges["qstart"], ranges["tend"] - ranges["tstart"]
        coverage = np.minimum(ours / lengths[queries], theirs / lengths[targets])
        kept = (queries != targets) & (coverage >= self.thresholds.coverage)
        return {name: column[kept] for name, column in (ranges | {"target": targets}).items()}

    def _edges(self, task: Sequence[Asked]) -> tuple[int, Edges]:
        if not (ranges := self.searcher.search(task, self.options, 0)[1]):
            return len(task), _NONE
        places = np.searchsorted(self.nodes.digests, ranges["digest"], sorter=self._by_digest)
        pairs = self._covering(ranges, self._by_digest[places])
        edges = Edges(pairs["number"].astype(np.int32), pairs["target"].astype(np.int32), pairs["nats"].astype("f4"))
        if self.thresholds.tmscore:
            ca = {asked.number: asked.chain.ca for asked in task}
            scores = np.array([self._tmscore(ca[pair["number"]], pair) for pair in rows_in(pairs)])
            edges = Edges._make(column[scores >= self.thresholds.tmscore] for column in edges)
        return len(task), edges

    def run(self, threads: int, progress: Progress) -> Edges:
        tasks = tasks_of(self.searcher, self._asked(progress))
        found, done = [], 0
        with ThreadPoolExecutor(threads) as pool:
            for count, edges in in_order(pool, self._edges, tasks, 4 * threads):
                found.append(edges)
                progress("chains", (done := done + count) + len(self.skipped), len(self.nodes.names))
        self.skipped = self.nodes.with_copies(self.skipped)
        if not done:
            raise InputError("No chain can be searched for. {}: {}".format(*self.skipped[0]))
        return Edges(*map(np.concatenate, zip(*found, strict=True)))
