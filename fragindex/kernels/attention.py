"""A transformer's layers beside its products: attention with rotary positions, and the GELU."""

from typing import NamedTuple

import numpy as np

from fragindex.arrays import Floats
from fragindex.kernels.dense import COLUMNS, ROWS, ZERO, add_tile, matrix
from fragindex.kernels.jit import inlined, kernel
from fragindex.kernels.lanes import load, splat, store

HEAD = 24  # numbers in one head's query, key or value
WAVES = (COLUMNS - HEAD) // 2  # in which a head reports how far along the chain it looks; they fill out its tile
FAINTEST = np.float32(-30)  # a score further below the best counts as this, which keeps clear of denormal numbers
ABSENT = np.float32(-1e6)  # the score of a key that only fills out a tile
EXPONENTIAL = tuple(np.float32(1 / (64**n * factorial)) for n, factorial in enumerate((1, 1, 2, 6, 24, 120)))[::-1]
# Abramowitz and Stegun's formula 7.1.28: erfc(x) is this polynomial to the power -16, within 3e-7.
ERFC = tuple(np.array([0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1], "f4"))


class Attention(NamedTuple):
    """What `attend` fills in, or adds to. The first and last tokens mark the ends, and count only for `heard`."""

    heard: Floats  # a row for each token
    where: Floats  # likewise: for each head, the mean of each wave over the distances to the tokens that it hears
    votes: Floats  # the weighted sum of the heads' attention, token by token, with rows filled out to whole tiles
    totals: Floats  # for each head, the attention that each token gives and gets, in rows as long


@inlined
def _power(x: np.float32, terms: tuple[np.float32, ...], squarings: int) -> np.float32:
    """A polynomial, squared so many times. Unlike the C library's functions, this vectorises."""
    total = ZERO
    for k in range(len(terms)):
        total = total * x + terms[k]
    for _ in range(squarings):
        total *= total
    return total


@kernel
def gelu(x: Floats) -> Floats:
    """In place."""
    flat = x.reshape(x.size)
    for k in range(len(flat)):
        size = abs(flat[k])
        tail = np.float32(0.5) / _power(min(size * np.float32(0.5**0.5), np.float32(6)), ERFC, 4)
        flat[k] = (flat[k] if flat[k] > ZERO else ZERO) - size * tail
    return x


@inlined
def _turn(x: Floats, row: int, turns: Floats, place: int, half: int) -> None:
    """Rotate the row's first pairs (c, c + half) by the angles whose cosines, then sines, are turns[place]."""
    for c in range(half):
        a, b, cosine, sine = x[row, c], x[row, half + c], turns[place, c], turns[place, half + c]
        x[row, c], x[row, half + c] = a * cosine - b * sine, b * cosine + a * sine


@inlined
def _copy(out: Floats, out_at: int, x: Floats, at: int, count: int, scale: float) -> None:
    """Places count as if both were flat. Unsigned ones spare numba its test for negative indices."""
    for c in range(count):
        out.flat[np.uint64(out_at + c)] = x.flat[np.uint64(at + c)] * np.float32(scale)


@inlined
def _soften(scores: Floats, r: int) -> np.float32:
    """Turns row r into a softmax's numerators, and returns one over their sum."""
    top, total = np.int32(ABSENT), ZERO
    for j in range(scores.shape[1]):
        top = max(top, np.int32(scores[r, j]))  # a whole number is near enough, and the greatest of those vectorises
    for j in range(scores.shape[1]):
        below = scores[r, j] - np.float32(top)
        scores[r, j] = weight = _power(below if below > FAINTEST else FAINTEST, EXPONENTIAL, 6)
        total += weight
    return np.float32(1) / total


@inlined
def _vote(scores: Floats, r: int, share: float, i: int, head: int, weight: float, out: Attention) -> None:
    last = len(out.votes) - 1
    if 0 < i < last:
        for j in range(scores.shape[1]):
            out.votes[i, j] += scores[r, j] * np.float32(share * weight)
            out.totals[head, j] += scores[r, j] * np.float32(share)
        out.totals[head, i] += 1 - (scores[r, 0] + scores[r, last]) * share


@kernel
def attend(
    queries: Floats, keys: Floats, values: Floats, turns: Floats, waves: Floats, weights: Floats, out: Attention
) -> None:
    """Within one sequence. `turns` and `waves` have a row for each place, and `weights` are the heads' votes."""
    heard, where = out.heard, out.where
    (length, width), padded = queries.shape, out.votes.shape[1]
    known, told, scores, start = matrix(HEAD, padded), matrix(padded, COLUMNS), matrix(ROWS, padded), matrix(1, padded)
    asked, sums, looks, shares = matrix(ROWS, HEAD), matrix(ROWS, COLUMNS), matrix(1, 2 * WAVES), matrix(1, ROWS)
    known[:], told[:], asked[:], start[:, :length], start[:, length:] = 0, 0, 0, 0, ABSENT
    for j in range(1, length - 1):
        for c in range(2 * WAVES):
            told[j, HEAD + c] = waves[j, c] if c < WAVES else -waves[j, c]
    for head in range(width // HEAD):
        for j in range(length):
            _copy(told, j * COLUMNS, values, j * width + head * HEAD, HEAD, 1)
            _copy(asked, 0, keys, j * width + head * HEAD, HEAD, HEAD**-0.5)
            _turn(asked, 0, turns, j, HEAD // 2)
            for c in range(HEAD):
                known[c, j] = asked[0, c]
        for top in range(0, length, ROWS):
            rows = min(ROWS, length - top)
            for r in range(rows):
                _copy(asked, r * HEAD, queries, (top + r) * width + head * HEAD, HEAD, 1)
                _turn(asked, r, turns, top + r, HEAD // 2)
            for column in range(0, padded, COLUMNS):
                for r in range(ROWS):
                    store(scores, r * padded + column, load(start, column))
                add_tile(scores, 0, column, asked, 0, known)
            for r in range(ROWS):
                shares[0, r] = _soften(scores, r)
                store(sums, r * COLUMNS, splat(sums, ZERO))
            add_tile(sums, 0, 0, scores, 0, told)
            for r in range(rows):
                _vote(scores, r, shares[0, r], top + r, head, weights[head], out)
                _copy(heard, (top + r) * width + head * HEAD, sums, r * COLUMNS, HEAD, shares[0, r])
                _copy(looks, 0, sums, r * COLUMNS + HEAD, 2 * WAVES, shares[0, r])
                _turn(looks, 0, waves, top + r, WAVES)
                _copy(where, (top + r) * where.shape[1] + head * 2 * WAVES, looks, 0, 2 * WAVES, 1)
