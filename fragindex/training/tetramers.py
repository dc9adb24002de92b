"""Cluster reduced tetramers by the backbone shapes that they take."""

from collections.abc import Iterable

import numpy as np

from fragindex.alphabet import UNKNOWN, letters_of
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.chain import MAX_CA_STEP, Chain
from fragindex.models.stc import Stc, reduced_tetramers

BENDS, TWISTS = 3, 12  # bins of 60° and of 30°; a bond angle never passes 180°, so three of the paper's six are empty
SHAPES = BENDS * BENDS * TWISTS
RESTARTS = 200


def tetramer_shapes(chains: Iterable[Chain]) -> tuple[Bytes, Integers]:
    """For each unbroken tetramer of known residues: its four letters, and the bin of its two angles and dihedral."""
    letters, shapes = [], []
    for chain in chains:
        bonds = np.diff(chain.ca, axis=0)
        lengths = np.linalg.norm(bonds, axis=1)
        bonds /= np.maximum(lengths, 1e-6)[:, None]
        angles = np.degrees(np.arccos(np.clip(-(bonds[:-1] * bonds[1:]).sum(1), -1, 1)))
        normals = np.cross(bonds[:-1], bonds[1:])
        dihedrals = np.arctan2((bonds[:-2] * normals[1:]).sum(1), (normals[:-1] * normals[1:]).sum(1))
        bends, twists = np.minimum(angles // 60, BENDS - 1), np.degrees(dihedrals) // 30 % TWISTS
        words = np.lib.stride_tricks.sliding_window_view(letters_of(chain.sequence), 4)
        whole = np.lib.stride_tricks.sliding_window_view(lengths, 3).max(1) < MAX_CA_STEP
        usable = whole & (words.max(1) < UNKNOWN)
        letters.append(words[usable])
        shapes.append(((bends[:-1] * BENDS + bends[1:]) * TWISTS + twists)[usable].astype(np.int16))
    return np.concatenate(letters), np.concatenate(shapes)


def shape_counts(letters: Bytes, shapes: Integers, groups: Integers) -> Integers:
    """How often each reduced tetramer takes each shape."""
    tetramers, kinds = reduced_tetramers(letters.ravel(), groups)[::4], int(np.prod(groups.max(1) + 1))
    return np.bincount(tetramers * SHAPES + shapes, minlength=kinds * SHAPES).reshape(kinds, SHAPES)


def _k_means(points: Floats, weights: Floats, count: int, rng: np.random.Generator) -> tuple[float, Integers]:
    centres = points[rng.choice(len(points), count, replace=False, p=weights / weights.sum())]
    clusters = np.full(len(points), -1)
    while True:
        squares = np.square(centres).sum(1) - 2 * points @ centres.T
        before, clusters = clusters, squares.argmin(1)
        shares = (clusters == np.arange(count)[:, None]) * weights
        if not shares.sum(1).all():
            return np.inf, clusters
        if np.array_equal(before, clusters):
            return float(weights @ squares.min(1)), clusters
        centres = shares @ points / shares.sum(1, keepdims=True)


def fit_clusters(letters: Bytes, shapes: Integers, groups: Integers, count: int, seed: int) -> Stc:
    """k-means on the shapes' frequencies. A tetramer weighs by its count, so rare ones form no clusters of noise."""
    counts = shape_counts(letters, shapes, groups)
    totals, rng = counts.sum(1), np.random.default_rng(seed)
    points = (counts + counts.sum(0) / counts.sum()) / (totals[:, None] + 1)  # an unseen tetramer is an average one
    tries = (_k_means(points, totals.astype(float), count, rng) for _ in range(RESTARTS))
    clusters = min(tries, key=lambda fit: fit[0])[1]
    shares = np.bincount(clusters, totals, count) + 1
    return Stc(groups, clusters, (shares / shares.sum()).astype(np.float32))
