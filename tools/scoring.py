"""Score any tool's .m8 table against a snapshot's labels.

A snapshot is a folder with structures/, queries/, queries.txt (the domains that are scored) and labels.tsv: domain,
label and, where chains hold several domains, the chain. A hit between two chains counts for every pair of
like-folded domains that they hold, and is false if they hold none.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from fragindex.accuracy.lineage import KINDRED, LEVELS, SUPERFAMILY, UNRELATED, Lineages

CUT_OFFS = (0.01, 0.1, 1, 10)


def mean_shares(shares: list[np.ndarray]) -> dict[str, float]:
    """For each level, over the queries that have relatives there."""
    known = {level: column[~np.isnan(column)] for level, column in zip(LEVELS, np.array(shares).T, strict=True)}
    return {level: column.mean() for level, column in known.items() if len(column)}


class Labelled:
    def __init__(self, snapshot: Path) -> None:
        rows = [line.split() for line in (snapshot / "labels.tsv").read_text().splitlines()]
        self.names, self.lineages = [row[0] for row in rows], Lineages([row[1] for row in rows])
        self.members: dict[str, list[int]] = defaultdict(list)
        for number, row in enumerate(rows):
            self.members[row[2] if len(row) > 2 else row[0]].append(number)
        asked = set((snapshot / "queries.txt").read_text().split())
        self.queries = [number for number, name in enumerate(self.names) if name in asked]

    def domains(self, name: str) -> list[int]:
        """Tools add a suffix or a chain id to a file's stem."""
        stem = name.partition(".pdb")[0]
        return self.members.get(stem) or self.members[stem.removesuffix("_A")]

    def _by_domain(self, table: Path) -> dict[int, dict[int, float]]:
        hits: dict[int, dict[int, float]] = {query: {} for query in self.queries}
        kinds = self.lineages.groups[KINDRED].tolist()
        for fields in (line.split("\t") for line in table.read_text().splitlines()):
            ours, theirs = self.domains(fields[0]), self.domains(fields[1])
            alike = [(q, t) for q in ours for t in theirs if kinds[q] == kinds[t]]
            for query, target in alike or [(q, theirs[0]) for q in ours]:
                if query in hits and query != target:
                    hits[query].setdefault(target, float(fields[10]))
        return hits

    def score(self, table: Path) -> dict[str, float]:
        shares, relations, evalues = [], [], []
        for query, targets in self._by_domain(table).items():
            ranked = np.array(list(targets), int)
            shares.append(self.lineages.sensitivity(query, ranked))
            relations.append(self.lineages.relation(query, ranked))
            evalues.append(list(targets.values()))
        count, relation, evalue = len(shares), np.concatenate(relations), np.concatenate(evalues)
        false = np.sort(evalue[relation == UNRELATED])
        found = (relation <= SUPERFAMILY) & (evalue < (false[count] if len(false) > count else np.inf))
        return {
            **mean_shares(shares),
            "top hit": np.mean([(r[r != KINDRED][:1] <= SUPERFAMILY).any() for r in relations]),
            "at one error": found.sum() / (self.lineages.sizes[SUPERFAMILY, self.queries] - 1).sum(),
            **{f"false at E <= {cut}": (false <= cut).sum() / count for cut in CUT_OFFS},
        }
