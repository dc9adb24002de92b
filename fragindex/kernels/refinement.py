"""Trace a candidate's alignment, superpose it, realign under the superposition, and gather the evidence."""

from typing import NamedTuple

import numpy as np

from fragindex.alphabet import MASKED, UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.codes import residues
from fragindex.kernels.evidence import (
    FIRST_PATH,
    LAST_PATH,
    WIDTH,
    covering_part,
    describe_contacts,
    describe_fit,
    describe_parts,
    describe_path,
    describe_sizes,
)
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.paths import BLOCK_CELLS, Guide, best_path
from fragindex.kernels.striped import BARRED, Striped
from fragindex.kernels.superposition import move, paired_points, squared_distances, superpose

FEWEST_PAIRS = 4
REACH = 3.5  # Å at which a pair gains half the pull
MARGIN = 50  # residues of the target by which realignment may lengthen each end
STRAY = 6.0  # Å; a pair further apart is not held by the superposition
SMALLEST_BODY = 30  # pairs that must fit a second superposition for it to count as the far side of a hinge
SMALLEST_REPEAT, LONG_GAP = 25, 60  # residues

# The columns of `refine`'s table. Residues count from zero, and ends are exclusive.
CHAIN, QUERY_START, QUERY_END, TARGET_START, TARGET_END, SCORE, PAIRS, IDENTICAL, GAPS = range(9)


class Query(NamedTuple):
    striped: Striped
    encoded: Encoded
    contacts: Integers
    substitutions: Integers
    pull: float  # of superposed pairs in realignment; zero for none
    toll: int


@inlined
def _place(query_ca: Floats, ca: Floats, path: Integers) -> tuple[Floats, bool]:
    """The target's C-alphas on the query's, moved as one rigid body or, across a hinge, as two."""
    ours, theirs = paired_points(query_ca, path, 0), paired_points(ca, path, 1)
    motion = superpose(ours, theirs, REACH, 1, 2, 0.6)[1]
    moved, first = move(ca, motion), squared_distances(ours, theirs, motion)
    stray, count = np.empty_like(path), 0
    for k in range(len(path)):
        stray[count, 0], stray[count, 1] = path[k, 0], path[k, 1]
        count += first[k] > STRAY**2
    if count < 1.3 * SMALLEST_BODY:
        return moved, False
    stray = stray[:count]
    held, motion = superpose(paired_points(query_ca, stray, 0), paired_points(ca, stray, 1), REACH, 0, 3, 0.6)
    if held < max(SMALLEST_BODY, 0.45 * count):
        return moved, False
    second, other, start = squared_distances(ours, theirs, motion), move(ca, motion), 0
    for k in range(len(path)):
        end, votes = path[k, 1] + 1 if k + 1 < len(path) else len(ca), 0
        for near in range(max(k - 5, 0), min(k + 6, len(path))):
            votes += 1 if second[near] < first[near] else -1
        for j in range(start, end if votes > 0 else start):
            moved[j, 0], moved[j, 1], moved[j, 2] = other[j, 0], other[j, 1], other[j, 2]
        start = end
    return moved, True


@inlined
def _apart(query_ca: Floats, moved: Floats, path: Integers) -> Floats:
    out = np.zeros(len(path), np.float32)
    for k in range(len(path)):
        for axis in range(3):
            out[k] += (query_ca[path[k, 0], axis] - moved[path[k, 1], axis]) ** 2
    return out


@inlined
def _longest_clear(taken: Bytes) -> int:
    longest = run = 0
    for flag in taken:
        run = 0 if flag else run + 1
        longest = max(longest, run)
    return longest


@inlined
def _bars(query: Striped, length: int, found: Integers, chain: int) -> tuple[Bytes, Integers, bool]:
    """Two residues may not pair if both lie in ranges already found. Also tells if there is room for another range."""
    taken, barrier = np.zeros(length if len(found) else 0, np.uint8), np.zeros(len(query.bias), np.int16)
    covered = np.zeros(len(query.places), np.uint8)
    for k in range(len(found)):
        if found[k, CHAIN] == chain:
            for i in range(found[k, QUERY_START], found[k, QUERY_END]):
                barrier[query.places[i]], covered[i] = BARRED, 1
            taken[found[k, TARGET_START] : found[k, TARGET_END]] = 1
    return taken, barrier, not len(found) or max(_longest_clear(covered), _longest_clear(taken)) >= SMALLEST_REPEAT


