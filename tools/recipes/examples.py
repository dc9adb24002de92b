"""Training batches: a few relatives from each of several folds, disguised as real chains are."""

import random
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from fragindex.accuracy.lineage import FOLD, KINDRED, SUPERFAMILY, Lineages
from fragindex.arrays import Bytes, Floats, Integers
from tools.domains import Domain

FOLDS, MEMBERS = 10, 3  # of a batch
RIVALS = 0.5  # the share of folds that are there because the search confuses them with one already in the batch


class Example(NamedTuple):
    ca: Floats
    letters: Bytes
    first: int  # the domain's own residues, between any flanks
    end: int

    def backwards(self) -> "Example":
        """A trace that is read from its far end still looks like a protein, but one of a new fold."""
        return Example(self.ca[::-1].copy(), self.letters[::-1], len(self.ca) - self.end, len(self.ca) - self.first)


class Sampler:
    """Draws from one classification, so that two folds of a batch are always unrelated."""

    def __init__(self, domains: list[Domain]) -> None:
        self.domains, self.lineages = domains, Lineages([d.label for d in domains])
        groups, sizes = self.lineages.groups, self.lineages.sizes
        weight = np.array([1.0 if d.representative else 0.3 for d in domains])
        # Large groups count for more, but not in proportion; a domain without relatives teaches little.
        for level, power in ((0, 0.3), (SUPERFAMILY, 0.35), (FOLD, 0.1)):
            weight /= np.maximum(np.bincount(groups[level], weight)[groups[level]], 1) ** power
        representatives = np.bincount(groups[SUPERFAMILY], [d.representative for d in domains])[groups[SUPERFAMILY]]
        self.weight = weight * np.where(representatives > 1, 1, np.where(sizes[FOLD] > sizes[SUPERFAMILY], 0.4, 0.2))
        self.totals = np.cumsum(self.weight).tolist()
        folds = defaultdict(list)
        for n, fold in enumerate(groups[FOLD]):
            folds[fold].append(n)
        self.folds = {fold: np.array(members) for fold, members in folds.items()}

    def any(self) -> int:
        return random.choices(range(len(self.domains)), cum_weights=self.totals)[0]

    def relatives(self, seed: int) -> list[int]:
        """The seed, a member of its superfamily, and a member of that or its fold; remote ones if there are any."""
        members, chosen = self.folds[self.lineages.groups[FOLD, seed]], [seed]
        relation = self.lineages.relation(seed, members)
        for place in range(1, MEMBERS):
            weight = self.weight[members] * np.where(np.isin(members, chosen), 1e-4, 1)
            shares = np.array([0.3, 1, 0.6 if place == MEMBERS - 1 else 0.01])
            weight *= (shares / np.maximum(np.bincount(relation, weight, 3), 0.3))[relation]
            chosen.append(int(random.choices(members, weight.tolist())[0]))
        return chosen

    def batch(self, rival: Callable[[int, list[int]], int] | None) -> Integers:
        """Domain numbers, as (member, fold)."""
        groups: list[list[int]] = []
        while len(groups) < FOLDS:
            present = [self.lineages.groups[KINDRED, group[0]] for group in groups]
            mined = rival and groups and random.random() < RIVALS
            seed = rival(random.choice(random.choice(groups)), present) if rival and mined else self.any()
            if self.lineages.groups[KINDRED, seed] not in present:
                groups.append(self.relatives(seed))
        return np.array(groups).T

    def example(self, number: int, rng: np.random.Generator) -> Example:
        """Warped, with noise, and perhaps cropped, short of a loop, or joined to pieces of other domains."""
        domain = self.domains[number]
        kept = np.ones(len(domain.ca), bool)
        if random.random() < 0.3:
            kept[: int(len(kept) * 0.2 * random.random() ** 2)] = False
            kept[len(kept) - int(len(kept) * 0.2 * random.random() ** 2) :] = False
        if random.random() < 0.3 and len(kept) > 60:
            loose = max(
                rng.integers(len(kept), size=3), key=lambda i: np.square(domain.ca[i] - domain.ca.mean(0)).sum()
            )
            kept[max(loose - random.randint(1, 5), 0) : loose + random.randint(1, 5)] = False
        ca, letters = domain.ca[kept], domain.letters[kept]
        before, after = self._flank(ca, 0, rng), self._flank(ca, -1, rng)
        whole = warped(np.concatenate([before[0], ca, after[0]]), rng)
        whole += rng.normal(0, 0.03 + 0.3 * random.random() ** 2, whole.shape)
        first = len(before[0])
        return Example(whole.astype(np.float32), np.concatenate([before[1], letters, after[1]]), first, first + len(ca))

    def _flank(self, ca: Floats, end: int, rng: np.random.Generator) -> tuple[Floats, Bytes]:
        """Now and then, a piece of any domain."""
        other, size = self.domains[self.any()], random.randint(15, 80)
        if random.random() > 0.18:
            return ca[:0], other.letters[:0]
        piece = slice(size) if end else slice(-size, None)
        return joined(ca, end, other.ca[piece], rng), other.letters[piece]


def warped(ca: Floats, rng: np.random.Generator) -> Floats:
    """Bent as a whole by long waves, and with each helix and strand shifted a little against the others."""
    waves = np.sin(ca @ rng.normal(0, 0.06, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)) @ rng.normal(0, 0.5, (4, 3))
    shifts = gaussian_filter1d(rng.normal(0, 2.6, ca.shape), 4, axis=0)
    return ca + random.random() * waves + random.random() * shifts


def joined(ca: Floats, end: int, piece: Floats, rng: np.random.Generator) -> Floats:
    """The piece, placed before (end 0) or after (end -1) the chain, in the least clashing of a few poses."""
    poses = ca[end] + (piece - piece[-1 - end] + (3.8, 0, 0)) @ Rotation.random(6, rng).as_matrix()
    return min(poses, key=lambda pose: (cdist(pose[::2], ca[::2]) < 5).sum())
