"""Local alignment scores with affine gaps (Smith-Waterman-Gotoh), a column at a time in vector lanes.

Two residues score  ((q - centre) . (t - centre) >> SHIFT) + letters[a, b],  where q and t are their class bytes and
a and b their amino acids. A gap of n residues costs  opening + (n - 1) * extension.
The query's residues are the rows, and a column is one target residue against some of them, in whole blocks of LANES.

With a stride of s, only every s-th column is made, and a diagonal step goes s rows down. Neighbouring residues tell
much the same, so s times that score ranks chains almost as the full one does.
"""

from typing import Any, NamedTuple

import numpy as np

from fragindex.alphabet import MASKED
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.codes import unpack
from fragindex.kernels.dots import CHUNK, dots
from fragindex.kernels.jit import borrowing, inlined, kernel
from fragindex.kernels.lanes import (
    LANES,
    aligned,
    convert,
    greater,
    greatest,
    halved,
    last,
    less,
    load,
    plus,
    rising,
    shifted,
    splat,
    store,
    wrapping_plus,
)

SHIFT = 7
SHORT_LIMIT = 2**15 - 1
BARRED = -16000  # the score of a pair that may not be aligned
SAMPLES = 18  # residues of the shorter chain that a stride must leave


class Rows(NamedTuple):
    """A query, laid out for the lanes, and padded to whole blocks."""

    classes: Integers  # its centred class bytes, as `dots` reads them, for each chunk of classes and each block
    bias: Integers  # makes up for the target's bytes not being centred
    letters: Integers  # a column of substitution scores for each amino acid of a target
    points: Floats  # a column each of x, y and z
    length: int
    opening: int
    extension: int


class Gaps(NamedTuple):
    stride: int
    opening: int
    across: int  # for each further column
    down: int  # for each further row


