"""Which training chains are alike in shape, as the context model sees them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fragindex.alphabet import letters_of
from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.cigar import path_of
from fragindex.encoded import PROFILE, end_to_end
from fragindex.kernels.gotoh import whole_boxes
from fragindex.kernels.refinement import IDENTICAL, NOTHING_FOUND, PAIRS, QUERY_START, TARGET_START, refine
from fragindex.kernels.superposition import fit, paired_points, squared_distances
from fragindex.models.loading import load_model, model_folder
from fragindex.search.screening import first_evidence
from fragindex.search.stages import prepare
from fragindex.work import Progress, silent

# The paper's test of a remote pair, and how many it had.
MOST_IDENTITY, MOST_RMSD, FEWEST_RESIDUES, PAIR_COUNT = 0.19, 3.0, 40, 2902
NEAREST, PAIRS_A_CHAIN = 12, 2
WORTH_REFINING, RELATED = 3.0, 8.0  # nats; one unrelated pair in 3,000 reaches the second
LONGEST = 600  # residues; the cost of a pair grows as the square


class Pair(NamedTuple):
    query: int
    target: int
    core: int  # residues that superpose within MOST_RMSD


def core_size(query_ca: Floats, target_ca: Floats, path: Integers) -> int:
    """The pairs that are left when the worst are dropped, a few at a time, until the rest superpose."""
    while len(path) >= FEWEST_RESIDUES:
        ours, theirs = paired_points(query_ca, path, 0), paired_points(target_ca, path, 1)
        squares = squared_distances(ours, theirs, fit(ours, theirs, np.ones(len(path), np.float32)))
        if squares.mean() <= MOST_RMSD**2:
            return len(path)
        path = path[np.argsort(squares)[: len(path) * 49 // 50]]
    return 0


class Relatives:
    def __init__(self, chains: Sequence[Chain]) -> None:
        model = load_model(model_folder("context"))
        scoring = model.scoring("structure", True, True)
        assert scoring
        self.chains, self._scoring, self._judges = chains, scoring, model.judges(scoring)
        self._each = model.encode(chains, [letters_of(chain.sequence) for chain in chains], scoring.query_encoding)
        self._all = end_to_end(self._each)

    def _related(self, query: int, targets: Integers) -> Iterator[tuple[int, Integers, str, float]]:
        """For each significant hit: its place among the targets, its row of `refine`, its CIGAR and its log odds."""
        own = prepare(self._each[query], self._scoring)
        evidence = first_evidence(own, self._all, targets, self._scoring.stride, True)
        places = np.flatnonzero(self._judges[0].weigh(evidence)[0] > WORTH_REFINING)
        table, evidence, text = refine(
            own, self._all, whole_boxes(own.rows, self._all, targets[places]), NOTHING_FOUND, 0, 0
        )
        (nats, odds), cigars = self._judges[1].weigh(evidence), text.tobytes().decode().split(" ")
        for n in np.flatnonzero((nats > RELATED) & (table[:, PAIRS] > 0)):
            yield places[n], table[n], cigars[n], odds[n]

    def kinship(self, query: int, targets: Integers) -> Floats:
        """The probability of sharing a superfamily, which is zero unless the hit is significant."""
        out = np.zeros(len(targets))
        for place, _, _, odds in self._related(query, targets):
            out[place] = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
        return out

    def _remote(self, query: int, targets: Integers) -> Iterator[Pair]:
        for place, row, cigar, _ in self._related(query, targets):
            target, path = int(targets[place]), path_of(cigar, row[QUERY_START] + 1, row[TARGET_START] + 1)
            if row[IDENTICAL] < MOST_IDENTITY * row[PAIRS] and (
                core := core_size(self.chains[query].ca, self.chains[target].ca, path)
            ):
                yield Pair(query, target, core)

    def remote_pairs(self, rng: np.random.Generator, progress: Progress = silent) -> list[Pair]:
        """Pairs that superpose well but share little sequence, in random order, with no pair twice."""
        keys, starts = self._all.keys[:, :PROFILE].astype(np.float32), self._all.part_starts
        short = np.flatnonzero(np.diff(self._all.starts) <= LONGEST)
        pairs: dict[frozenset[int], Pair] = {}
        for query in rng.permutation(short).tolist():
            progress("remote pairs", len(pairs), PAIR_COUNT)
            likeness = np.maximum.reduceat((keys @ keys[starts[query] : starts[query + 1]].T).max(1), starts[:-1])
            nearest = short[np.argsort(-likeness[short], kind="stable")[: NEAREST + 1]]
            remote = list(self._remote(query, rng.permutation(nearest[nearest != query])))
            pairs |= {frozenset(pair[:2]): pair for pair in remote[:PAIRS_A_CHAIN]}
            if len(pairs) >= PAIR_COUNT:
                break
        found = list(pairs.values())
        return [found[n] for n in rng.permutation(len(found))[:PAIR_COUNT]]
