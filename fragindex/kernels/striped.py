"""Local alignment scores with affine gaps (Smith-Waterman-Gotoh), in Farrar's striped layout.

Two residues score  ((q - centre) . (t - centre) >> SHIFT) + letters[a, b],  where q and t are their class bytes and
a and b their amino acids. A gap of n residues costs  opening + (n - 1) * extension.
Query residue i lies in lane i // segments of segment i % segments; a column is one target residue against them all.
"""

from typing import Any, NamedTuple

import numpy as np

from fragindex.alphabet import MASKED
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.codes import residues
from fragindex.kernels.dots import CHUNK, dots
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import (
    LANES,
    aligned,
    convert,
    greater,
    greatest,
    halved,
    less,
    load,
    plus,
    shifted,
    splat,
    store,
    wrapping_plus,
)

SHIFT = 7
SHORT_LIMIT = 2**15 - 1
BARRED = -16000  # the score of a pair that may not be aligned


class Striped(NamedTuple):
    """A query, laid out for the lanes."""

    rows: Integers  # its centred class bytes, as `dots` reads them, for each chunk of classes and each segment
    bias: Integers  # makes up for the target's bytes not being centred
    letters: Integers  # a column of substitution scores for each amino acid of a target
    places: Integers  # where in a column each residue lies
    points: Floats  # a column each of x, y and z
    opening: int
    extension: int


@kernel
def stripe(
    vectors: Bytes, letters: Bytes, ca: Floats, centre: int, substitutions: Integers, opening: int, extension: int
) -> Striped:
    """`vectors` has a multiple of 32 classes, of 0..127, and centred vectors are at most 181 long.

    With no classes, the letters alone are aligned. `ca` may have no rows.
    """
    length, classes = vectors.shape
    segments = -(-length // LANES)
    size = segments * LANES
    rows, bias = aligned(size * classes, np.int8), aligned(size, np.int16)
    columns, points = aligned(len(substitutions) * size, np.int16), aligned(3 * size, np.float32)
    rows[:], bias[:], columns[:], points[:] = 0, 0, BARRED, 0
    places = np.empty(length, np.int32)
    for i in range(length):
        first, lane = i % segments * LANES, i // segments
        places[i] = place = first + lane
        for c in range(classes):
            value = np.int64(vectors[i, c]) - centre
            rows[(c // CHUNK * size + first) * CHUNK + (c % CHUNK // 4 * LANES + lane) * 4 + c % 4] = value
            bias[place] -= centre * value
        for letter in range(len(substitutions)):
            columns[letter * size + place] = substitutions[min(letters[i], MASKED), letter]
        for axis in range(3 if len(ca) else 0):
            points[axis * size + place] = ca[i, axis]
    return Striped(rows, bias, columns, places, points, opening, extension)


@inlined
def score_column(query: Striped, vectors: Bytes, letter: int, j: int, out: Integers, first: int) -> None:
    """Write the scores of target residue j to out[first:]."""
    size, classes, shift = len(query.bias), vectors.shape[1], splat(out, SHIFT)
    letter = min(int(letter), MASKED)
    for at in range(0, 0 if classes else size, LANES):
        store(out, first + at, load(query.letters, letter * size + at))
    for chunk in range(0, classes, CHUNK):
        target = load(vectors, j * classes + chunk)
        for at in range(0, size, LANES):
            total = load(out, first + at) if chunk else load(query.bias, at)
            total = wrapping_plus(total, dots(query.rows, chunk * size + at * CHUNK, target))
            if chunk + CHUNK == classes:
                total = plus(halved(total, shift), load(query.letters, letter * size + at))
            store(out, first + at, total)


@inlined
def advance(query: Striped, scores: Integers, first: int, cells: Integers, old: int, new: int, across: Integers) -> Any:
    """From the column at cells[old:], make the next at cells[new:], and return each lane's best.

    `across` holds the scores of alignments that end in a gap in the query. Gaps in the target that pass from one
    lane to another are found by a prefix scan.
    """
    size, limit = len(across), (1 << 8 * cells.itemsize - 1) - 1
    opening, extension = splat(cells, query.opening), splat(cells, query.extension)
    diagonal = shifted(load(cells, old + size - LANES), 1)
    best = down = splat(cells, 0)
    for at in range(0, size, LANES):
        before = load(cells, old + at)
        gapped = greater(less(load(across, at), extension), less(before, opening))
        here = greater(plus(diagonal, convert(cells, load(scores, first + at))), gapped)
        store(across, at, gapped)
        store(cells, new + at, greater(here, down))
        best, diagonal, down = greater(best, here), before, greater(less(down, extension), less(here, opening))
    lane = query.extension * (size // LANES)
    down = shifted(down, 1)
    down = greater(down, less(shifted(down, 1), splat(cells, min(lane, limit))))
    down = greater(down, less(shifted(down, 2), splat(cells, min(2 * lane, limit))))
    down = greater(down, less(shifted(down, 4), splat(cells, min(4 * lane, limit))))
    down = greater(down, less(shifted(down, 8), splat(cells, min(8 * lane, limit))))
    down = greater(down, less(shifted(down, 16), splat(cells, min(16 * lane, limit))))
    for at in range(new, new + size, LANES):
        store(cells, at, greater(load(cells, at), down))
        down = less(down, extension)
    return best


@inlined
def _best(query: Striped, vectors: Bytes, letters: Bytes, column: Integers, cells: Integers, across: Integers) -> int:
    cells[:], across[:] = 0, 0
    best = splat(cells, 0)
    for j in range(len(letters)):
        score_column(query, vectors, letters[j], j, column, 0)
        best = greater(best, advance(query, column, 0, cells, 0, 0, across))
    return int(greatest(best))


@kernel
def best_scores(query: Striped, targets: Encoded, chains: Integers) -> Integers:
    """The best local score against each of these chains."""
    size, out = len(query.bias), np.empty(len(chains), np.int64)
    column, cells, across = aligned(size, np.int16), aligned(size, np.int16), aligned(size, np.int16)
    for n, chain in enumerate(chains):
        vectors, letters = residues(targets, chain, len(query.rows) // size)
        out[n] = _best(query, vectors, letters, column, cells, across)
        if out[n] == SHORT_LIMIT:
            out[n] = _best(query, vectors, letters, column, aligned(size, np.int32), aligned(size, np.int32))
    return out
