"""How many of a query's relatives a prefilter passes on, if it may take only a share of the index."""

from collections.abc import Iterator, Sequence

import numpy as np

from fragindex.accuracy.lineage import FOLD, SUPERFAMILY, Lineages
from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.search.prefilter import Prefilter
from fragindex.search.searcher import Searcher
from fragindex.search.targets import Targets
from fragindex.store.evaluations import Labelled
from fragindex.store.rows import Row
from fragindex.work import Progress

SHARES = (0.01, 0.05, 0.2)
ORDERED, FEWEST_QUERIES = 5_000_000, 50  # queries times chains, which bounds the time


def recalls(places: Integers, query: int, lineages: Lineages, counts: Sequence[int]) -> Floats:
    """For each count of candidates, the share of the superfamily and of the fold among them; NaN for no relatives.

    `places` gives each chain's place in the prefilter's order, from 0, or -1 if the prefilter does not serve it.
    """
    others = np.flatnonzero((places >= 0) & (np.arange(len(places)) != query))
    relations, passed = lineages.relation(query, others), places[others, None] < counts
    return np.array(
        [
            passed[related].mean(0) if (related := relations <= level).any() else np.full(len(counts), np.nan)
            for level in (SUPERFAMILY, FOLD)
        ]
    ).T


def defined_means(values: Floats) -> Floats:
    """Over the first axis, passing over NaN."""
    counts = np.isfinite(values).sum(0)
    return np.divide(np.nansum(values, 0), counts, out=np.full(counts.shape, np.nan), where=counts > 0)


def _places(prefilter: Prefilter, probes: Floats, targets: Targets) -> Integers:
    """Of every target. Those past the largest share come last."""
    count = int(max(SHARES) * prefilter.keys) + 1
    while len((found := prefilter.nearest(probes, count))[0]) < max(SHARES) * len(targets.chosen):
        if count > prefilter.keys:
            break
        count *= 2
    chains, depths = found
    places = np.full(len(targets.crowds), len(targets.chosen))
    places[chains[np.argsort(depths, kind="stable")]] = np.arange(len(chains))
    return places


class Prefilters:
    """Those for the commoner kind of labelled chain: structures, or sequences alone."""

    def __init__(self, searcher: Searcher, chains: Labelled, lineages: Lineages) -> None:
        segments = searcher.selection.segments
        kinds = np.array([segment.has_structure for segment in segments])
        self.structure = bool(kinds[chains.segments].mean() >= 0.5) or searcher.mode == "structure"
        self.searcher, self.lineages = searcher, lineages
        self.segments = [segment for segment in segments if segment.has_structure == self.structure]
        sizes = np.array([segment.rows for segment in segments]) * (kinds == self.structure)
        firsts = (sizes.cumsum() - sizes)[chains.segments]
        self.numbers = np.where(kinds[chains.segments] == self.structure, firsts + chains.rows, -1)  # among the targets

    def recall(self, queries: dict[int, Chain], min_plddt: float, progress: Progress) -> Iterator[Row]:
        searcher, model = self.searcher, self.searcher.model
        scoring = model.scoring(searcher.mode, self.structure and searcher.mode != "sequence", self.structure)
        numbers = [n for n in queries if self.numbers[n] >= 0][: max(ORDERED // len(self.numbers), FEWEST_QUERIES)]
        if not (scoring and numbers):
            return
        shards = [searcher.snapshot.shard(segment, scoring.target_encoding) for segment in self.segments]
        targets = Targets(shards, [segment.crowds for segment in self.segments])
        kinds = {kind: Prefilter(targets, kind, scoring.stc_weight) for kind in scoring.prefilters if kind != "none"}
        counts, found = [round(share * len(targets.chosen)) for share in SHARES], []
        for done, number in enumerate(numbers):
            progress("prefiltered queries", done, len(numbers))
            asked = searcher.ask(number, queries[number], min_plddt, progress)
            keys = model.encode([asked.chain], [asked.letters], scoring.query_encoding)[0].keys
            for prefilter in kinds.values():
                places = _places(prefilter, prefilter.probes(keys, model.stc.profile(asked.letters)), targets)
                found.append(
                    recalls(np.where(self.numbers < 0, -1, places[self.numbers]), number, self.lineages, counts)
                )
        for n, kind in enumerate(kinds):
            for share, (superfamily, fold) in zip(SHARES, defined_means(np.array(found[n :: len(kinds)])), strict=True):
                yield {"prefilter": kind, "share": share, "superfamily": superfamily, "fold": fold}
