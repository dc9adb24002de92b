"""The residue pairs of the best local alignment within a band, in bounded memory."""

from typing import Any, NamedTuple

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers
from fragindex.kernels.gotoh import Gaps, Rows, advance, columns_of, gaps_for, overflows, score_column, whole_blocks
from fragindex.kernels.jit import borrowing, inlined, kernel
from fragindex.kernels.lanes import (
    LANES,
    aligned,
    convert,
    float_over,
    float_plus,
    float_times,
    greatest,
    load,
    plus,
    splat,
    store,
)

BLOCK_CELLS = 2**23  # kept at once; a larger matrix is made again, block by block, on the way back
SLACK, MARGIN = 12, 48  # residues by which a band is wider than the path that it surrounds, and longer at each end


class Band(NamedTuple):
    columns: Integers  # rows of (target residue, top, bottom), none of which ever falls
    gaps: Gaps


class Guide(NamedTuple):
    """What is added to the pairs' scores. An empty `moved` or `taken` turns its part off."""

    moved: Floats  # the target's C-alphas, superposed on the query; a pair d apart gains
    pull: float  # pull / (1 + (d / reach)**2) - toll
    reach: float
    toll: int
    taken: Bytes  # flags the target residues whose columns gain
    barrier: Integers  # this column, which is BARRED for some query residues


@inlined
def unguided() -> Guide:
    return Guide(np.empty((0, 3), np.float32), 0.0, 1.0, 0, np.empty(0, np.uint8), np.empty(0, np.int16))


