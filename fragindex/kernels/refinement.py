"""Trace a candidate's alignment roughly, superpose it, realign under the superposition, and gather the evidence."""

from typing import NamedTuple

import numpy as np

from fragindex.alphabet import MASKED, UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.bodies import REACH, apart, narrow, place
from fragindex.kernels.boxes import likest_boxes
from fragindex.kernels.codes import prefetch, prefetch_chain, residues
from fragindex.kernels.evidence import (
    ORDER,
    WIDTH,
    covering_part,
    describe_contacts,
    describe_fit,
    describe_parts,
    describe_path,
    describe_sizes,
    log_score,
)
from fragindex.kernels.gotoh import BARRED, Rows, gaps_for, score_column
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import LANES, aligned
from fragindex.kernels.paths import BLOCK_CELLS, Guide, band_around, band_of_box, best_path, unguided
from fragindex.kernels.rough import rough_path
from fragindex.kernels.superposition import paired_points

FEWEST_PAIRS = 4
REVERSED_STRIDE = 2
SMALLEST_REPEAT = 25  # residues

# The columns of `refine`'s table. Residues count from zero, and ends are exclusive.
CHAIN, QUERY_START, QUERY_END, TARGET_START, TARGET_END, SCORE, PAIRS, IDENTICAL, GAPS = range(9)
NOTHING_FOUND = np.empty((0, SCORE), np.int64)


class Pull(NamedTuple):
    """What pairs gain in realignment if they lie close after superposition, as in a `Guide`."""

    strength: float = 0.0  # zero for no superposition
    reach: float = 1.0
    toll: int = 0


class Query(NamedTuple):
    encoded: Encoded
    rows: Rows
    stride: int  # at which a path is first looked for
    realigns: bool
    last_rows: Rows  # with the costs of the last pass
    substitutions: Integers  # likewise
    pull: Pull


@inlined
def _longest_clear(taken: Bytes) -> int:
    longest = run = 0
    for flag in taken:
        run = 0 if flag else run + 1
        longest = max(longest, run)
    return longest


@inlined
def _bars(query: Rows, length: int, found: Integers) -> tuple[Bytes, Integers, bool]:
    """Two residues may not pair if both lie in ranges already found. Also tells if there is room for another range."""
    taken, barrier = np.zeros(length if len(found) else 0, np.uint8), np.zeros(len(query.bias), np.int16)
    covered = np.zeros(query.length, np.uint8)
    for k in range(len(found)):
        for i in range(found[k, QUERY_START], found[k, QUERY_END]):
            barrier[i], covered[i] = BARRED, 1
        taken[found[k, TARGET_START] : found[k, TARGET_END]] = 1
    return taken, barrier, not len(found) or max(_longest_clear(covered), _longest_clear(taken)) >= SMALLEST_REPEAT


@kernel
def _bridged(path: Integers, ours: Bytes, theirs: Bytes) -> Integers:
    """A masked stretch that is equally long on both sides is paired too, so that a model aligns whole with its like."""
    out, count = np.empty((min(len(ours), len(theirs)), 2), np.int32), 0
    for k in range(len(path)):
        i, j, masked = path[k, 0], path[k, 1], False
        steps = i - path[k - 1, 0] if k and i - path[k - 1, 0] == j - path[k - 1, 1] else 1
        for back in range(1, steps):
            masked |= max(ours[i - back], theirs[j - back]) >= MASKED
        for back in range(steps - 1 if masked else 0, -1, -1):
            out[count, 0], out[count, 1], count = i - back, j - back, count + 1
    return out[:count]


@inlined
def _trimmed(query: Query, vectors: Bytes, letters: Bytes, path: Integers, squares: Floats) -> Integers:
    """The best stretch at the first pass's costs. The last pass's cheap gaps let it creep into the next domain."""
    rows, pull, scores = query.rows, query.pull, aligned(len(query.rows.bias), np.int16)
    best, total, start, first, end = 0.0, 0.0, 0, 0, len(path)
    for k in range(len(path)):
        for side in range(2 if k else 0):
            skipped = path[k, side] - path[k - 1, side] - 1
            total -= rows.opening + (skipped - 1) * rows.extension if skipped else 0
        total, start = (total, start) if total > 0 else (0.0, k)
        top = path[k, 0] // LANES * LANES
        score_column(rows, vectors, letters, path[k, 1], top, top + LANES, scores)
        total += scores[path[k, 0]] + pull.strength / (1 + squares[k] / REACH**2) - pull.toll
        best, first, end = (total, start, k + 1) if total > best else (best, first, end)
    return path[first:end] if end - first >= FEWEST_PAIRS else path


@inlined
def _reversed_score(query: Rows, vectors: Bytes, letters: Bytes, path: Integers) -> int:
    """With the target's range read backwards, which keeps what a like composition or period gives by itself."""
    a, b = path[0, 1], path[-1, 1] + 1
    band = band_of_box(query, np.array([0, path[0, 0], path[-1, 0] + 1, 0, b - a]), REVERSED_STRIDE)
    return best_path(query, vectors[a:b][::-1].copy(), letters[a:b][::-1].copy(), unguided(), band, BLOCK_CELLS)[0]


