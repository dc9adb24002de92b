"""The residue pairs of the best local alignment, in bounded memory."""

from typing import NamedTuple

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers
from fragindex.kernels.jit import inlined, kernel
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
from fragindex.kernels.striped import SHORT_LIMIT, Striped, advance, score_column

BLOCK_CELLS = 2**23  # kept at once; a larger matrix is made again, block by block, on the way back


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


@inlined
def _guide_column(query: Striped, guide: Guide, j: int, scores: Integers, first: int) -> None:
    size, points = len(query.bias), query.points
    if len(guide.moved):
        reach, toll = splat(points, guide.reach**2), splat(scores, -guide.toll)
        pull = splat(points, guide.pull * guide.reach**2)
        x, y, z = (
            splat(points, -guide.moved[j, 0]),
            splat(points, -guide.moved[j, 1]),
            splat(points, -guide.moved[j, 2]),
        )
        for at in range(0, size, LANES):
            dx, dy = float_plus(load(points, at), x), float_plus(load(points, size + at), y)
            dz = float_plus(load(points, 2 * size + at), z)
            apart = float_plus(float_plus(float_times(dx, dx), float_times(dy, dy)), float_times(dz, dz))
            gain = convert(scores, float_over(pull, float_plus(apart, reach)))
            store(scores, first + at, plus(load(scores, first + at), plus(gain, toll)))
    if len(guide.taken) and guide.taken[j]:
        for at in range(0, size, LANES):
            store(scores, first + at, plus(load(scores, first + at), load(guide.barrier, at)))


@kernel
def _trace(
    query: Striped, vectors: Bytes, letters: Bytes, guide: Guide, across: Integers, block: int
) -> tuple[int, Integers]:
    """Cells have the type of `across`. A block's cells start with the last column of the block before."""
    size, length, places = len(across), len(letters), query.places
    blocks = -(-length // block)
    scores, cells = aligned(block * size, np.int16), aligned((block + 1) * size, across.dtype)
    saved = np.zeros((blocks + 1, 2, size), across.dtype)
    path = np.empty((min(len(places), length), 2), np.int32)
    best, i, j, count = 0, -1, -1, 0
    wanted, in_gap = 0, False  # the value of the cell that the path goes back to, and if it goes by a gap in the query
    for visit in range(2 * blocks):
        forward = visit < blocks
        number = visit if forward else 2 * blocks - 1 - visit
        start = number * block
        if not forward and (j < start or not wanted):
            continue
        if visit != blocks:
            for at in range(0, size, LANES):
                store(cells, at, load(saved, 2 * number * size + at))
                store(across, at, load(saved, (2 * number + 1) * size + at))
            first = 0
            for column in range(start, min(start + block, length)):
                score_column(query, vectors, letters[column], column, scores, first)
                _guide_column(query, guide, column, scores, first)
                top = greatest(advance(query, scores, first, cells, first, first + size, across))
                first += size
                if top > best:
                    best, wanted, j = top, top, column
            for at in range(0, size, LANES):
                store(saved, (2 * number + 2) * size + at, load(cells, first + at))
                store(saved, (2 * number + 3) * size + at, load(across, at))
        if forward:
            continue
        if best == SHORT_LIMIT and cells.itemsize == 2:
            break
        if i < 0:
            i = 0
            while cells[(j - start + 1) * size + places[i]] != best:
                i += 1
        while wanted and j >= start:
            old = (j - start) * size
            if in_gap and cells[old + size + places[i]] != wanted:
                wanted, j = wanted + query.extension, j - 1
                continue
            diagonal = cells[old + places[i - 1]] if i else 0
            in_gap = False
            if diagonal + scores[old + places[i]] == wanted:
                count += 1
                path[-count, 0], path[-count, 1] = i, j
                wanted, i, j = diagonal, i - 1, j - 1
                continue
            row, needed = i - 1, wanted + query.opening
            while row >= 0 and needed <= best and cells[old + size + places[row]] != needed:
                row, needed = row - 1, needed + query.extension
            if row >= 0 and needed <= best:
                wanted, i = needed, row
            else:
                wanted, j, in_gap = wanted + query.opening, j - 1, True
    return best, path[len(path) - count :]


@kernel
def best_path(query: Striped, vectors: Bytes, letters: Bytes, guide: Guide, most_cells: int) -> tuple[int, Integers]:
    """The best score, and its (query residue, target residue) pairs in order. No pairs if the score is zero."""
    size = len(query.bias)
    block = min(len(letters), max(most_cells // size, 1))
    score, path = _trace(query, vectors, letters, guide, aligned(size, np.int16), block)
    if score == SHORT_LIMIT:
        return _trace(query, vectors, letters, guide, aligned(size, np.int32), block)
    return score, path