@kernel
def _traced(query: Query, vectors: Bytes, letters: Bytes, guide: Guide, a: int, b: int) -> tuple[int, Integers]:
    """Within the target's residues a:b."""
    within = Guide(guide.moved[a:b], guide.pull, guide.reach, guide.toll, guide.taken[a:b], guide.barrier)
    score, path = best_path(query.striped, vectors[a:b], letters[a:b], within, BLOCK_CELLS)
    for k in range(len(path)):
        path[k, 1] += a
    return score, path


@inlined
def _long_gap(path: Integers, squares: Floats) -> tuple[int, int]:
    """The two superposed pairs that have the most unaligned residues between them; zeros if those are few."""
    longest, before, after, last = LONG_GAP, 0, 0, -1
    for k in range(len(path)):
        if squares[k] < STRAY**2:
            gap = max(path[k, 0] - path[last, 0], path[k, 1] - path[last, 1]) - (k - last)
            if last >= 0 and gap > longest:
                longest, before, after = gap, last, k
            last = k
    return before, after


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
def _refine(
    query: Query, targets: Encoded, chain: int, found: Integers, first: int, row: Floats
) -> tuple[int, Integers]:
    striped, own = query.striped, query.encoded
    vectors, letters = residues(targets, chain, len(striped.rows) // len(striped.bias))
    ca = targets.ca[targets.starts[chain] : targets.starts[chain + 1]]
    taken, barrier, room = _bars(striped, len(letters), found, first + chain)
    if not room:
        return 0, np.empty((0, 2), np.int32)
    moved, hinged, score, a, b = np.empty((0, 3), np.float32), True, 0, 0, len(letters)
    plain = Guide(moved, query.pull, REACH, query.toll, taken, barrier)
    while True:  # domains on the two sides of a long gap are separate ranges, unless they superpose as one body
        traced, path = _traced(query, vectors, letters, plain, a, b)
        if len(path) < FEWEST_PAIRS:
            return 0, path[:0]
        squares = np.zeros(len(path), np.float32)
        if query.pull:
            moved, hinged = _place(own.ca, ca, path)
            squares = _apart(own.ca, moved, path)
        score, (before, after) = max(score, traced), _long_gap(path, squares)
        if not (after and hinged):
            break
        a, b = (a, int(path[after, 1])) if before + after > len(path) else (int(path[before, 1] + 1), b)
    ours = covering_part(own, 0, path[0, 0], path[-1, 0])
    theirs = covering_part(targets, chain, path[0, 1], path[-1, 1])
    sizes = np.empty(2, np.int64)
    sizes[0], sizes[1] = own.parts[ours, 2], targets.parts[theirs, 2]
    describe_sizes(score, own, targets, chain, row)
    describe_parts(own, ours, targets, theirs, row)
    describe_path(path, own.letters, letters, query.substitutions, sizes, row[FIRST_PATH:])
    if not query.pull:
        return score, _bridged(path, own.letters, letters)
    guide = Guide(moved, query.pull, REACH, query.toll, taken, barrier)
    guided, better = _traced(query, vectors, letters, guide, max(path[0, 1] - MARGIN, a), min(path[-1, 1] + MARGIN, b))
    if len(better) < FEWEST_PAIRS:
        better = path
    describe_path(better, own.letters, letters, query.substitutions, sizes, row[LAST_PATH:])
    describe_contacts(better, own.ca, query.contacts, ca, row)
    describe_fit(guided, squares, _apart(own.ca, moved, better), sizes, hinged, row)
    return score, _bridged(better, own.letters, letters)


@inlined
def _write_run(text: Bytes, at: int, length: int, letter: int) -> int:
    if not length:
        return at
    digits = 1
    while 10**digits <= length:
        digits += 1
    for place in range(digits):
        text[at + place] = 48 + length // 10 ** (digits - 1 - place) % 10
    text[at + digits] = letter
    return at + digits + 1


@kernel
def refine(
    query: Query, targets: Encoded, chains: Integers, found: Integers, first: int
) -> tuple[Integers, Floats, Bytes]:
    """The best range in each chain, beside those in the rows of `found`. Tables number the targets from `first`.

    Returns the table, the evidence, and the CIGAR strings, each ended by a space. A chain with no range has no pairs.
    """
    table, evidence = np.zeros((len(chains), GAPS + 1), np.int64), np.zeros((len(chains), WIDTH), np.float32)
    room = 0
    for chain in chains:
        room += 1 + 14 * min(len(query.encoded.letters), targets.starts[chain + 1] - targets.starts[chain])
    text, at = np.empty(room, np.uint8), 0
    for n, chain in enumerate(chains):
        score, path = _refine(query, targets, chain, found, first, evidence[n])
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
