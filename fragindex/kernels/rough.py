"""A pair's first path, traced at a stride: through the whole of both chains, or within the likest of their boxes."""

import numpy as np

from fragindex.arrays import Bytes, Integers
from fragindex.kernels.boxes import WHOLE, area, merit
from fragindex.kernels.gotoh import Gaps, Rows
from fragindex.kernels.jit import inlined
from fragindex.kernels.paths import BLOCK_CELLS, Band, Guide, band_of_box, best_path

DRIFT = 14  # a rough path through unrelated stretches of two long chains gains less than this a residue


@inlined
def _passes_through(path: Integers, other: Integers) -> bool:
    """Whether the path spans most of the other one, in both chains."""
    first, last = other[-1, 0], other[0, 0]
    for k in range(len(path)):
        if other[0, 1] <= path[k, 1] <= other[-1, 1] and other[0, 0] <= path[k, 0] <= other[-1, 0]:
            first, last = min(first, path[k, 0]), max(last, path[k, 0])
    return 2 * (last - first) > other[-1, 0] - other[0, 0]


@inlined
def _span(path: Integers) -> float:
    return (path[-1, 0] - path[0, 0] + path[-1, 1] - path[0, 1]) / 2


@inlined
def rough_path(
    query: Rows, stride: int, vectors: Bytes, letters: Bytes, guide: Guide, outer: Integers, boxes: Integers
) -> tuple[int, Integers, int]:
    """Its score, pairs and stride. The best inner box's path wins, unless the outer one gains more by its length."""
    band = band_of_box(query, outer, stride)
    gaps, drift = band.gaps, DRIFT if band.gaps.stride > 1 else 0
    if drift and area(outer) > WHOLE**2:  # a stride's cheap gaps would string chance matches together
        band = Band(band.columns, Gaps(gaps.stride, 2 * gaps.opening, gaps.across, gaps.down))
    score, path = best_path(query, vectors, letters, guide, band, BLOCK_CELLS)
    chosen, best = (score, path, gaps.stride), -np.inf
    for box in boxes:
        if score and area(box) < area(outer):
            band = band_of_box(query, box, stride)
            inner, other = best_path(query, vectors, letters, guide, band, BLOCK_CELLS)
            if inner and merit(inner, box) > best:
                best, further = merit(inner, box), score - inner > drift * max(_span(path) - _span(other), 0)
                kept = further and (merit(score, outer) >= best or _passes_through(path, other))
                chosen = (score, path, gaps.stride) if kept else (inner, other, band.gaps.stride)
    return chosen
