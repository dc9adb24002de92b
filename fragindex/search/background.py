"""How well each domain of a query does against other folds: a helical bundle resembles many, and some resemble none."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import PROFILE, Encoded
from fragindex.kernels.boxes import screen
from fragindex.kernels.evidence import WIDTH, score_of
from fragindex.kernels.gotoh import whole_boxes
from fragindex.kernels.refinement import NOTHING_FOUND, PAIRS, QUERY_END, QUERY_START, Query, refine
from fragindex.models.judge import Judge

ALIGNED, REFINED = 128, 14  # decoys for each domain
NEW = 0.6  # the share of a part that larger ones must leave uncovered, for it to count as a domain
WEAK = 24  # decoys; a range that scores less than so many of them do is not worth refining


def domains_of(parts: Integers) -> Integers:
    """The largest parts that hardly overlap, as rows of (first residue, end)."""
    covered, chosen = np.zeros(parts[:, 1].max(), bool), []
    for first, end, size in sorted(parts.tolist(), key=lambda part: (part[1] - part[0] > 2 * part[2], -part[2])):
        if end - first - np.count_nonzero(covered[first:end]) >= NEW * size:
            covered[first:end] = True
            chosen.append((first, end))
    return np.array(chosen)


def refined_evidence(query: Query, targets: Encoded, boxes: Integers, first: Floats) -> tuple[Integers, Floats]:
    """The table and the evidence. A box in which no range is found keeps its first evidence."""
    table, evidence, _ = refine(query, targets, boxes, NOTHING_FOUND, 0, 0)
    return table, np.where(table[:, PAIRS, None] > 0, evidence, first)


@dataclass(frozen=True)
class Background:
    """A query's evidence on some decoys, as (domain, decoy, figure)."""

    boxes: Integers
    evidence: Floats
    floor: int  # the score that a further range must reach

    @classmethod
    def of(cls, query: Query, decoys: Encoded, stride: int) -> Self:
        """From the decoys whose profiles are nearest each domain."""
        own, boxes = query.encoded, []
        cosines = own.keys[:, :PROFILE].astype(np.float32) @ decoys.keys[:, :PROFILE].T.astype(np.float32)
        for first, end in domains_of(own.parts):
            inside = (own.parts[:, 0] >= first) & (own.parts[:, 1] <= end)
            likeness = np.maximum.reduceat(cosines[inside].max(0), decoys.part_starts[:-1])
            boxes.append(whole_boxes(query.rows, decoys, np.argsort(-likeness, kind="stable")[:ALIGNED]))
            boxes[-1][:, 1:3] = first, end
        evidence = screen(query.rows, own, decoys, np.concatenate(boxes), stride, False).reshape(len(boxes), -1, WIDTH)
        return cls(np.stack(boxes), evidence, int(np.sort(score_of(evidence))[:, -WEAK].min()))

    def refined(self, query: Query, decoys: Encoded, first: Judge) -> Self:
        """The best few of them, after refinement."""
        verdicts = first.verdicts(self.evidence.reshape(-1, WIDTH))[:, 0].reshape(len(self.boxes), -1)
        best = np.arange(len(self.boxes))[:, None], np.argsort(-verdicts, kind="stable")[:, :REFINED]
        boxes, evidence = self.boxes[best], self.evidence[best]
        refined = refined_evidence(query, decoys, np.concatenate(boxes), np.concatenate(evidence))[1]
        return type(self)(boxes, refined.reshape(evidence.shape), self.floor)

    def levels(self, judge: Judge) -> Floats:
        return np.array([judge.background(evidence) for evidence in self.evidence])

    def under(self, levels: Floats, table: Integers) -> Floats:
        """For each range of a table, the mean level of the domains that it covers."""
        firsts, ends = self.boxes[:, 0, 1], self.boxes[:, 0, 2]
        shared = np.minimum(table[:, QUERY_END, None], ends) - np.maximum(table[:, QUERY_START, None], firsts)
        weights = np.maximum(shared, 1e-3)
        return (weights * levels).sum(1) / weights.sum(1)
