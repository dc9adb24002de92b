"""One query against one kind of target: prefilter, align, refine and judge."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import PROFILE, Encoded
from fragindex.kernels.contacts import contacts
from fragindex.kernels.evidence import first_evidence
from fragindex.kernels.refinement import CHAIN, PAIRS, SCORE, Query, refine
from fragindex.kernels.striped import best_scores, stripe
from fragindex.models.judge import Judge
from fragindex.models.model import Model, Scoring
from fragindex.search.prefilter import Prefilter
from fragindex.search.screening import Screening
from fragindex.search.targets import Mapper, Targets
from fragindex.store.segments import Shard

REFINED = 60  # false candidates a query, on average, at the default cut-off or below
DECOYS_ALIGNED, DECOYS_REFINED = 128, 14
FURTHER_RANGE = 7.0  # nats; a weaker range in a chain that is hit already is noise, however small the index


class Ranges(NamedTuple):
    """Aligned ranges, one a row."""

    digests: Integers
    table: Integers  # as `refine` gives it
    evidence: Floats
    cigars: np.ndarray


def prepare(encoded: Encoded, scoring: Scoring) -> Query:
    table, pull = scoring.masking_substitutions, scoring.pull
    striped = stripe(
        encoded.codes, encoded.letters, encoded.ca, scoring.centre, table, scoring.opening, scoring.extension
    )
    return Query(striped, encoded, contacts(encoded.ca[: None if pull else 0]), table, pull, scoring.toll)


def on_decoys(query: Query, decoys: Encoded) -> tuple[Integers, Floats]:
    """The decoys whose profiles are nearest, and the first evidence on them."""
    cosines = (decoys.keys[:, :PROFILE].astype(np.float32) @ query.encoded.keys[:, :PROFILE].T.astype(np.float32)).max(
        1
    )
    chains = np.argsort(-np.maximum.reduceat(cosines, decoys.part_starts[:-1]), kind="stable")[:DECOYS_ALIGNED]
    return chains, first_evidence(best_scores(query.striped, decoys, chains), query.encoded, decoys, chains)


def on_best_decoys(query: Query, decoys: Encoded, chains: Integers, evidence: Floats, first: Judge) -> Floats:
    best = np.argsort(-first.verdicts(evidence)[:, 0], kind="stable")[:DECOYS_REFINED]
    return refined_evidence(query, decoys, chains[best], evidence[best])


def refined_evidence(query: Query, targets: Encoded, chains: Integers, first: Floats) -> Floats:
    """A chain in which no range is found keeps its first evidence."""
    table, evidence, _ = refine(query, targets, chains, np.empty((0, SCORE), np.int64), 0)
    return np.where(table[:, PAIRS, None] > 0, evidence, first)


def judges_for(query: Query, model: Model, scoring: Scoring) -> tuple[Judge, Judge]:
    """Set against this query's own background: a helical bundle resembles many folds, and some folds resemble none."""
    first, last = model.judges(scoring)
    if not last.leaning:
        return first, last
    chains, evidence = on_decoys(query, model.decoys)
    return first.against(evidence), last.against(on_best_decoys(query, model.decoys, chains, evidence, first))


@dataclass(frozen=True)
class Stages:
    targets: Targets
    scoring: Scoring
    prefilter: Prefilter | None
    threads: tuple[Mapper, int] = (map, 1)

    def refine(self, query: Query, chains: Integers, found: Integers) -> Ranges:
        """The best range in each chain, beside those already found."""

        def work(shard: Shard, rows: Integers) -> Ranges:
            start = self.targets.starts[self.targets.shards.index(shard)]
            table, evidence, text = refine(query, shard.encoded, rows, found, start)
            return Ranges(
                shard.digests[rows], table, evidence, np.array(text.tobytes().decode().split(" ")[:-1], object)
            )

        return Ranges(*map(np.concatenate, zip(*self.targets.each(chains, work, self.threads), strict=True)))

    def search(
        self, query: Query, stc: Floats, judges: tuple[Judge, Judge], sequences: float, evalue: float
    ) -> Iterator[tuple[Ranges, Floats, Floats]]:
        """Rounds of ranges, with their nats and log odds: the best in each chain that is hit, then the next."""
        evalue = min(evalue, 1e100)
        screening = Screening(query, self.targets, self.scoring, self.threads)
        chains, nats = screening.candidates(self.prefilter, stc, judges[0], sequences)
        chains = chains[nats >= np.log(sequences / (REFINED * max(evalue / 10, 1)))]
        least, found = np.log(sequences / evalue), np.empty((0, SCORE), np.int64)
        while len(chains):
            ranges = self.refine(query, chains, found)
            nats, odds = judges[1].weigh(ranges.evidence)
            kept = (nats >= least) & (ranges.table[:, PAIRS] > 0)
            yield Ranges(*(column[kept] for column in ranges)), nats[kept], odds[kept]
            least = max(least, np.log(sequences), FURTHER_RANGE)
            further = ranges.table[kept & (nats >= least), :SCORE]
            chains = further[:, CHAIN].copy()
            found = np.ascontiguousarray(np.concatenate((found[np.isin(found[:, CHAIN], chains)], further)))
