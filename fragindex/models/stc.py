"""Structure-based reduced tetramer composition (STC): one short profile of a whole sequence."""

from dataclasses import dataclass

import numpy as np

from fragindex.alphabet import AMINO_ACIDS, UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers

# The published alphabet: for each place in a tetramer, the group of each of AMINO_ACIDS.
PUBLISHED_GROUPS = np.array(
    [
        [int(group) - 1 for group in place]
        for place in ("12111111113111111141", "45442342422414444262", "76876264737857711466", "32332132322343332222")
    ]
).reshape(4, len(AMINO_ACIDS))


def reduced_tetramers(letters: Bytes, groups: Integers) -> Integers:
    """The number of the reduced tetramer that starts at each residue; -1 where one holds an unknown letter."""
    count = max(len(letters) - 3, 0)
    numbers, known = np.zeros(count, np.int64), np.ones(count, bool)
    for place, group in enumerate(groups):
        here = letters[place : place + count]
        numbers = numbers * (group.max() + 1) + group.take(here, mode="clip")
        known &= here < UNKNOWN
    return np.where(known, numbers, -1)


@dataclass(frozen=True, eq=False)
class Stc:
    groups: Integers  # the reduced alphabet
    clusters: Integers  # of each reduced tetramer
    background: Floats  # each cluster's share of all tetramers

    def memberships(self, letters: Bytes) -> Floats:
        """A row for each residue, with a one for the cluster of the tetramer that starts there, if any."""
        tetramers = reduced_tetramers(letters, self.groups)
        known = np.flatnonzero(tetramers >= 0)
        rows = np.zeros((len(letters), len(self.background)), np.float32)
        rows[known, self.clusters[tetramers[known]]] = 1
        return rows

    def profile(self, letters: Bytes) -> Floats:
        """Mole fractions; all zero if no tetramer is known."""
        counts = self.memberships(letters).sum(0)
        return counts / max(counts.sum(), np.float32(1))

    def directions(self, counts: Floats) -> Floats:
        """How each row of counts departs from the background, at unit length; zeros for a row with none."""
        excess = (counts - counts.sum(1, keepdims=True) * self.background) / np.sqrt(self.background)
        return excess / (np.sqrt(np.square(excess).sum(1, keepdims=True)) + 1e-9)
