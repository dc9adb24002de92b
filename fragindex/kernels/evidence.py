"""The figures from which a judge weighs a pair of chains: one row a pair, each figure of the order of one."""

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import PROFILE, PROFILE_LENGTH, Encoded
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.superposition import closeness, tm_reach

# Where each group of figures starts. The first two are known for every candidate, the rest after refinement.
SIZES, PARTS, FIRST_PATH, LAST_PATH, CONTACTS, FIT, WIDTH = 0, 3, 8, 14, 20, 25, 32
STEP = 112  # the score of one well-matched pair, roughly
REMOTE = 12  # residues; a contact further apart than this joins two elements of secondary structure


@inlined
def log_score(score: float) -> float:
    return np.log(score / STEP + 2)


@inlined
def _cosine(query: Encoded, ours: int, targets: Encoded, theirs: int) -> float:
    total = np.int32(0)
    for c in range(PROFILE):
        total = np.int32(total + np.int16(query.keys[ours, c]) * np.int16(targets.keys[theirs, c]))
    return total / PROFILE_LENGTH**2


@inlined
def describe_parts(query: Encoded, ours: int, targets: Encoded, theirs: int, row: Floats) -> None:
    row[PARTS] = _cosine(query, ours, targets, theirs)
    row[PARTS + 1], row[PARTS + 2] = np.log(query.parts[ours, 2]), np.log(targets.parts[theirs, 2])
    row[PARTS + 3], row[PARTS + 4] = query.commonness[ours], targets.commonness[theirs]


@inlined
def describe_sizes(score: int, query: Encoded, targets: Encoded, chain: int, row: Floats) -> None:
    row[SIZES], row[SIZES + 1] = log_score(score), np.log(len(query.letters))
    row[SIZES + 2] = np.log(targets.starts[chain + 1] - targets.starts[chain])


@kernel
def first_evidence(scores: Integers, query: Encoded, targets: Encoded, chains: Integers) -> Floats:
    """Before an alignment is traced, the two parts with the likest profiles stand for the ones that it joins."""
    out = np.zeros((len(chains), WIDTH), np.float32)
    for n, chain in enumerate(chains):
        best, ours, theirs = -np.inf, 0, 0
        for a in range(len(query.parts)):
            for b in range(targets.part_starts[chain], targets.part_starts[chain + 1]):
                cosine = _cosine(query, a, targets, b)
                if cosine > best:
                    best, ours, theirs = cosine, a, b
        describe_sizes(scores[n], query, targets, chain, out[n])
        describe_parts(query, ours, targets, theirs, out[n])
    return out


@inlined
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
    path: Integers, ours: Bytes, theirs: Bytes, substitutions: Integers, sizes: Integers, out: Floats
) -> None:
    """Six figures. Likeness of amino acids is measured against what the two compositions give by chance."""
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
    out[0], out[1] = np.log(pairs), np.log(1 + gaps)
    out[2] = np.arcsinh((likeness - chance / pairs) / (STEP / 4 * np.sqrt(pairs)))
    out[3] = np.arcsinh((chance / pairs - pairs * substitutions[UNKNOWN, UNKNOWN]) / STEP)
    out[4], out[5] = min(pairs / sizes[0], 1.5), min(pairs / sizes[1], 1.5)


@inlined
def _distance(ca: Floats, i: int, j: int) -> float:
    return np.sqrt((ca[i, 0] - ca[j, 0]) ** 2 + (ca[i, 1] - ca[j, 1]) ** 2 + (ca[i, 2] - ca[j, 2]) ** 2)


@inlined
def describe_contacts(path: Integers, query_ca: Floats, touching: Integers, ca: Floats, row: Floats) -> None:
    """How well the target keeps the query's contacts. This needs no superposition, so a hinge does not lower it."""
    partner = np.full(len(query_ca), -1, np.int32)
    for k in range(len(path)):
        partner[path[k, 0]] = path[k, 1]
    kept = remote_kept = np.float32(0)
    inner = remote_inner = outer = 0
    for k in range(len(touching)):
        i, j = touching[k, 0], touching[k, 1]
        outer += partner[i] >= 0 or partner[j] >= 0
        if partner[i] >= 0 and partner[j] >= 0:
            change = _distance(query_ca, i, j) - _distance(ca, partner[i], partner[j])
            share, remote = np.float32(1) / (np.float32(1) + np.float32(0.6) * change * change), j - i > REMOTE
            kept, inner = kept + share, inner + 1
            remote_kept, remote_inner = remote_kept + share * np.float32(remote), remote_inner + remote
    row[CONTACTS], row[CONTACTS + 1], row[CONTACTS + 2] = np.log(kept + 5), kept / (inner + 5), kept / (outer + 5)
    row[CONTACTS + 3], row[CONTACTS + 4] = np.log(remote_kept + 5), (remote_kept + 1) / (remote_inner + 5)


@inlined
def describe_fit(score: int, before: Floats, after: Floats, sizes: Integers, hinged: bool, row: Floats) -> None:
    """From the pairs' squared distances before and after realignment."""
    row[FIT], row[FIT + 1], row[FIT + 2] = log_score(score), closeness(before, 3.0) / len(before), hinged
    row[FIT + 3], row[FIT + 4] = np.log(closeness(after, 1.5) + 1), np.log(closeness(after, 4.0) + 1)
    for side in range(2):
        size = max(sizes[side], len(after))
        row[FIT + 5 + side] = closeness(after, max(tm_reach(size), 1.5)) / size
