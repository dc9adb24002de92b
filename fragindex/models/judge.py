"""From a pair's evidence to its significance."""

from dataclasses import dataclass

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.verdicts import settled, verdicts_of

BACKGROUND = slice(-10, -2)  # of the decoys, from worst to best


@dataclass(frozen=True, eq=False)
class Judge:
    """A network with one hidden layer, and the tail of its verdicts on pairs from unrelated folds."""

    limits: Floats  # the least and greatest of each figure that it was fitted on
    hidden: Floats
    hidden_bias: Floats
    out: Floats  # of the evidence and the hidden layer: a row for the verdict, and one for the log odds of kinship
    out_bias: Floats
    tail: Floats  # rising verdicts, and minus the logarithm of the share of unrelated pairs that reach each
    stretch: Floats  # the logarithm of the factor by which each of the circumstances changes that
    leaning: float = 0.0  # how much of a query's background is taken off its verdicts
    usual: float = 0.0  # the mean background
    trust: float = 0.0  # the nats that each unit of log odds adds, past PLAINLY_KIN
    pace: float = 0.6  # the nats that each well-matched pair adds, past SURE

    def _judged(self, evidence: Floats) -> tuple[Floats, Floats]:
        return verdicts_of(evidence, self.limits, (self.hidden, self.hidden_bias, self.out, self.out_bias))

    def verdicts(self, evidence: Floats) -> Floats:
        return self._judged(evidence)[1]

    def background(self, decoys: Floats) -> float:
        """How well a query does against other folds, from its evidence on decoys. The best may be its relatives."""
        return float(np.sort(self.verdicts(decoys)[:, 0])[BACKGROUND].mean())

    def set_against(self, verdicts: Floats, background: Floats | float) -> Floats:
        return verdicts - self.leaning * (background - self.usual)

    def weigh(self, evidence: Floats, background: Floats | float | None = None) -> tuple[Floats, Floats]:
        """Nats, or minus the logarithm of the chance that an unrelated pair does as well; and the log odds."""
        known, verdicts = self._judged(evidence)
        relative = verdicts[:, 0] if background is None else self.set_against(verdicts[:, 0], background)
        nats = np.interp(relative, self.tail[0], self.tail[1])
        nats = settled(nats, evidence, known, verdicts, self.stretch, float(self.trust), float(self.pace))
        return nats, verdicts[:, 1]
