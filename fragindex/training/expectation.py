"""Expectation maximisation for a mixture of fragment classes, and the Bayesian evidence for the result."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Floats
from fragindex.kernels.memberships import MOMENTS, count_letters
from fragindex.models.mixture import PERIOD_STARTS, Fragments, Mixture, Terms

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

TASK, BLOCK = 32_768, 512  # fragments for a thread at once, and in the processor's cache at once
FEWEST_MEMBERS = 3  # a class that falls below this is dropped

# The priors: one of each amino acid, and a weak normal-inverse-Wishart on each pair of torsions.
PRIOR_MEAN, PRIOR_MEMBERS, PRIOR_FREEDOM, PRIOR_SCATTER = PERIOD_STARTS + np.pi, 0.01, 4, 0.1 * np.eye(2)


class Statistics(NamedTuple):
    """What each class holds of the fragments, laid out as `Terms`, and the fragments' log likelihood."""

    members: Floats
    letters: Floats
    moments: Floats
    likelihood: float


def _added(a: Statistics, b: Statistics) -> Statistics:
    return Statistics(a.members + b.members, a.letters + b.letters, a.moments + b.moments, a.likelihood + b.likelihood)


def _gather(mixture: Mixture, fragments: Fragments) -> Statistics:
    (members, letters, moments), likelihood = map(np.zeros_like, mixture.terms), 0.0
    for first in range(0, len(fragments.words), BLOCK):
        block = fragments.take(slice(first, first + BLOCK))
        own = mixture.moments(block)
        memberships, gained = mixture.memberships(block.words, own)
        count_letters(memberships, block.words, letters)
        members += np.ones(len(own), np.float32) @ memberships
        moments += own.T @ memberships
        likelihood += gained
    count = len(mixture.weights)
    members, letters, moments = (sums[..., :count].astype(float) for sums in (members, letters, moments))
    return Statistics(members, letters, moments, likelihood)


def expect(mixture: Mixture, fragments: Fragments, mapper: Mapper = map) -> Statistics:
    """The E step. Its sums are taken in one order, whatever the threads."""
    tasks = (fragments.take(slice(first, first + TASK)) for first in range(0, len(fragments.words), TASK))
    return reduce(_added, mapper(partial(_gather, mixture), tasks))


def _letter_counts(statistics: Statistics) -> Floats:
    return statistics.letters[:, :UNKNOWN].transpose(2, 0, 1)


def _gaussian_posteriors(statistics: Statistics) -> tuple[Floats, Floats, Floats]:
    """Counts, means and scatter matrices, by class and residue."""
    moments = statistics.moments.T.reshape(len(statistics.members), len(statistics.moments) // MOMENTS, MOMENTS)
    counts = moments[..., 0]
    mass = (counts + PRIOR_MEMBERS)[..., None]
    means = (moments[..., 1:3] + PRIOR_MEMBERS * PRIOR_MEAN) / mass
    squares = moments[..., [[3, 4], [4, 5]]] + PRIOR_MEMBERS * np.outer(PRIOR_MEAN, PRIOR_MEAN)
    return counts, means, PRIOR_SCATTER + squares - mass[..., None] * means[..., None] * means[..., None, :]


def maximise(statistics: Statistics, error: float) -> Mixture:
    """The M step, with the classes in order of weight."""
    order = np.argsort(-statistics.members, kind="stable")
    order = order[statistics.members[order] >= min(FEWEST_MEMBERS, statistics.members.max())]
    letters, (counts, means, scatter) = _letter_counts(statistics) + 1, _gaussian_posteriors(statistics)
    arrays = (
        statistics.members / statistics.members[order].sum(),
        letters / letters.sum(2, keepdims=True),
        means,
        scatter / (counts + PRIOR_FREEDOM - 3)[..., None, None],
    )
    weights, preferences, means, covariances = (values[order].astype(np.float32) for values in arrays)
    return Mixture(weights, preferences, means, covariances, error)


def _categorical_evidence(counts: Floats) -> float:
    """Under a flat Dirichlet prior on the last axis."""
    kinds = counts.shape[-1]
    return float((gammaln(kinds) - gammaln(kinds + counts.sum(-1)) + gammaln(counts + 1).sum(-1)).sum())


def _gaussian_evidence(statistics: Statistics) -> float:
    def normaliser(freedom: Any, mass: Any, scatter: Floats) -> Floats:
        gammas = gammaln(freedom / 2) + gammaln((freedom - 1) / 2)
        return gammas - freedom / 2 * np.linalg.slogdet(scatter)[1] - np.log(mass)

    counts, _, scatter = _gaussian_posteriors(statistics)
    after = normaliser(counts + PRIOR_FREEDOM, counts + PRIOR_MEMBERS, scatter)
    return float((after - normaliser(PRIOR_FREEDOM, PRIOR_MEMBERS, PRIOR_SCATTER) - counts * np.log(np.pi)).sum())


def log_evidence(terms: Terms, statistics: Statistics) -> float:
    """Cheeseman and Stutz's estimate of the data's probability, given only the number of classes.

    It is the exact evidence for the data with their classes filled in, plus the entropy of that filling in.
    """
    count = len(statistics.members)
    filled = sum(float((a[..., :count] * b).sum()) for a, b in zip(terms, statistics[:3], strict=True))
    categorical = _categorical_evidence(statistics.members) + _categorical_evidence(_letter_counts(statistics))
    return categorical + _gaussian_evidence(statistics) + statistics.likelihood - filled + gammaln(count + 1)


def converge(
    mixture: Mixture, fragments: Fragments, rounds: int, tolerance: float, mapper: Mapper = map
) -> tuple[Mixture, float]:
    """Until a round gains less than `tolerance` nats a fragment. Returns the log evidence too."""
    statistics = expect(mixture, fragments, mapper)
    for _ in range(rounds):
        mixture, before = maximise(statistics, mixture.error), statistics.likelihood
        statistics = expect(mixture, fragments, mapper)
        if abs(statistics.likelihood - before) < tolerance * len(fragments.words):
            break
    return mixture, log_evidence(mixture.terms, statistics)