@inlined
def _refine(
    query: Query, targets: Encoded, box: Integers, found: Integers, floor: int, row: Floats
) -> tuple[int, Integers]:
    rows, own, chain = query.rows, query.encoded, box[0]
    start, end = targets.starts[chain], targets.starts[chain + 1]
    taken, barrier, room = _bars(rows, end - start, found)
    if not room:
        return 0, np.empty((0, 2), np.int32)
    (vectors, letters), ca = residues(targets, chain, len(rows.classes) // len(rows.bias)), targets.ca[start:end]
    moved, hinged, rough, pull = np.empty((0, 3), np.float32), True, 0, query.pull
    plain = Guide(moved, pull.strength, pull.reach, pull.toll, taken, barrier)
    boxes = likest_boxes(own, targets, box, found)
    while True:
        score, path, stride = rough_path(rows, query.stride, vectors, letters, plain, box, boxes)
        rough, boxes = max(rough, score), boxes[:0]
        if len(path) * stride < FEWEST_PAIRS or rough < floor:
            return 0, path[:0]
        if pull.strength:
            moved, hinged = place(own.ca, ca, path, stride)
        if not narrow(box, path, apart(own.ca, moved, path), stride, hinged):
            break
    if query.realigns:
        guide = Guide(moved, pull.strength, pull.reach, pull.toll, taken, barrier)
        band = band_around(path, box, gaps_for(query.last_rows, 1, 0))
        score, path = best_path(query.last_rows, vectors, letters, guide, band, BLOCK_CELLS)
        if len(path) < FEWEST_PAIRS:
            return 0, path[:0]
    ours = covering_part(own, 0, path[0, 0], path[-1, 0])
    theirs = covering_part(targets, chain, path[0, 1], path[-1, 1])
    sizes = own.parts[ours, 2], targets.parts[theirs, 2]
    describe_sizes(score, own, targets, chain, row)
    describe_parts(own, ours, targets, theirs, sizes, row)
    describe_path(rough, path, own.letters, letters, query.substitutions, sizes, row)
    if pull.strength:
        describe_contacts(paired_points(own.ca, path, 0), paired_points(ca, path, 1), row)
        squares = apart(own.ca, moved, path)
        describe_fit(squares, sizes, hinged, row)
        if len(own.parts) > 1 or targets.part_starts[chain + 1] - targets.part_starts[chain] > 1:
            path = _trimmed(query, vectors, letters, path, squares)
    else:
        row[ORDER] = log_score(max(score - _reversed_score(query.last_rows, vectors, letters, path), 0))
    return score, _bridged(path, own.letters, letters)


@inlined
def _write_run(text: Bytes, at: int, length: int, letter: int) -> int:
    if not length:
        return at
    digits = 1
    while 10**digits <= length:
        digits += 1
    for n in range(digits):
        text[at + n] = 48 + length // 10 ** (digits - 1 - n) % 10
    text[at + digits] = letter
    return at + digits + 1


@kernel
def refine(
    query: Query, targets: Encoded, boxes: Integers, found: Integers, first: int, floor: int
) -> tuple[Integers, Floats, Bytes]:
    """The best range in each box, beside those in the rows of `found`. Tables number the targets from `first`.

    If any are found, both are in order of chain. Returns the table, the evidence, and the CIGAR strings,
    each ended by a space. A box has no pairs if it has no range whose score reaches the floor.
    """
    table, evidence = np.zeros((len(boxes), GAPS + 1), np.int64), np.zeros((len(boxes), WIDTH), np.float32)
    room = 0
    for n in range(len(boxes)):
        room += 1 + 14 * min(query.rows.length, boxes[n, 4] - boxes[n, 3])
    text, at, a, b = np.empty(room, np.uint8), 0, 0, 0
    for n, chain in enumerate(boxes[:, 0]):
        prefetch_chain(targets, boxes[min(n + 1, len(boxes) - 1), 0])
        prefetch(targets.ca, targets.starts[chain], targets.starts[chain + 1])
        while b < len(found) and found[b, CHAIN] <= first + chain:
            b += 1
        while a < b and found[a, CHAIN] < first + chain:
            a += 1
        score, path = _refine(query, targets, boxes[n].copy(), found[a:b], floor, evidence[n])
        table[n, CHAIN], table[n, SCORE], table[n, PAIRS], run = first + chain, score, len(path), 0
        for k in range(len(path)):
            ours, theirs = (path[k, 0] - path[k - 1, 0] - 1, path[k, 1] - path[k - 1, 1] - 1) if k else (0, 0)
            if ours or theirs:
                at = _write_run(text, _write_run(text, _write_run(text, at, run, 77), ours, 73), theirs, 68)  # M, I, D
                table[n, GAPS], run = table[n, GAPS] + (ours > 0) + (theirs > 0), 0
            letter, other = query.encoded.letters[path[k, 0]], targets.letters[targets.starts[chain] + path[k, 1]]
            table[n, IDENTICAL] += letter % MASKED == other % MASKED != UNKNOWN
            run += 1
        at = _write_run(text, at, run, 77)
        text[at], at = 32, at + 1
        if len(path):
            table[n, QUERY_START], table[n, QUERY_END] = path[0, 0], path[-1, 0] + 1
            table[n, TARGET_START], table[n, TARGET_END] = path[0, 1], path[-1, 1] + 1
    return table, evidence, text[:at]
