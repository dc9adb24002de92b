"""The search for a classification of fragments: over the number of classes, and from several starts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.models.mixture import Fragments, Mixture
from fragindex.training.expectation import PRIOR_MEAN, Mapper, converge
from fragindex.work import Progress, silent

COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
PATIENCE = 2  # counts in a row that may fail to raise the evidence
CANDIDATES, OTHER_LETTER = 30, 0.1  # for each founder; and what a different amino acid counts, in square radians
FIRST_SPREAD, FIRST_LEANING = 0.5, 0.15  # of a new class: radians, and the share given to its founder's amino acids


class Effort(NamedTuple):
    sample: int  # fragments on which counts and starts are compared
    rounds: int
    tolerance: float  # nats a fragment
    polish: int  # rounds on all fragments


# Amino acids alone set classes apart only faintly, so they need more fragments and rounds; those cost little.
TORSION_EFFORT, LETTER_EFFORT = Effort(200_000, 40, 2e-3, 12), Effort(500_000, 120, 1e-5, 100)


@dataclass(frozen=True)
class ClassSearch:
    kind: str  # sequence, structure or combined
    error: float
    rng: np.random.Generator
    mapper: Mapper = map
    progress: Progress = silent

    @property
    def effort(self) -> Effort:
        return LETTER_EFFORT if self.kind == "sequence" else TORSION_EFFORT

    def _founders(self, fragments: Fragments, count: int) -> Fragments:
        """Each is drawn by how unlike the earlier ones it is: EM never merges classes that start on the same helix."""
        pool = fragments.take(self.rng.permutation(len(fragments.words))[: CANDIDATES * count])
        angles = np.where(np.isnan(pool.torsions), PRIOR_MEAN, pool.torsions) * (self.kind != "sequence")
        chosen, nearest = [0], np.full(len(angles), np.inf)
        while len(chosen) < count:
            apart = np.square(angles - angles[chosen[-1]]).sum((1, 2)) + 1e-9
            if self.kind != "structure":
                apart += OTHER_LETTER * (pool.words != pool.words[chosen[-1]]).sum(1)
            nearest = np.minimum(nearest, apart)
            chosen.append(int(self.rng.choice(len(nearest), p=nearest / nearest.sum())))
        return pool.take(np.array(chosen))

    def _start(self, fragments: Fragments, count: int) -> Mixture:
        """Each class is founded on one fragment."""
        founders = self._founders(fragments, count)
        words = founders.words[:, : 0 if self.kind == "structure" else None]
        torsions = founders.torsions[:, : 0 if self.kind == "sequence" else None]
        usual = np.bincount(fragments.words.ravel(), minlength=UNKNOWN)[:UNKNOWN] + 1
        preferences = usual / usual.sum() + FIRST_LEANING * (words[..., None] == np.arange(UNKNOWN))
        return Mixture(
            np.full(count, 1 / count),
            preferences / preferences.sum(2, keepdims=True),
            np.where(np.isnan(torsions), PRIOR_MEAN, torsions),
            np.broadcast_to(FIRST_SPREAD**2 * np.eye(2), (*torsions.shape, 2)),
            self.error,
        )

    def _try(self, sample: Fragments, count: int) -> tuple[Mixture, float]:
        start = self._start(sample, min(count, len(sample.words)))
        return converge(start, sample, self.effort.rounds, self.effort.tolerance, self.mapper)

    def _climb(self, sample: Fragments, counts: tuple[int, ...]) -> dict[int, tuple[Mixture, float]]:
        tried: dict[int, tuple[Mixture, float]] = {}
        for done, count in enumerate(counts):
            self.progress(f"{self.kind} class counts", done, None)
            tried[count] = self._try(sample, count)
            if done - np.argmax([evidence for _, evidence in tried.values()]) >= PATIENCE:
                break
        return tried

    def fit(self, fragments: Fragments, count: int | None, starts: int) -> tuple[Mixture, dict[int, float]]:
        """With the log evidence a fragment for each count that was tried. Without `count`, the evidence chooses."""
        sample = fragments.take(self.rng.permutation(len(fragments.words))[: self.effort.sample])
        tried = self._climb(sample, (count,) if count else COUNTS)
        best = max(tried, key=lambda count: tried[count][1])
        for done in range(1, starts):
            self.progress(f"{self.kind} starts", done, starts)
            tried[best] = max(tried[best], self._try(sample, best), key=lambda fit: fit[1])
        self.progress(f"{self.kind} classes on all fragments", 0, None)
        mixture = converge(tried[best][0], fragments, self.effort.polish, self.effort.tolerance / 10, self.mapper)[0]
        return mixture, {count: evidence / len(sample.words) for count, (_, evidence) in tried.items()}
