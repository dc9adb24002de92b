"""How well a mixture's torsions, taken together, match the data's."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.models.mixture import PERIOD_STARTS, Mixture

BIN = 0.4  # radians
EDGES = np.append(np.arange(0, 2 * np.pi, BIN), 2 * np.pi + 1e-5)  # from the start of a period


def torsion_histogram(torsions: Floats) -> Integers:
    """Counts by φ and ψ."""
    angles = torsions.reshape(-1, 2) - PERIOD_STARTS
    return np.histogramdd(angles[~np.isnan(angles).any(1)], (EDGES, EDGES))[0].astype(np.int64)


def class_histograms(mixture: Mixture, points: int = 4) -> Floats:
    """(class, φ, ψ): each class's weight in each bin, summed over so many points along each side of the bin."""
    widths = np.diff(EDGES)
    along = (EDGES[:-1, None] + widths[:, None] * (np.arange(points) + 0.5) / points).ravel()
    phi, psi = np.meshgrid(*(along + start for start in PERIOD_STARTS), indexing="ij")
    moments = np.stack((np.ones_like(phi), phi, psi, phi**2, phi * psi, psi**2), axis=2)
    densities = np.stack([np.exp(moments @ terms.T).mean(2) for terms in mixture.gaussian_terms()])
    means = densities.reshape(-1, len(widths), points, len(widths), points).mean((2, 4))
    return mixture.weights[:, None, None] * means * np.outer(widths, widths)


def agreement(histogram: Integers | Floats, other: Integers | Floats) -> tuple[float, float]:
    """D_KL of the other from the histogram, in nats, and their dot product at unit length."""
    ours, theirs = (values.ravel() / values.sum() for values in (histogram, other))
    seen = ours > 0
    divergence = ours[seen] @ np.log(ours[seen] / np.maximum(theirs[seen], 1e-300))
    return float(divergence), float(ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs))