@kernel
def band_of_box(query: Rows, box: Integers, stride: int) -> Band:
    """For a box as `box_scores` takes it."""
    gaps = gaps_for(query, stride, min(box[2] - box[1], box[4] - box[3]))
    places = range(box[3] + gaps.stride // 2, box[4], gaps.stride)
    columns = np.empty((len(places), 3), np.int32)
    for n, j in enumerate(places):
        columns[n, 0], columns[n, 1], columns[n, 2] = j, box[1] // LANES * LANES, whole_blocks(box[2])
    return Band(columns, gaps)


@kernel
def band_around(path: Integers, box: Integers, gaps: Gaps) -> Band:
    """Every column, with the rows between the pairs before and after it."""
    first, end = max(path[0, 1] - MARGIN, box[3]), min(path[-1, 1] + MARGIN, box[4])
    columns, k = np.empty((end - first, 3), np.int32), 0
    for j in range(first, end):
        k += k < len(path) and path[k, 1] <= j
        above = path[k - 1, 0] - SLACK if k else path[0, 0] - MARGIN
        below = path[k, 0] + SLACK if k < len(path) else path[-1, 0] + MARGIN
        columns[j - first, 0], columns[j - first, 1] = j, max(above, box[1]) // LANES * LANES
        columns[j - first, 2] = whole_blocks(min(below, box[2]))
    return Band(columns, gaps)


@borrowing
def _guide_column(query: Rows, guide: Guide, j: int, top: int, bottom: int, scores: Integers) -> None:
    size, points, moved = len(query.bias), query.points, guide.moved
    if len(moved):
        reach, toll = splat(points, guide.reach**2), splat(scores, -guide.toll)
        pull = splat(points, guide.pull * guide.reach**2)
        x, y, z = splat(points, -moved[j, 0]), splat(points, -moved[j, 1]), splat(points, -moved[j, 2])
        for at in range(top, bottom, LANES):
            dx, dy = float_plus(load(points, at), x), float_plus(load(points, size + at), y)
            dz = float_plus(load(points, 2 * size + at), z)
            apart = float_plus(float_plus(float_times(dx, dx), float_times(dy, dy)), float_times(dz, dz))
            gain = convert(scores, float_over(pull, float_plus(apart, reach)))
            store(scores, at, plus(load(scores, at), plus(gain, toll)))
    if len(guide.taken) and guide.taken[j]:
        for at in range(top, bottom, LANES):
            store(scores, at, plus(load(scores, at), load(guide.barrier, at)))


@borrowing
def _copy(source: Integers, first: int, out: Integers, start: int, count: int) -> None:
    for at in range(0, count, LANES):
        store(out, start + at, load(source, first + at))


@borrowing
def _fill(
    query: Rows, target: tuple[Bytes, Bytes], guide: Guide, band: Band, span: Any, work: Any, kept: Integers
) -> tuple[int, int]:
    """Keep each column's cells, and their scores if they end in a pair. Returns the best, and its column."""
    (cells, old, new, scores), (columns, gaps), height, best, chosen = work, band, kept.shape[2], 0, -1
    for n in span:
        j, top, bottom = columns[n, 0], columns[n, 1], columns[n, 2]
        before, after = (old, new) if n % 2 else (new, old)
        score_column(query, target[0], target[1], j, top, bottom, scores)
        _guide_column(query, guide, j, top, bottom, scores)
        peak = greatest(advance(gaps, scores, top, bottom, cells, before, after))
        store(cells, after + top - LANES, splat(cells, 0))
        place = 2 * (n - span.start) * height - top
        for at in range(top, bottom, LANES):
            paired = plus(load(cells, before + at - gaps.stride), convert(cells, load(scores, at)))
            store(kept, place + at, load(cells, after + at))
            store(kept, place + height + at, paired)
        best, chosen = (peak, n) if peak > best else (best, chosen)
    return best, chosen


@kernel
def _trace(
    query: Rows, vectors: Bytes, letters: Bytes, guide: Guide, band: Band, most_cells: int, work: Any
) -> tuple[int, Integers]:
    """The score is negative if the cells of `work` are too narrow for it."""
    cells, (columns, gaps), height = work[0], band, LANES
    for n in range(len(columns)):
        height = max(height, columns[n, 2] - columns[n, 1])
    block = max(min(len(columns), most_cells // height), 1)
    blocks, kept = -(-len(columns) // block), aligned(2 * block * height, cells.dtype).reshape(block, 2, height)
    saved, path = np.zeros((blocks, len(cells)), cells.dtype), np.empty((len(columns), 2), np.int32)
    best, i, n, count = 0, -1, -1, 0
    wanted = 0  # in a gap in the query, the value of the cell at which it opened
    for visit in range(2 * blocks):
        forward = visit < blocks
        number = visit if forward else 2 * blocks - 1 - visit
        start = number * block
        if visit != blocks and (forward or n >= start):
            _copy(saved, number * len(cells), cells, 0, len(cells))
            span = range(start, min(start + block, len(columns)))
            peak, chosen = _fill(query, (vectors, letters), guide, band, span, work, kept)
            best, n = (peak, chosen) if peak > best else (best, n)
            _copy(cells, 0, saved, (number + 1) * len(cells), len(cells) if number + 1 < blocks else 0)
        if overflows(best, gaps, cells):
            return -1, path[:0]
        while n >= start and not forward:
            top, column = columns[n, 1], n - start
            if not count and i < 0:
                i = top
                while kept[column, 0, i - top] != best:
                    i += 1
            value = kept[column, 0, i - top] if top <= i < columns[n, 2] else 0
            if wanted and value != wanted:
                wanted, n = wanted + gaps.across, n - 1
            elif not value:
                n = -1
            elif kept[column, 1, i - top] == value:
                count += 1
                path[-count, 0], path[-count, 1] = i, columns[n, 0]
                wanted, i, n = 0, i - gaps.stride, n - 1
            else:
                row, needed = i - 1, value + gaps.opening
                while row >= top and needed <= best and kept[column, 0, row - top] != needed:
                    row, needed = row - 1, needed + gaps.down
                wanted, i, n = (0, row, n) if row >= top and needed <= best else (value + gaps.opening, i, n - 1)
    return best * gaps.stride, path[len(path) - count :]


@kernel
def best_path(
    query: Rows, vectors: Bytes, letters: Bytes, guide: Guide, band: Band, most_cells: int
) -> tuple[int, Integers]:
    """The best score, and its (query residue, target residue) pairs in order. No pairs if the score is zero."""
    score, path = _trace(query, vectors, letters, guide, band, most_cells, columns_of(query, np.int16))
    if score < 0:
        return _trace(query, vectors, letters, guide, band, most_cells, columns_of(query, np.int32))
    return score, path


@kernel
def whole_band(query: Rows, length: int) -> Band:
    return band_of_box(query, np.array([0, 0, query.length, 0, length]), 1)


@kernel
def plain_path(query: Rows, vectors: Bytes, letters: Bytes) -> Integers:
    """Of the whole matrix, with no guide."""
    return best_path(query, vectors, letters, unguided(), whole_band(query, len(letters)), BLOCK_CELLS)[1]
