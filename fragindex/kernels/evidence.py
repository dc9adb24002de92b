"""The figures from which a judge weighs a pair of chains: one row a pair, each figure of the order of one."""

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import PROFILE, PROFILE_LENGTH, Encoded
from fragindex.kernels.jit import borrowing, inlined
from fragindex.kernels.superposition import closeness, tm_reach

# Where each group of figures starts. The first two are known for every candidate, the rest after refinement:
# ORDER if the pair is not superposed, and the last two if it is.
SIZES, PARTS, PATH, ORDER, CONTACTS, FIT, WIDTH = 0, 3, 8, 15, 16, 21, 26
STEP = 112  # the score of one well-matched pair, roughly
REMOTE = 12  # pairs; a contact further apart than this joins two elements of secondary structure
TOUCH, SIGHT, TOLERANCE = 12.0, 32.0, 3.0  # Å: the longest contact and distance, and the most that a kept one changes
f32 = np.float32
Sizes = tuple[int, int]  # of the two parts that an alignment joins


def score_of(evidence: Floats) -> Floats:
    return (np.exp(evidence[..., SIZES]) - 2) * STEP


@inlined
def log_score(score: float) -> float:
    return np.log(score / STEP + 2)


@borrowing
def cosine(our_keys: Integers, ours: int, their_keys: Integers, theirs: int) -> float:
    total = np.int32(0)
    for c in range(PROFILE):
        total = np.int32(total + np.int16(our_keys[ours, c]) * np.int16(their_keys[theirs, c]))
    return total / PROFILE_LENGTH**2


@borrowing
def describe_parts(query: Encoded, ours: int, targets: Encoded, theirs: int, sizes: Sizes, row: Floats) -> None:
    row[PARTS] = cosine(query.keys, ours, targets.keys, theirs)
    row[PARTS + 1], row[PARTS + 2] = np.log(sizes[0]), np.log(sizes[1])
    row[PARTS + 3], row[PARTS + 4] = query.commonness[ours], targets.commonness[theirs]


@borrowing
def describe_sizes(score: int, query: Encoded, targets: Encoded, chain: int, row: Floats) -> None:
    row[SIZES], row[SIZES + 1] = log_score(score), np.log(len(query.letters))
    row[SIZES + 2] = np.log(targets.starts[chain + 1] - targets.starts[chain])


@borrowing
def covering_part(chains: Encoded, chain: int, first: int, last: int) -> int:
    """The part that best matches a range of residues. To hold it all counts for more than to fit it tightly."""
    best, chosen = -np.inf, 0
    for part in range(chains.part_starts[chain], chains.part_starts[chain + 1]):
        a, b, size = chains.parts[part, 0], chains.parts[part, 1], chains.parts[part, 2]
        shared = min(min(b, last + 1) - max(a, first), size)
        fit = shared - 0.15 * (b - a)
        if fit > best:
            best, chosen = fit, part
    return chosen


@inlined
def describe_path(
    rough: int, path: Integers, ours: Bytes, theirs: Bytes, substitutions: Integers, sizes: Sizes, row: Floats
) -> None:
    """Likeness of amino acids is measured against what the two compositions give by chance."""
    counts, likeness, gaps, pairs = np.zeros((2, UNKNOWN + 2), np.int32), 0, 0, len(path)
    for k in range(pairs):
        a, b = ours[path[k, 0]], theirs[path[k, 1]]
        counts[0, a] += 1
        counts[1, b] += 1
        likeness += substitutions[a, b]
        gaps += k > 0 and path[k, 0] + path[k, 1] - path[k - 1, 0] - path[k - 1, 1] > 2
    chance = 0
    for a in range(UNKNOWN + 1):
        for b in range(UNKNOWN + 1):
            chance += np.int64(counts[0, a]) * counts[1, b] * substitutions[a, b]
    out = row[PATH:]
    out[0], out[1] = np.log(pairs), np.log(1 + gaps)
    out[2] = np.arcsinh((likeness - chance / pairs) / (STEP / 4 * np.sqrt(pairs)))
    out[3] = np.arcsinh((chance / pairs - pairs * substitutions[UNKNOWN, UNKNOWN]) / STEP)
    out[4], out[5], out[6] = min(pairs / sizes[0], 1.5), min(pairs / sizes[1], 1.5), log_score(rough)


@inlined
def describe_contacts(ours: Floats, theirs: Floats, row: Floats) -> None:
    """How well the distances among the paired points agree. This needs no superposition, so a hinge costs little."""
    count = ours.shape[1]
    step, sums = count // 32 + 1, np.zeros((5, count), f32)
    for k in range(step // 2, count, step):
        x, y, z, u, v, w = ours[0, k], ours[1, k], ours[2, k], theirs[0, k], theirs[1, k], theirs[2, k]
        for n in range(count):
            a = (ours[0, n] - x) ** 2 + (ours[1, n] - y) ** 2 + (ours[2, n] - z) ** 2
            b = (theirs[0, n] - u) ** 2 + (theirs[1, n] - v) ** 2 + (theirs[2, n] - w) ** 2
            strain, apart = abs(a - b) / (a + b + f32(1)), abs(np.int32(n - k))  # near the distances' relative change
            near = max(f32(1) - min(a, b) * f32(1 / TOUCH**2), f32(0)) * f32(apart > 3)
            kept = near * max(f32(1) - strain * strain * (a + b) * f32(0.5 / TOLERANCE**2), f32(0)) ** 2
            sums[0, n] += kept
            sums[1, n] += near
            sums[2, n] += kept * f32(apart > REMOTE)
            sums[3, n] += near * f32(apart > REMOTE)
            sums[4, n] += max(f32(1) - (a + b) * f32(0.5 / SIGHT**2), f32(0)) ** 2 * (f32(0.2) - strain)  # as in DALI
    totals, out = np.zeros(5), row[CONTACTS:]
    for figure in range(5):
        for n in range(count):
            totals[figure] += np.float64(sums[figure, n]) * step
    out[0], out[1], out[2] = np.log(totals[0] + 5), totals[0] / (totals[1] + 5), np.log(totals[2] + 5)
    out[3], out[4] = (totals[2] + 1) / (totals[3] + 5), np.arcsinh(totals[4] / 30)


@inlined
def describe_fit(squares: Floats, sizes: Sizes, hinged: bool, row: Floats) -> None:
    """From the pairs' squared distances."""
    row[FIT], row[FIT + 1], row[FIT + 2] = (
        hinged,
        np.log(closeness(squares, 1.5) + 1),
        np.log(closeness(squares, 4) + 1),
    )
    for side in range(2):
        size = max(sizes[side], len(squares))
        row[FIT + 3 + side] = closeness(squares, max(tm_reach(size), 1.5)) / size
