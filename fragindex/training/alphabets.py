"""The search for a reduced alphabet whose tetramers tell the most about their backbone's shape."""

from collections.abc import Sequence

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.work import Progress, silent

SWEEPS, HOTTEST, COLDEST = 24, 2e-3, 1e-5  # temperatures, in nats a tetramer
PRIOR_COUNT = 40  # tetramers of the usual shapes that each reduced tetramer is taken to have besides its own


def mutual_information(counts: Integers) -> float:
    """In nats, between the rows and columns of a table of counts."""
    joint = counts / counts.sum()
    seen = joint > 0
    return float(joint[seen] @ np.log(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen]))


def _information(counts: Floats, usual: Floats) -> Floats:
    """Of (group, rest of the tetramer, shape): each group's part of the mutual information, times the tetramers.

    Each tetramer is left out of its own p(c|s). Otherwise more groups would always seem to tell more.
    """
    totals = counts.sum(2)
    own = np.einsum("grs,grs->g", counts, np.log(np.maximum(counts - 1, 0) / usual + PRIOR_COUNT), dtype=float)
    return own - (totals * np.log(totals - 1 + PRIOR_COUNT)).sum(1, dtype=float)


def _counts_by_letter(letters: Bytes, shapes: Integers, groups: Integers, place: int) -> Floats:
    """(amino acid at this place, reduced rest of the tetramer, shape)."""
    numbers, sizes = letters[:, place].astype(np.intp), groups.max(1) + 1
    for other in np.delete(np.arange(len(groups)), place):
        numbers = numbers * sizes[other] + groups[other].take(letters[:, other])
    shape = UNKNOWN, int(np.delete(sizes, place).prod()), int(shapes.max()) + 1
    return np.bincount(numbers * shape[2] + shapes, minlength=np.prod(shape)).reshape(shape).astype(np.float32)


def _regroup(counts: Floats, group: Integers, most: int, heat: float, rng: np.random.Generator) -> Integers:
    """A heat-bath step for each amino acid in turn. Groups that are left empty are dropped."""
    group, usual = group.copy(), counts.sum((0, 1)) / counts.sum()
    grouped = np.stack([counts[group == number].sum(0) for number in range(most)])
    worth = _information(grouped, usual)
    for letter in rng.permutation(UNKNOWN):
        grouped[group[letter]] -= counts[letter]
        worth[group[letter]] = _information(grouped[group[letter], None], usual)[0]
        joined = _information(grouped + counts[letter], usual)
        group[letter] = chosen = np.argmax(joined - worth + heat * rng.gumbel(size=most))
        grouped[chosen] += counts[letter]
        worth[chosen] = joined[chosen]
    return np.unique(group, return_inverse=True)[1]


def search_alphabet(
    letters: Bytes, shapes: Integers, most: Sequence[int], rng: np.random.Generator, progress: Progress = silent
) -> Integers:
    """By simulated annealing, with at most so many groups at each place."""
    shapes = np.unique(shapes, return_inverse=True)[1]
    groups = np.stack([rng.permutation(UNKNOWN) % min(size, 3) for size in most])
    for done, temperature in enumerate(np.geomspace(HOTTEST, COLDEST, SWEEPS)):
        progress("reduced alphabet", done, SWEEPS)
        for place, size in enumerate(most):
            counts = _counts_by_letter(letters, shapes, groups, place)
            groups[place] = _regroup(counts, groups[place], size, temperature * len(shapes), rng)
    return groups
