"""Gap costs and the offset, fitted by simplex so that remote pairs' alignments make good models of each other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from fragindex.alphabet import UNKNOWN, letters_of
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.chain import Chain
from fragindex.kernels.distances import agreeing_distances
from fragindex.kernels.gotoh import SHIFT, lay_out
from fragindex.kernels.paths import plain_path
from fragindex.kernels.superposition import paired_points
from fragindex.models.model import masking
from fragindex.training.relatives import Pair
from fragindex.work import Progress, silent

DME_LIMIT, CENTRE, STEEPNESS = 4.0, 0.7, 15.0  # of the paper's equations 5 and 6
START = np.array([-0.4, 1.7, -0.7])  # of the simplex; see `costs_at`
TESTED, EVALUATIONS = 0.1, 60
FLAT = np.zeros((UNKNOWN + 1, UNKNOWN + 1), np.int16)


class Costs(NamedTuple):
    """In the aligner's units, in which two like fragments score 126."""

    offset: int
    opening: int
    extension: int


class Method(NamedTuple):
    """A way to score residues, as `Scoring` has it, before any offset."""

    vectors: Callable[[Chain], Bytes]
    centre: int = 0
    substitutions: Integers = FLAT


def kept_fraction(query_ca: Floats, target_ca: Floats, path: Integers, core: int) -> float:
    """The paper's f, but of no fewer residues than are known to superpose: else the shortest alignment is the best."""
    size = max(len(path), core)
    kept = agreeing_distances(paired_points(query_ca, path, 0), paired_points(target_ca, path, 1), DME_LIMIT)
    return kept / (size * (size - 1) / 2)


def penalty(fractions: Floats) -> float:
    """Equation 6: from 0 for no likeness to nearly -1."""
    return -float(np.mean(1 / (1 + np.exp(STEEPNESS * (CENTRE - fractions)))))


def chance_scores(chains: Sequence[Chain], method: Method) -> tuple[float, float]:
    """The mean and spread of the scores of residues paired at random."""
    letters = np.concatenate([letters_of(chain.sequence) for chain in chains])
    some = slice(None, None, len(letters) // 500 + 1)
    centred = np.concatenate([method.vectors(chain) for chain in chains])[some].astype(np.float32) - method.centre
    scores = centred @ centred.T // 2**SHIFT + method.substitutions[np.ix_(letters[some], letters[some])]
    scores = scores[np.triu_indices(len(scores), 1)]
    return float(scores.mean()), max(float(scores.std()), 1.0)


class Alignments:
    """Some pairs, ready to be aligned again and again at different costs."""

    def __init__(self, chains: Sequence[Chain], pairs: Sequence[Pair], method: Method) -> None:
        self.pairs, used = pairs, sorted({n for pair in pairs for n in pair[:2]})
        self._ca = {n: chains[n].ca for n in used}
        self._residues = {n: (method.vectors(chains[n]), letters_of(chains[n].sequence)) for n in used}
        table = masking(method.substitutions)
        self._rows = {
            n: lay_out(*self._residues[n], self._ca[n], method.centre, table, 0, 0) for n in {p.query for p in pairs}
        }
        self.mean, self.spread = chance_scores(chains[:100], method)

    def costs_at(self, point: Floats) -> Costs:
        """The simplex works in units of the scores' spread, which suit every method. Gap costs go by logarithms."""
        offset, opening, extension = self.spread * np.array([point[0], *np.exp(point[1:].clip(max=4))])
        return Costs(round(self.mean + offset), max(round(opening), round(extension), 1), max(round(extension), 1))

    def path(self, pair: Pair, costs: Costs) -> Integers:
        query = self._rows[pair.query]
        query = query._replace(
            letters=query.letters - np.int16(costs.offset), opening=costs.opening, extension=costs.extension
        )
        return plain_path(query, *self._residues[pair.target])

    def penalty(self, pairs: Sequence[Pair], costs: Costs) -> float:
        """An alignment's distance matrices differ alike both ways round, so one way stands for both."""
        fractions = [kept_fraction(self._ca[p.query], self._ca[p.target], self.path(p, costs), p.core) for p in pairs]
        return penalty(np.array(fractions))


def fit_costs(alignments: Alignments, progress: Progress = silent) -> tuple[Costs, float, float]:
    """With the penalty on the nine tenths of the pairs that were fitted, and on the last tenth."""
    held = max(round(TESTED * len(alignments.pairs)), 1)
    seen: dict[Costs, float] = {}

    def objective(point: Floats) -> float:
        if (costs := alignments.costs_at(point)) not in seen:
            progress("gap costs", len(seen), EVALUATIONS)
            seen[costs] = alignments.penalty(alignments.pairs[:-held], costs)
        return seen[costs]

    simplex = START + np.vstack((np.zeros(3), np.diag([0.3, 0.6, -0.6])))
    options = {"initial_simplex": simplex, "maxfev": EVALUATIONS, "xatol": 0.05, "fatol": 5e-4}
    minimize(objective, START, method="Nelder-Mead", options=options)
    best = min(seen, key=lambda costs: seen[costs])
    return best, seen[best], alignments.penalty(alignments.pairs[-held:], best)
