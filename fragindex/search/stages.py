"""One query against one kind of target: prefilter, align, refine and judge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.gotoh import lay_out, whole_boxes
from fragindex.kernels.refinement import CHAIN, NOTHING_FOUND, PAIRS, SCORE, Query, refine
from fragindex.models.model import Model, Scoring
from fragindex.search.background import Background
from fragindex.search.prefilter import Prefilter
from fragindex.search.screening import Screening, Weigh
from fragindex.search.targets import Mapper, Targets
from fragindex.store.segments import Shard

FURTHER_RANGE = 7.0  # nats; a weaker range in a chain that is hit already is noise, however small the index


class Ranges(NamedTuple):
    """Aligned ranges, one a row."""

    digests: Integers
    table: Integers  # as `refine` gives it
    evidence: Floats
    cigars: np.ndarray


class Judging(NamedTuple):
    """A model's judges, set against one query's background."""

    first: Weigh
    last: Callable[[Floats, Integers], tuple[Floats, Floats]]  # also takes the table
    floor: int


def prepare(encoded: Encoded, scoring: Scoring) -> Query:
    costs, gaps = scoring.costs, scoring.last_gaps
    rows = lay_out(
        encoded.codes, encoded.letters, encoded.ca, scoring.centre, costs.table, costs.opening, costs.extension
    )
    last = rows._replace(opening=gaps[0], extension=gaps[1]) if gaps else rows
    return Query(encoded, rows, scoring.tracing_stride, bool(gaps), last, costs.table, scoring.pull)


def judging_of(query: Query, model: Model, scoring: Scoring) -> Judging:
    first, last = model.judges(scoring)
    if not last.leaning:
        return Judging(first.weigh, lambda evidence, _: last.weigh(evidence), 0)
    rough = Background.of(query, model.decoys, scoring.stride)
    fine = rough.refined(query, model.decoys, first)
    levels = fine.levels(last)
    return Judging(
        partial(first.weigh, background=rough.levels(first).mean()),
        lambda evidence, table: last.weigh(evidence, fine.under(levels, table)),
        rough.floor,
    )


@dataclass(frozen=True)
class Stages:
    targets: Targets
    scoring: Scoring
    prefilter: Prefilter | None
    threads: tuple[Mapper, int] = (map, 1)

    def refine(self, query: Query, chains: Integers, found: Integers, floor: int) -> Ranges:
        """The best range in each chain, beside those already found."""

        def work(shard: Shard, rows: Integers) -> Ranges:
            start = self.targets.starts[self.targets.shards.index(shard)]
            boxes = whole_boxes(query.rows, shard.encoded, rows)
            table, evidence, text = refine(query, shard.encoded, boxes, found, start, floor)
            return Ranges(
                shard.digests[rows], table, evidence, np.array(text.tobytes().decode().split(" ")[:-1], object)
            )

        return Ranges(*map(np.concatenate, zip(*self.targets.each(chains, work, self.threads), strict=True)))

    def search(
        self, query: Query, stc: Floats, judging: Judging, sequences: float, evalue: float
    ) -> Iterator[tuple[Ranges, Floats, Floats]]:
        """Rounds of ranges, with their nats and log odds: the best in each chain that is hit, then the next."""
        evalue = min(evalue, 1e100)
        screening = Screening(query, self.targets, self.scoring, judging.first, self.threads)
        chains, nats = screening.candidates(self.prefilter, stc, sequences)
        chains = chains[nats >= np.log(sequences / (self.scoring.gate * max(evalue / 10, 1)))]
        least, found = np.log(sequences / evalue), NOTHING_FOUND
        while len(chains):
            ranges = self.refine(query, chains, found, judging.floor if len(found) else 0)
            nats, odds = judging.last(ranges.evidence, ranges.table)
            kept = (nats >= least) & (ranges.table[:, PAIRS] > 0)
            yield Ranges(*(column[kept] for column in ranges)), nats[kept], odds[kept]
            least = max(least, np.log(sequences), FURTHER_RANGE)
            further = ranges.table[kept & (nats >= least), :SCORE]
            chains = further[:, CHAIN].copy()
            found = np.concatenate((found, further))
            found = found[np.argsort(found[:, CHAIN], kind="stable")]
