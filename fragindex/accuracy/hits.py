"""The accuracy of a search's hits. Pairs that it did not report tie for last place."""

from collections.abc import Iterator, Sequence

import numpy as np

from fragindex.accuracy.lineage import FOLD, SUPERFAMILY, UNRELATED, Lineages
from fragindex.accuracy.options import MIN_MEMBERS
from fragindex.accuracy.roc import Roc
from fragindex.accuracy.superfamilies import Separation, large_superfamilies, separation
from fragindex.arrays import Floats, Integers


class Hits:
    """What some of the labelled chains found among all of them. Chains are known by their places in `lineages`."""

    def __init__(self, lineages: Lineages, asked: Integers, queries: Integers, targets: Integers, evalues: Floats):
        """`asked` lists every query, hits or none. The last three have an element for each pair, given once."""
        order = np.lexsort((evalues, queries))
        order = order[queries[order] != targets[order]]
        self.lineages, self.asked = lineages, asked
        self.queries, self.targets, self.evalues = queries[order], targets[order], evalues[order]
        self.relations = lineages.relation(self.queries, self.targets)
        self.pairs = len(asked) * (lineages.groups.shape[1] - 1)

    def _of(self, query: int) -> slice:
        return slice(*np.searchsorted(self.queries, [query, query + 1]))

    def _relatives(self, level: int) -> int:
        return int((self.lineages.sizes[level, self.asked] - 1).sum())

    def rocs(self) -> dict[str, Roc]:
        """For "superfamily" and "fold", with one order of E-values for all queries."""
        return {
            name: Roc.of_reported(self.evalues, self.relations <= level, self._relatives(level), self.pairs)
            for name, level in (("superfamily", SUPERFAMILY), ("fold", FOLD))
        }

    def sensitivities(self) -> Floats:
        """For each query and each of LEVELS, the share of its relatives above its first false hit; NaN for none."""
        return np.array([self.lineages.sensitivity(query, self.targets[self._of(query)]) for query in self.asked])

    def false_hits(self, cutoffs: Sequence[float]) -> Floats:
        """Hits to unrelated folds for each query, at each cut-off. Honest E-values give the cut-offs back."""
        return np.searchsorted(np.sort(self.evalues[self.relations == UNRELATED]), cutoffs, "right") / len(self.asked)

    def _leads(self) -> Floats:
        """How many places each hit ranks before the unreported pairs."""
        _, places, ties = np.unique(self.evalues, return_inverse=True, return_counts=True)
        return (self.pairs + len(places)) / 2 - (ties.cumsum() - ties / 2)[places]

    def superfamilies(self, min_members: int = MIN_MEMBERS) -> dict[str, Separation]:
        """For the large ones that hold a query. They rank by their best hit; integrity takes ranks for distances."""
        groups, leads = self.lineages.groups[SUPERFAMILY], self._leads()
        large, sizes = large_superfamilies(groups, min_members), np.bincount(groups)

        def rows(own: int, queries: Integers) -> Iterator[tuple[Floats, Floats]]:
            others = sizes[large] - (large == own)
            for span in map(self._of, queries):
                found, best = groups[self.targets[span]], np.full(len(sizes), np.inf)
                np.minimum.at(best, found, self.evalues[span])
                yield -np.bincount(found, leads[span], len(sizes))[None, large] / others, best[None, large]

        return {
            self.lineages.superfamilies[group]: separation(n, int(sizes[group]), rows(group, queries))
            for n, group in enumerate(large)
            if len(queries := self.asked[groups[self.asked] == group])
        }
