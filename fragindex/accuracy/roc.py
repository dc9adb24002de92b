"""How well an order of pairs puts relatives first, from counts alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fragindex.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class Roc:
    """How many related and unrelated pairs tie at each place, the closest first."""

    related: Integers
    unrelated: Integers

    @classmethod
    def of_reported(cls, distances: Floats, related: Flags, relatives: int, pairs: int) -> Self:
        """Of so many pairs, among them so many relatives, those that are not given tie for last place."""
        values, places = np.unique(distances, return_inverse=True)
        true, false = (np.bincount(places[side], minlength=len(values)) for side in (related, ~related))
        return cls(np.append(true, relatives - true.sum()), np.append(false, pairs - relatives - false.sum()))

    def _mean_share_ahead(self, counts: Integers) -> float:
        """Of these pairs, before a related one. A tie counts half."""
        total = float(self.related.sum()) * float(counts.sum())
        return float(self.related @ (counts.cumsum() - counts / 2)) / total if total else np.nan

    @property
    def auc(self) -> float:
        """NaN without both kinds of pair."""
        return 1 - self._mean_share_ahead(self.unrelated)

    @property
    def percentile(self) -> float:
        """The mean rank of a related pair among all pairs, from 0 for the closest to 100."""
        return 100 * self._mean_share_ahead(self.related + self.unrelated)

    def curve(self, points: int = 200) -> tuple[Floats, Floats]:
        """False and true positive rates, evenly spaced along the curve."""
        false, true = (np.append(0, side.cumsum()) / max(side.sum(), 1) for side in (self.unrelated, self.related))
        chosen = np.unique(np.searchsorted(along := false + true, np.linspace(0, along[-1], points)))
        return false[chosen], true[chosen]
