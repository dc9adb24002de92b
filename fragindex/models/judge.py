"""From a pair's evidence to its significance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.dense import linear
from fragindex.kernels.evidence import FIT, PARTS, SIZES

# No set of folds is large enough to measure chances below about exp(-SURE). Past that, a hit ranks by its score.
SURE, BLEND, NATS_A_STEP = 16.0, 5.0, 0.6
QUERY_LENGTHS = np.log([8, 16, 32, 64, 128, 256, 512, 1024])
LONG_TARGET = np.log(250)
PLAINLY_KIN = 4.0  # log odds that next to no unrelated pair reaches; a small domain's score must not hold these back
BACKGROUND = slice(-10, -2)  # of the decoys, from worst to best


def circumstances(evidence: Floats) -> Floats:
    """What makes chance hits likelier: the query's length (among QUERY_LENGTHS), its commonness, a long target."""
    out = np.empty((len(evidence), len(QUERY_LENGTHS) + 2), np.float32)
    length = np.minimum(np.maximum(evidence[:, SIZES + 1, None], QUERY_LENGTHS[0]), QUERY_LENGTHS[-1])
    out[:, :-2] = np.maximum(1 - np.abs(length - QUERY_LENGTHS) / np.log(2), 0)
    out[:, -2], out[:, -1] = evidence[:, PARTS + 3], np.maximum(evidence[:, SIZES + 2] - LONG_TARGET, 0)
    return out


@dataclass(frozen=True, eq=False)
class Judge:
    """A network with one hidden layer, and the tail of its verdicts on pairs from unrelated folds."""

    limits: Floats  # the least and greatest of each figure that it was fitted on
    hidden: Floats
    hidden_bias: Floats
    out: Floats  # from the evidence and the hidden layer to the verdict and the log odds of one superfamily
    out_bias: Floats
    tail: Floats  # rising verdicts, and minus the logarithm of the share of unrelated pairs that reach each
    stretch: Floats  # the logarithm of the factor by which each of the circumstances changes that
    leaning: float = 0.0  # how much of a query's background is taken off its verdicts
    usual: float = 0.0  # the mean background
    trust: float = 0.0  # the nats that each unit of log odds adds, past PLAINLY_KIN

    def _known(self, evidence: Floats) -> Floats:
        return np.minimum(np.maximum(evidence, self.limits[0]), self.limits[1])

    def verdicts(self, evidence: Floats) -> Floats:
        return self._verdicts(self._known(evidence))

    def _verdicts(self, known: Floats) -> Floats:
        hidden = linear(known, self.hidden, self.hidden_bias, True)
        return linear(np.concatenate((known, hidden), axis=1), self.out, self.out_bias, False)

    def background(self, decoys: Floats) -> float:
        """How well a query does against other folds, from its evidence on decoys. The best may be its relatives."""
        return float(np.sort(self.verdicts(decoys)[:, 0])[BACKGROUND].mean())

    def against(self, decoys: Floats) -> Self:
        """The judge for the query that has this evidence on decoys."""
        bias = self.out_bias.copy()
        bias[0] -= self.leaning * (self.background(decoys) - self.usual)
        return replace(self, out_bias=bias)

    def weigh(self, evidence: Floats) -> tuple[Floats, Floats]:
        """Nats, or minus the logarithm of the chance that an unrelated pair does as well; and the log odds."""
        known = self._known(evidence)
        verdicts = self._verdicts(known)
        nats = np.interp(verdicts[:, 0], *self.tail) * np.exp((circumstances(known) * self.stretch).sum(1))
        nats += self.trust * np.maximum(verdicts[:, 1] - PLAINLY_KIN, 0)
        pace = NATS_A_STEP if self.limits[1, FIT] else NATS_A_STEP / 2  # unsuperposed, a relative scores far higher
        beyond = np.minimum(np.maximum(nats - SURE, 0), BLEND) / BLEND
        return np.minimum(nats, SURE) + beyond * (BLEND + pace * np.exp(evidence[:, SIZES])), verdicts[:, 1]
