"""The inner loops of a mixture of fragment classes: a row for each fragment, a column for each class."""

import numpy as np

from fragindex.arrays import Bytes, Floats
from fragindex.kernels.jit import inlined, kernel

MOMENTS = 6  # of a residue's torsions: 1, φ, ψ, φ², φψ and ψ²
FAINTEST = np.float32(-30)  # nats below the best class; anything fainter would lead to slow, subnormal products


@kernel
def torsion_moments(torsions: Floats, error: float) -> Floats:
    """Their expected values, given the angles' standard error. All zero for a residue that lacks an angle."""
    count, size, _ = torsions.shape
    out = np.zeros((count, size, MOMENTS), np.float32)
    for i in range(count):
        for k in range(size):
            phi, psi = torsions[i, k, 0], torsions[i, k, 1]
            if not np.isnan(phi + psi):
                out[i, k, 0], out[i, k, 1], out[i, k, 2] = 1, phi, psi
                out[i, k, 3], out[i, k, 4], out[i, k, 5] = phi * phi + error**2, phi * psi, psi * psi + error**2
    return out.reshape(count, size * MOMENTS)


@inlined
def _exp(x: np.float32) -> np.float32:
    """To five digits from FAINTEST to 1. Unlike the library's, it vectorises."""
    y, total = x * np.float32(1 / 64), np.float32(1 / 720)
    for factor in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        total = total * y + np.float32(factor)
    for _ in range(6):
        total *= total
    return total


@kernel
def to_memberships(scores: Floats, words: Bytes, letter_scores: Floats) -> float:
    """Adds the letters' log probabilities, and turns each row into probabilities. Returns the log likelihood."""
    likelihood, classes = 0.0, scores.shape[1]
    for i in range(len(scores)):
        for k in range(len(letter_scores)):
            letter = words[i, k]
            for c in range(classes):
                scores[i, c] += letter_scores[k, letter, c]
        top, total = np.int32(-(2**30)), np.float32(0)  # a maximum vectorises only over integers
        for c in range(classes):
            top = max(top, np.int32(scores[i, c]))
        for c in range(classes):
            below = scores[i, c] - np.float32(top)
            scores[i, c] = _exp(below if below > FAINTEST else FAINTEST)
            total += scores[i, c]
        for c in range(classes):
            scores[i, c] /= total
        likelihood += top + np.log(total)
    return likelihood


@kernel
def count_letters(memberships: Floats, words: Bytes, counts: Floats) -> None:
    for i in range(len(memberships)):
        for k in range(len(counts)):
            letter = words[i, k]
            for c in range(memberships.shape[1]):
                counts[k, letter, c] += memberships[i, c]


@kernel
def unit_bytes(memberships: Floats) -> Bytes:
    """Each row at a length of 127."""
    out = np.empty(memberships.shape, np.uint8)
    for i in range(len(out)):
        squares = np.float32(0)
        for c in range(memberships.shape[1]):
            squares += memberships[i, c] * memberships[i, c]
        scale = np.float32(127) / np.sqrt(squares)
        for c in range(memberships.shape[1]):
            out[i, c] = np.int32(memberships[i, c] * scale + np.float32(0.5))
    return out
