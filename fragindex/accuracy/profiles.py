"""The accuracy of Euclidean distances between profiles. Pairs are counted a block at a time, and never all held."""

from collections.abc import Iterator, Sequence

import numpy as np

from fragindex.accuracy.lineage import FOLD, SUPERFAMILY, Lineages
from fragindex.accuracy.options import MIN_MEMBERS
from fragindex.accuracy.roc import Roc
from fragindex.accuracy.superfamilies import Separation, large_superfamilies, separation
from fragindex.alphabet import UNKNOWN, letters_of
from fragindex.arrays import Floats, Integers

BLOCK = 500_000  # distances at a time
STEPS = 2**16  # distances that differ by less than this share of the greatest may tie


def compositions(sequences: Sequence[str]) -> Floats:
    """The mole fractions of the twenty amino acids."""
    counts = np.array([np.bincount(letters_of(one), minlength=UNKNOWN)[:UNKNOWN] for one in sequences])
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)


class _Space:
    """Profiles, arranged so that one matrix product gives their squared distances."""

    def __init__(self, profiles: Floats) -> None:
        centred = profiles - profiles.mean(0, dtype=np.float64)
        squares, ones = np.square(centred).sum(1), np.ones(len(centred))
        self.left, self.right = np.c_[-2 * centred, squares, ones], np.c_[centred, ones, squares]
        self.diameter = 2 * float(np.sqrt(squares.max())) or 1.0

    def blocks(self, first: int, end: int) -> Iterator[slice]:
        rows = max(BLOCK // len(self.left), 16)
        return (slice(start, min(start + rows, end)) for start in range(first, end, rows))

    def distances(self, rows: slice, columns: slice = slice(None)) -> Floats:
        squares = (self.left[rows] @ self.right[columns].T).astype(np.float32)
        return np.sqrt(np.abs(squares, out=squares), out=squares)


def profile_rocs(profiles: Floats, lineages: Lineages) -> dict[str, Roc]:
    """For "superfamily" and "fold", over all pairs. A pair is related if it shares that level, and unrelated if not."""
    order = np.argsort(lineages.groups[FOLD], kind="stable")
    space, groups = _Space(profiles[order]), lineages.groups[:, order]
    counts = np.zeros((3, STEPS + 1), np.int64)  # all pairs, those of one superfamily, and those of one fold
    for rows in space.blocks(0, len(order)):
        steps = (space.distances(rows, slice(rows.start, None)) * (STEPS / space.diameter) + 0.5).astype(np.intp)
        steps[np.tril_indices(len(steps))] = STEPS + 1  # each pair once
        end = np.searchsorted(groups[FOLD], groups[FOLD, rows.stop - 1], "right")  # relatives lie side by side
        near = steps[:, : end - rows.start]
        related = (near[groups[level, rows, None] == groups[level, rows.start : end]] for level in (SUPERFAMILY, FOLD))
        counts += [np.bincount(some, minlength=STEPS + 1)[: STEPS + 1] for some in (steps.ravel(), *related)]
    return {"superfamily": Roc(counts[1], counts[0] - counts[1]), "fold": Roc(counts[2], counts[0] - counts[2])}


def profile_superfamilies(
    profiles: Floats, lineages: Lineages, min_members: int = MIN_MEMBERS, most: int | None = None
) -> dict[str, Separation]:
    """By a query's mean distance to each large superfamily's members, itself left out. Small ones take no part.

    With `most`, the largest are cut to their first members, so that about so many chains are compared in all.
    """
    groups = lineages.groups[SUPERFAMILY]
    if not len(large := large_superfamilies(groups, min_members)):
        return {}
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)[large]
    kept = sizes if most is None else fair_shares(sizes, most)
    firsts = np.searchsorted(groups[order], large)
    space = _Space(profiles[np.concatenate([order[a : a + n] for a, n in zip(firsts, kept, strict=True)])])
    starts = kept.cumsum() - kept

    def means(own: int) -> Iterator[tuple[Floats, Floats]]:
        others = kept - (np.arange(len(kept)) == own)
        for rows in space.blocks(starts[own], starts[own] + kept[own]):
            mean = np.add.reduceat(space.distances(rows), starts, axis=1) / others
            yield mean, mean

    return {lineages.superfamilies[group]: separation(n, int(sizes[n]), means(n)) for n, group in enumerate(large)}


def fair_shares(sizes: Integers, total: int) -> Integers:
    """The sizes, cut to the highest level at which they fit the total, but never to less than two."""
    rising = np.sort(sizes)
    levels = (total - (rising.cumsum() - rising)) // np.arange(len(rising), 0, -1)
    return np.minimum(sizes, max(levels.max(), 2))