@inlined
def whole_blocks(rows: int) -> int:
    return -(-rows // LANES) * LANES


@kernel
def lay_out(
    vectors: Bytes, letters: Bytes, ca: Floats, centre: int, substitutions: Integers, opening: int, extension: int
) -> Rows:
    """`vectors` has a multiple of 32 classes, of 0..127, and centred vectors are at most 181 long.

    With no classes, the letters alone are aligned. `ca` may have no rows.
    """
    length, width = vectors.shape
    size = whole_blocks(length)
    classes, bias = aligned(size * width, np.int8), aligned(size, np.int16)
    columns, points = aligned(len(substitutions) * size, np.int16), aligned(3 * size, np.float32)
    classes[:], bias[:], columns[:], points[:] = 0, 0, BARRED, 0
    for i in range(length):
        lane = i % LANES
        for c in range(width):
            value = np.int64(vectors[i, c]) - centre
            classes[(c // CHUNK * size + i - lane) * CHUNK + (c % CHUNK // 4 * LANES + lane) * 4 + c % 4] = value
            bias[i] -= centre * value
        for letter in range(len(substitutions)):
            columns[letter * size + i] = substitutions[min(letters[i], MASKED), letter]
        for axis in range(3 if len(ca) else 0):
            points[axis * size + i] = ca[i, axis]
    return Rows(classes, bias, columns, points, length, opening, extension)


@borrowing
def gaps_for(query: Rows, stride: int, shorter: int) -> Gaps:
    """At the longest stride, up to this one, that suits a chain of so many residues."""
    stride = max(min(stride, shorter // SAMPLES), 1)
    opening = query.opening // stride
    return Gaps(stride, opening, min(query.extension, opening), min(-(-query.extension // stride), opening))


@borrowing
def overflows(score: int, gaps: Gaps, cells: Integers) -> bool:
    return cells.itemsize == 2 and score + gaps.opening + LANES * gaps.down >= SHORT_LIMIT


@borrowing
def score_column(query: Rows, vectors: Bytes, letters: Bytes, j: int, top: int, bottom: int, out: Integers) -> None:
    """Write the scores of target residue j to out[top:bottom]."""
    size, width, shift = len(query.bias), vectors.shape[1], splat(out, SHIFT)
    letter = min(int(letters[j]), MASKED) * size
    for at in range(top, top if width else bottom, LANES):
        store(out, at, load(query.letters, letter + at))
    for chunk in range(0, width, CHUNK):
        target = load(vectors, j * width + chunk)
        for at in range(top, bottom, LANES):
            total = load(out, at) if chunk else load(query.bias, at)
            total = wrapping_plus(total, dots(query.classes, chunk * size + at * CHUNK, target))
            if chunk + CHUNK == width:
                total = plus(halved(total, shift), load(query.letters, letter + at))
            store(out, at, total)


@borrowing
def advance(gaps: Gaps, scores: Integers, top: int, bottom: int, cells: Integers, old: int, new: int) -> Any:
    """From the column whose row 0 is cells[old], make the next at cells[new], and return each lane's best.

    `cells` starts with the scores of alignments that end in a gap in the query. Gaps in the target are found by a
    running maximum, on a slope that makes up for their extension.
    """
    opening, across, drop = splat(cells, gaps.opening), splat(cells, gaps.across), splat(cells, LANES * gaps.down)
    slope = rising(cells, gaps.down)
    toll = plus(slope, splat(cells, gaps.opening - gaps.down))
    best = carried = splat(cells, 0)
    for at in range(top, bottom, LANES):
        gapped = greater(less(load(cells, at), across), less(load(cells, old + at), opening))
        here = greater(plus(load(cells, old + at - gaps.stride), convert(cells, load(scores, at))), gapped)
        down = plus(here, slope)
        down = greater(down, shifted(down, 1))
        down = greater(down, shifted(down, 2))
        down = greater(down, shifted(down, 4))
        down = greater(down, shifted(down, 8))
        down = greater(greater(down, shifted(down, 16)), carried)
        store(cells, at, gapped)
        store(cells, new + at, greater(here, less(down, toll)))
        best, carried = greater(best, here), less(last(down), drop)
    return best


@inlined
def columns_of(query: Rows, dtype: Any) -> tuple[Integers, int, int, Integers]:
    """The cells that `advance` works in; where its two columns start, each below a block of room; and the scores."""
    pitch = len(query.bias) + LANES
    return aligned(3 * pitch, dtype), pitch, 2 * pitch, aligned(pitch, np.int16)


@borrowing
def _best(query: Rows, gaps: Gaps, vectors: Bytes, letters: Bytes, top: int, bottom: int, work: Any) -> int:
    cells, old, new, scores = work
    best = splat(cells, 0)
    for at in range(top, bottom + LANES, LANES):
        store(cells, min(at, bottom - LANES), best)
        store(cells, old + at - LANES, best)
    store(cells, new + top - LANES, best)
    for j in range(gaps.stride // 2, len(letters), gaps.stride):
        score_column(query, vectors, letters, j, top, bottom, scores)
        best, old, new = greater(best, advance(gaps, scores, top, bottom, cells, old, new)), new, old
    return int(greatest(best))


@inlined
def box_score(query: Rows, targets: Encoded, box: Integers, stride: int, work: Any) -> int:
    """The best local score in a box: a row of (chain, first and end in the query, first and end in the chain)."""
    a, b = targets.starts[box[0]] + box[3], targets.starts[box[0]] + box[4]
    vectors = unpack(targets.codes[a:b], targets.coding, len(query.classes) // len(query.bias))
    top, bottom, letters = box[1] // LANES * LANES, whole_blocks(box[2]), targets.letters[a:b]
    gaps = gaps_for(query, stride, min(b - a, box[2] - box[1]))
    best = _best(query, gaps, vectors, letters, top, bottom, work)
    if overflows(best, gaps, work[0]):
        best = _best(query, gaps, vectors, letters, top, bottom, columns_of(query, np.int32))
    return best * gaps.stride


@kernel
def box_scores(query: Rows, targets: Encoded, boxes: Integers, stride: int) -> Integers:
    out, work = np.empty(len(boxes), np.int64), columns_of(query, np.int16)
    for n in range(len(boxes)):
        out[n] = box_score(query, targets, boxes[n], stride, work)
    return out


def whole_boxes(query: Rows, targets: Encoded, chains: Integers) -> Integers:
    boxes = np.zeros((len(chains), 5), np.int64)
    boxes[:, 0], boxes[:, 2], boxes[:, 4] = chains, query.length, targets.starts[chains + 1] - targets.starts[chains]
    return boxes


def best_scores(query: Rows, targets: Encoded, chains: Integers, stride: int = 1) -> Integers:
    """The best local score against each of these chains."""
    return box_scores(query, targets, whole_boxes(query, targets, chains), stride)
