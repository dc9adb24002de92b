"""The first pass: which chains are worth aligning with a query, and how well each scores."""

from dataclasses import dataclass

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.evidence import WIDTH, first_evidence
from fragindex.kernels.refinement import Query
from fragindex.kernels.striped import Striped, best_scores, stripe
from fragindex.models.judge import Judge
from fragindex.models.model import Scoring, masking
from fragindex.readers.matrices import blosum62
from fragindex.search.prefilter import Prefilter, merged
from fragindex.search.targets import Mapper, Targets
from fragindex.search.windows import bounds, chain_of, windows_of
from fragindex.store.segments import Shard

KEYS = 900  # nearest a query of one part, among 10,000 distinct sequences
STILL_FINDING = 0.02  # the share of significant hits among the last candidates at which the prefilter widens
BLAST_SLOPE, BLAST_FACTOR = 0.267, 0.041  # Karlin and Altschul's lambda and K for BLOSUM62 with gaps of 11 + n


@dataclass
class Screening:
    query: Query
    targets: Targets
    scoring: Scoring
    threads: tuple[Mapper, int]

    def __post_init__(self) -> None:
        self._best = np.zeros(len(self.targets.crowds), np.int64)  # each chain's score so far
        self._aligned: dict[int, Integers] = {}  # for each window of the query, the targets' windows

    def _scores(self, striped: Striped, chains: Integers) -> Integers:
        found = self.targets.each(chains, lambda shard, rows: best_scores(striped, shard.encoded, rows), self.threads)
        return np.concatenate([chains[:0], *found])

    def _align_whole(self, chains: Integers) -> Integers:
        self._best[chains] = self._scores(self.query.striped, chains)
        return chains

    def _align_windows(self, ours: int, theirs: Integers) -> None:
        done, own, scoring = self._aligned.get(ours, theirs[:0]), self.query.encoded, self.scoring
        new, span = np.setdiff1d(theirs, done), slice(*bounds(ours))
        self._aligned[ours], striped = np.concatenate((done, new)), self.query.striped
        if span.stop - span.start < len(own.letters):
            costs = self.query.substitutions, scoring.opening, scoring.extension
            striped = stripe(own.codes[span], own.letters[span], own.ca[:0], scoring.centre, *costs)

        def work(shard: Shard, rows: Integers, windows: Integers) -> Integers:
            starts = (np.stack(bounds(windows), axis=1) + shard.encoded.starts[rows, None]).ravel()
            return best_scores(striped, shard.encoded._replace(starts=starts), np.arange(0, len(starts), 2))

        scores = self.targets.each(chain_of(new), work, self.threads, new)
        np.maximum.at(self._best, chain_of(new), np.concatenate([new[:0], *scores]))

    def _nats(self, chains: Integers, judge: Judge) -> Floats:
        def work(shard: Shard, rows: Integers, scores: Integers) -> Floats:
            return first_evidence(scores, self.query.encoded, shard.encoded, rows)

        evidence = self.targets.each(chains, work, (map, 1), self._best[chains])
        return judge.weigh(np.concatenate([np.empty((0, WIDTH), np.float32), *evidence]))[0]

    def _close_sequences(self) -> Integers:
        """The chains that a plain alignment of amino acids finds at an E-value of 1."""
        own, chains = self.query.encoded, self.targets.chosen
        striped = stripe(
            np.empty((len(own.letters), 0), np.uint8), own.letters, own.ca[:0], 0, masking(blosum62()), 12, 1
        )
        cells = len(own.letters) * sum(shard.segment.residues for shard in self.targets.shards)
        return chains[self._scores(striped, chains) * BLAST_SLOPE > np.log(BLAST_FACTOR * cells)]

    def candidates(
        self, prefilter: Prefilter | None, stc: Floats, judge: Judge, sequences: float
    ) -> tuple[Integers, Floats]:
        """Chains and their first nats. The prefilter widens until it has had its fill of chains that are no hits."""
        targets, own = self.targets, self.query.encoded
        if prefilter:
            probes, crowd, wanted = prefilter.probes(own.keys, stc), len(targets.chosen) / targets.sequences, 0.0
            parts = own.parts if prefilter.kind == "profile" else np.array([[0, len(own.letters)]])
            windows = windows_of(0, len(own.letters), parts).tolist()
            count = int(KEYS * crowd * max(targets.sequences / 10_000, 1) ** 0.2 / len(probes) ** 0.5) + 1
            while count < prefilter.keys / 2:
                lists = prefilter.nearest_windows(probes, count)
                for window, (found, _) in zip(windows, lists, strict=True):
                    self._align_windows(window, found)
                chains, depths = merged(lists)
                nats = self._nats(chains, judge)
                hit, wanted = nats > np.log(sequences), wanted or 0.6 * max(len(chains), count / 2) / crowd
                last = hit[depths > 0.75]
                if targets.count_sequences(chains[~hit]) >= wanted and last.sum() <= STILL_FINDING * len(last):
                    if self.scoring.scans_letters:
                        chains = np.union1d(chains, self._align_whole(self._close_sequences()))
                        nats = self._nats(chains, judge)
                    return chains, nats
                count *= 2
        return targets.chosen, self._nats(self._align_whole(targets.chosen), judge)
