"""How well each large superfamily stands apart from the others: the STC paper's integrity factor, ACC-1 and ACC-3."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fragindex.arrays import Floats, Integers


@dataclass(frozen=True)
class Separation:
    """Of one superfamily."""

    members: int
    tested: int  # members that were tried as queries
    integrity: float  # the share of the other superfamilies that lie further from its members than they do from it
    acc1: float  # the share of the queries for which it is the nearest superfamily
    acc3: float  # or among the nearest three


def large_superfamilies(groups: Integers, min_members: int) -> Integers:
    """The group numbers of those that compete; none unless there are two."""
    large = np.flatnonzero(np.bincount(groups) >= max(min_members, 2))
    return large if len(large) > 1 else large[:0]


def separation(own: int, members: int, blocks: Iterable[tuple[Floats, Floats]]) -> Separation:
    """Blocks have a row for each query and a column for each superfamily: the mean distances, and those that rank.

    A tie counts against the query, and so does an infinite distance to its own superfamily.
    """
    sums, places = [], []
    for means, distances in blocks:
        sums.append(means.sum(0, dtype=np.float64))
        ours = distances[:, own]
        places.append(np.where(np.isfinite(ours), (distances <= ours[:, None]).sum(1), np.inf))
    between, place = np.sum(sums, axis=0), np.concatenate(places)
    integrity = float(np.mean(np.delete(between, own) > between[own]))
    return Separation(members, len(place), integrity, float(np.mean(place <= 1)), float(np.mean(place <= 3)))
