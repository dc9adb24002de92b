"""Plain references for the aligner and the layers. Run as a script, it checks the kernels on this processor."""

import numpy as np

from fragindex.alphabet import MASKED
from fragindex.encoded import NIBBLES, PLAIN, SPARSE, Encoded
from fragindex.kernels import layers
from fragindex.kernels.codes import pack, unpack
from fragindex.kernels.gotoh import SAMPLES, SHIFT, best_scores, lay_out


def pair_scores(ours, theirs, centre, table):
    (q, a), (t, b) = ours, theirs
    return ((q.astype(int) - centre) @ (t.astype(int) - centre).T >> SHIFT) + table[np.ix_(a, b)]


def gotoh(scores, opening, extension, stride=1):
    """With a stride, on every stride-th column, at gap costs that are shared out alike."""
    opening, best, before, across = opening // stride, 0, [0] * len(scores), [0] * len(scores)
    sideways, downwards = min(extension, opening), min(-(-extension // stride), opening)
    for column in scores.T[stride // 2 :: stride].tolist():
        new, down = [], 0
        for i, score in enumerate(column):
            across[i] = max(across[i] - sideways, before[i] - opening)
            new.append(max(0, (before[i - stride] if i >= stride else 0) + score, across[i], down))
            down = max(down - downwards, new[i] - opening)
        best, before = max(best, *new), new
    return best * stride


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
    query = lay_out(*ours, rng.normal(0, 9, (len(ours[1]), 3)).astype(np.float32), centre, table, *costs)
    return ours, [relative(rng, ours, classes, centre), residues(rng, 20, classes, centre)], table, costs, query


def check_scores(classes, centre, coding):
    for seed in range(12):
        ours, targets, table, costs, query = case(seed, classes, centre)
        stored = encoded(targets, coding, 8)
        targets = [(unpack(pack(vectors, coding, 8), coding, classes), letters) for vectors, letters in targets]
        for most in (1, 4):
            matrices = [pair_scores(ours, theirs, centre, table) for theirs in targets]
            expected = [gotoh(scores, *costs, stride_for(scores, most)) for scores in matrices]
            assert best_scores(query, stored, np.arange(2), most).tolist() == expected


def stride_for(scores, most):
    return max(min(most, min(scores.shape) // SAMPLES), 1)


def check_layers(rows):
    rng = np.random.default_rng(rows)
    x, weights, bias, ends, edges, edge_weights = (
        rng.normal(size=shape).astype(np.float32)
        for shape in ((rows, 64), (64, 96), 96, (rows, 128), (rows * 16, 32), (32, 64))
    )
    near, layer = rng.integers(0, rows, (rows, 16)).astype(np.int32), layers.rounded_layer(weights, bias)
    heard = ends[:, None, :64] + ends[near, 64:] + (edges @ edge_weights).reshape(rows, 16, 64)
    for found, expected in (
        (layers.linear(x, layer, False), x @ weights + bias),
        (layers.linear(x.clip(0), layer, True), (x.clip(0) @ weights + bias).clip(0)),
        (layers.listen(ends, edges, near, layers.rounded_layer(edge_weights, 0)), heard.clip(0).sum(1)),
    ):
        assert np.abs(found - expected).max() < 0.1 * expected.std()
        assert np.abs(found - expected).mean() < 0.02 * expected.std()


KINDS = [(32, 64, PLAIN), (32, 64, NIBBLES), (64, 64, NIBBLES), (288, 0, SPARSE), (96, 0, PLAIN), (0, 0, PLAIN)]

if __name__ == "__main__":
    from numba.core.registry import cpu_target

    from fragindex.kernels.dots import choose_path
    from fragindex.kernels.lanes import features

    for kind in KINDS:
        check_scores(*kind)
    check_layers(9)
    print(choose_path(features(cpu_target.target_context)))
