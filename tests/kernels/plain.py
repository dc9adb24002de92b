"""The aligner's plain reference, and random cases for it. Run as a script, it checks the kernels on this processor."""

import numpy as np

from fragindex.alphabet import MASKED
from fragindex.encoded import NIBBLES, PLAIN, SPARSE, Encoded
from fragindex.kernels.codes import pack, unpack
from fragindex.kernels.striped import SHIFT, best_scores, stripe


def pair_scores(ours, theirs, centre, table):
    (q, a), (t, b) = ours, theirs
    return ((q.astype(int) - centre) @ (t.astype(int) - centre).T >> SHIFT) + table[np.ix_(a, b)]


def gotoh(scores, opening, extension):
    best, row, down = 0, [0] * (scores.shape[1] + 1), [0] * (scores.shape[1] + 1)
    for line in scores.tolist():
        new, across = [0], 0
        for j, score in enumerate(line, 1):
            down[j], across = max(down[j] - extension, row[j] - opening), max(across - extension, new[-1] - opening)
            new.append(max(0, row[j - 1] + score, down[j], across))
        best, row = max(best, *new), new
    return best


def residues(rng, length, classes, centre):
    """Class bytes whose centred length is about 120, and letters."""
    raw = rng.normal(size=(length, classes)) if centre else rng.random((length, classes)) ** 12
    unit = raw / np.maximum(np.linalg.norm(raw, axis=1, keepdims=True), 1e-9)
    return (unit * 120 + centre).clip(0, 127).astype(np.uint8), rng.integers(0, MASKED, length).astype(np.uint8)


def relative(rng, ours, classes, centre):
    """Pieces of the query, with other residues between them."""
    pieces = []
    for first in np.sort(rng.integers(0, len(ours[1]), 3)):
        pieces += [residues(rng, rng.integers(1, 12), classes, centre), [x[first : first + 25] for x in ours]]
    return tuple(np.concatenate(side) for side in zip(*pieces, strict=True))


def encoded(chains, coding=PLAIN, kept=0):
    vectors, letters = map(np.concatenate, zip(*chains, strict=True))
    starts, none = np.cumsum([0, *(len(chain[1]) for chain in chains)]), np.empty((0, 3), np.float32)
    parts, keys = np.empty((0, 3), np.int32), np.empty((0, 160), np.int8)
    return Encoded(pack(vectors, coding, kept), coding, letters, none, starts, parts, keys, none[:, 0].copy(), starts)


def case(seed, classes, centre):
    rng = np.random.default_rng(seed)
    ours = residues(rng, int(rng.choice([1, 5, 31, 32, 33, 64, 97, 150])), classes, centre)
    table, extension = rng.integers(-45, 15, (MASKED + 1, MASKED + 1)).astype(np.int16), int(rng.integers(1, 9))
    costs = extension + int(rng.integers(0, 90)), extension
    query = stripe(*ours, rng.normal(0, 9, (len(ours[1]), 3)).astype(np.float32), centre, table, *costs)
    return ours, [relative(rng, ours, classes, centre), residues(rng, 20, classes, centre)], table, costs, query


def check_scores(classes, centre, coding):
    for seed in range(12):
        ours, targets, table, costs, query = case(seed, classes, centre)
        stored = encoded(targets, coding, 8)
        targets = [(unpack(pack(vectors, coding, 8), coding, classes), letters) for vectors, letters in targets]
        expected = [gotoh(pair_scores(ours, theirs, centre, table), *costs) for theirs in targets]
        assert best_scores(query, stored, np.arange(2)).tolist() == expected


KINDS = [(32, 64, PLAIN), (32, 64, NIBBLES), (64, 64, NIBBLES), (288, 0, SPARSE), (96, 0, PLAIN), (0, 0, PLAIN)]

if __name__ == "__main__":
    from numba.core.registry import cpu_target

    from fragindex.kernels.dots import choose_path
    from fragindex.kernels.lanes import features

    for kind in KINDS:
        check_scores(*kind)
    print(choose_path(features(cpu_target.target_context)))
