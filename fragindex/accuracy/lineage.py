"""What a SCOPe, CATH or ECOD label says about two chains."""

import re
from collections.abc import Sequence

import numpy as np

from fragindex.arrays import Floats, Integers

LEVELS = ("family", "superfamily", "fold")
FAMILY, SUPERFAMILY, FOLD, KINDRED, UNRELATED = range(5)

# Folds that are widely held to be related. By custom, a hit between two of them is neither true nor false.
_PROPELLERS = ("b.66", "b.67", "b.68", "b.69", "b.70", *(f"2.{n}.10" for n in (105, 110, 115, 120, 130, 140)))
_ROSSMANNS = ("c.2", "c.3", "c.4", "c.5", "c.27", "c.28", "c.30", "c.31")
_KINDRED = dict.fromkeys(_PROPELLERS, "propellers") | dict.fromkeys(_ROSSMANNS, "Rossmann-like")


def lineage(label: str) -> tuple[str | None, str, str, str]:
    """Family (not in CATH), superfamily, fold, and group of kindred folds. Any other label is its own superfamily."""
    parts = label.split(".")
    if re.fullmatch(r"[a-l](\.\d+){2,3}", label):
        family, superfamily, fold = label if len(parts) == 4 else None, ".".join(parts[:3]), ".".join(parts[:2])
    elif re.fullmatch(r"ecod:\d+\.\d+(\.\w+)*", label):  # X-group, H-group, topology and family
        family, superfamily, fold = label if len(parts) == 4 else None, ".".join(parts[:2]), parts[0]
    elif re.fullmatch(r"\d+(\.\d+){3}", label):
        family, superfamily, fold = None, label, ".".join(parts[:3])
    else:
        family, superfamily, fold = None, label, label
    return family, superfamily, fold, _KINDRED.get(fold, fold)


class Lineages:
    """The labels of many chains, as a group number for each level and chain."""

    def __init__(self, labels: Sequence[str]) -> None:
        known = {label: n for n, label in enumerate(dict.fromkeys(labels))}
        kinds = np.array([known[label] for label in labels])
        families, *above = zip(*map(lineage, known), strict=True)
        levels = [np.unique(level, return_inverse=True) for level in ([name or "" for name in families], *above)]
        self.superfamilies: list[str] = levels[SUPERFAMILY][0].tolist()  # by group number
        self.groups = np.stack([numbers[kinds] for _, numbers in levels])
        alone = np.array([name is None for name in families])[kinds]
        self.groups[FAMILY, alone] = len(known) + np.arange(alone.sum())
        self.sizes = np.stack([np.bincount(level)[level] for level in self.groups])

    def relation(self, query: int | Integers, targets: Integers) -> Integers:
        """FAMILY to UNRELATED: the closest level that each pair shares."""
        return sum((level[query] != level[targets]).astype(np.int8) for level in self.groups)  # type: ignore[return-value]

    def sensitivity(self, query: int, ranked: Integers) -> Floats:
        """For each of LEVELS, the share of the relatives first met there that rank above the first false hit.

        NaN where the query has no such relative.
        """
        relations = self.relation(query, ranked[ranked != query])
        found = np.bincount(relations[np.cumsum(relations == UNRELATED) == 0], minlength=UNRELATED)[:KINDRED]
        relatives = np.diff(self.sizes[:KINDRED, query], prepend=1)
        return np.divide(found, relatives, out=np.full(KINDRED, np.nan), where=relatives > 0)
