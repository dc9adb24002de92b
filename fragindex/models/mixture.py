"""Fragments of k residues, and a mixture of classes over their amino acids, their φ and ψ, or both."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fragindex.alphabet import MASKED, UNKNOWN
from fragindex.arrays import Bytes, Flags, Floats, Integers
from fragindex.kernels.dense import COLUMNS, linear
from fragindex.kernels.memberships import MOMENTS, to_memberships, torsion_moments

LONGEST_BOND = 2.0  # Å
PERIOD_STARTS = np.array([0, -np.pi / 2], np.float32)  # of φ and ψ, where the Ramachandran plot is nearly empty
NO_CLASS = -1e8  # the log weight of a column that only pads a row


class Fragments(NamedTuple):
    words: Bytes  # (fragment, residue)
    torsions: Floats  # (fragment, residue, φ ψ) in radians; NaN beside a chain's end or a break

    def take(self, rows: Integers | Flags | slice) -> "Fragments":
        return Fragments(self.words[rows], self.torsions[rows])


def _windows(values: np.ndarray, size: int) -> Integers:
    """The residues of every stretch of this size."""
    return np.arange(max(len(values) - size + 1, 0))[:, None] + np.arange(size)


def _bonds(backbone: Floats) -> tuple[Floats, Flags]:
    """N-CA, CA-C, C-N and so on, and which of them are there."""
    bonds = np.diff(backbone.reshape(-1, 3), axis=0)
    return bonds, np.square(bonds).sum(1) < LONGEST_BOND**2


def backbone_torsions(backbone: Floats) -> Floats:
    """φ and ψ of each residue."""
    bonds, whole = _bonds(backbone)
    bonds[~whole] = np.nan
    normals, lengths = np.cross(bonds[:-1], bonds[1:]), np.linalg.norm(bonds[1:-1], axis=1)
    angles = np.full(len(backbone) * 3, np.nan, np.float32)
    angles[1:-2] = np.arctan2((bonds[:-2] * normals[1:]).sum(1) * lengths, (normals[:-1] * normals[1:]).sum(1))
    return (angles.reshape(-1, 3)[:, :2] - PERIOD_STARTS) % np.float32(2 * np.pi) + PERIOD_STARTS


def unbroken_starts(backbone: Floats, size: int) -> Integers:
    """The first residue of each fragment that has all its atoms and bonds."""
    if len(backbone) < size:
        return np.empty(0, np.int64)
    return np.flatnonzero(sliding_window_view(_bonds(backbone)[1], 3 * size - 1)[::3].all(1))


def fragments_of(letters: Bytes, backbone: Floats | None, size: int) -> tuple[Integers, Fragments]:
    """With their first residues: the unbroken fragments of a backbone, or without one, those of known amino acids."""
    letters, residues = letters % MASKED, _windows(letters, size)
    if backbone is None:
        residues = residues[letters[residues].max(1) < UNKNOWN]
        return residues[:, 0], Fragments(letters[residues], np.empty((len(residues), 0, 2), np.float32))
    residues = residues[unbroken_starts(backbone, size)]
    return residues[:, 0], Fragments(letters[residues], backbone_torsions(backbone)[residues])


class Terms(NamedTuple):
    """A class's log probability is linear in these. Classes lie along the last axis, padded to whole tiles."""

    weights: Floats
    letters: Floats  # (residue, amino acid or UNKNOWN, class)
    moments: Floats  # (residue and moment, class)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture that ignores amino acids, or torsions, has no residues in the arrays that describe them."""

    weights: Floats
    preferences: Floats  # (class, residue, amino acid)
    means: Floats  # (class, residue, φ ψ)
    covariances: Floats  # (class, residue, 2, 2)
    error: float  # radians; the standard error that every torsion is taken to have

    @property
    def size(self) -> int:
        return max(self.preferences.shape[1], self.means.shape[1])

    @property
    def width(self) -> int:
        return -(-len(self.weights) // COLUMNS) * COLUMNS

    @property
    def sees_torsions(self) -> bool:
        return self.means.shape[1] > 0

    def gaussian_terms(self) -> Floats:
        """(class, residue, moment): the log density, multiplied out."""
        precisions = np.linalg.inv(self.covariances.astype(float))
        pull = np.einsum("ckab,ckb->cka", precisions, self.means)
        constant = (np.log(np.linalg.det(precisions)) - (pull * self.means).sum(2)) / 2 - np.log(2 * np.pi)
        squares = -precisions[..., [0, 0, 1], [0, 1, 1]] * [0.5, 1, 0.5]
        return np.concatenate((constant[..., None], pull, squares), axis=2)

    @cached_property
    def terms(self) -> Terms:
        def padded(values: Floats, filling: float = 0) -> Floats:
            out = np.full((*values.shape[1:], self.width), filling, np.float32)
            out[..., : len(values)] = np.moveaxis(values, 0, -1)
            return out

        letters = np.pad(np.log(self.preferences), ((0, 0), (0, 0), (0, 1)))
        moments = self.gaussian_terms().reshape(len(self.weights), self.means.shape[1] * MOMENTS)
        return Terms(padded(np.log(self.weights), NO_CLASS), padded(letters), padded(moments))

    def moments(self, fragments: Fragments) -> Floats:
        return torsion_moments(np.ascontiguousarray(fragments.torsions[:, : self.means.shape[1]]), float(self.error))

    def memberships(self, words: Bytes, moments: Floats) -> tuple[Floats, float]:
        """Each fragment's probability of being in each class, and the log likelihood of them all."""
        scores = linear(moments, self.terms.moments, self.terms.weights, False)
        return scores, to_memberships(scores, words, self.terms.letters)
