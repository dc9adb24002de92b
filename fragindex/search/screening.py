"""The first pass: which chains are worth aligning with a query, and how well each scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.boxes import screen
from fragindex.kernels.evidence import WIDTH
from fragindex.kernels.gotoh import best_scores, lay_out, whole_boxes
from fragindex.kernels.refinement import Query
from fragindex.models.model import Scoring, masking
from fragindex.readers.matrices import blosum62
from fragindex.search.prefilter import Prefilter
from fragindex.search.targets import Mapper, Targets
from fragindex.store.segments import Shard

KEYS = 600  # nearest a query of one part, among 10,000 distinct sequences
STILL_FINDING = 0.02  # the share of significant hits among the last candidates at which the prefilter widens
BLAST_SLOPE, BLAST_FACTOR = 0.267, 0.041  # Karlin and Altschul's lambda and K for BLOSUM62 with gaps of 11 + n
Weigh = Callable[[Floats], tuple[Floats, Floats]]


def first_evidence(query: Query, targets: Encoded, chains: Integers, stride: int, whole: bool) -> Floats:
    return screen(query.rows, query.encoded, targets, whole_boxes(query.rows, targets, chains), stride, whole)


@dataclass(frozen=True)
class Screening:
    query: Query
    targets: Targets
    scoring: Scoring
    weigh: Weigh
    threads: tuple[Mapper, int]

    def _nats(self, chains: Integers, whole: bool) -> Floats:
        def work(shard: Shard, rows: Integers) -> Floats:
            return first_evidence(self.query, shard.encoded, rows, self.scoring.stride, whole)

        evidence = self.targets.each(chains, work, self.threads)
        return self.weigh(np.concatenate([np.empty((0, WIDTH), np.float32), *evidence]))[0]

    def _close_sequences(self) -> Integers:
        """The chains that a plain alignment of amino acids finds at an E-value of 1."""
        own, chains, table = self.query.encoded, self.targets.chosen, masking(blosum62())
        letters = lay_out(np.empty((len(own.letters), 0), np.uint8), own.letters, own.ca[:0], 0, table, 12, 1)
        scores = self.targets.each(chains, lambda shard, rows: best_scores(letters, shard.encoded, rows), self.threads)
        cells = len(own.letters) * sum(shard.segment.residues for shard in self.targets.shards)
        return chains[np.concatenate(scores) * BLAST_SLOPE > np.log(BLAST_FACTOR * cells)]

    def candidates(self, prefilter: Prefilter | None, stc: Floats, sequences: float) -> tuple[Integers, Floats]:
        """Chains and their first nats. The prefilter widens until it has had its fill of chains that are no hits."""
        targets = self.targets
        if prefilter:
            probes, crowd = prefilter.probes(self.query.encoded.keys, stc), len(targets.chosen) / targets.sequences
            count = int(KEYS * crowd * max(targets.sequences / 10_000, 1) ** 0.35 / len(probes) ** 0.3) + 1
            whole = prefilter.kind != "profile" or self.scoring.scans_letters
            known: Integers = targets.chosen[:0]
            nats: Floats = np.empty(0)
            wanted = 0.0
            while count < prefilter.keys / 2:
                chains, depths = prefilter.nearest(probes, count)
                known, nats = self._adding(known, nats, chains, whole)
                hit = nats[np.searchsorted(known, chains)] > np.log(sequences)
                last, wanted = hit[depths > 0.75], wanted or 0.6 * max(len(chains), count / 2) / crowd
                if targets.count_sequences(chains[~hit]) >= wanted and last.sum() <= STILL_FINDING * len(last):
                    if self.scoring.scans_letters:
                        return self._adding(known, nats, self._close_sequences(), whole)
                    return known, nats
                count *= 2
        return targets.chosen, self._nats(targets.chosen, True)

    def _adding(self, known: Integers, nats: Floats, chains: Integers, whole: bool) -> tuple[Integers, Floats]:
        if not len(known):
            return chains, self._nats(chains, whole)
        new = np.setdiff1d(chains, known, assume_unique=True)
        known, order = np.unique(np.concatenate((known, new)), return_index=True)
        return known, np.concatenate((nats, self._nats(new, whole)))[order]
