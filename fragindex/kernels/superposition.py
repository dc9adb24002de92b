"""Rigid superposition of paired C-alphas. Points are arrays of (axis, pair), so that loops over pairs vectorise.

A motion is a 3 x 4 matrix [u | t] that takes a target point x to u x + t, in the query's frame.
Arithmetic is in doubles, and what is kept in singles: numba has several copies of a kernel that others call, which
round differently, and which copy runs depends on what was compiled or loaded first.
"""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined, kernel

wide = np.float64


@inlined
def tm_reach(length: float) -> float:
    """TM-score's d0, in Å."""
    return max(1.24 * max(length - 15.0, 0.0) ** (1 / 3) - 1.8, 0.5)


@inlined
def closeness(squares: Floats, reach: float) -> float:
    """The sum that a TM-score divides by a length."""
    total = 0.0
    for k in range(len(squares)):
        total += reach**2 / (reach**2 + wide(squares[k]))
    return float(np.float32(total))


@kernel
def paired_points(ca: Floats, path: Integers, side: int) -> Floats:
    points = np.empty((3, len(path)), np.float32)
    for k in range(len(path)):
        for axis in range(3):
            points[axis, k] = ca[path[k, side], axis]
    return points


@inlined
def _rotation(h: Floats, motion: Floats) -> None:
    """Horn's quaternion for the covariance h[target axis, query axis]: the top eigenvector of a 4 x 4 matrix.

    Squaring the shifted matrix over and over leaves only that vector, and needs no case for flat or straight sets.
    """
    work = np.empty((2, 4, 4))
    shift = 1e-9
    for a in range(3):
        for b in range(3):
            shift += abs(h[a, b])
    trace = h[0, 0] + h[1, 1] + h[2, 2]
    work[0, 0, 0] = shift + trace
    for a in range(3):
        work[0, 0, a + 1] = work[0, a + 1, 0] = h[(a + 1) % 3, (a + 2) % 3] - h[(a + 2) % 3, (a + 1) % 3]
        for b in range(3):
            work[0, a + 1, b + 1] = h[a, b] + h[b, a] + (shift - trace) * (a == b)
    for turn in range(16):
        old, new = turn % 2, 1 - turn % 2
        scale = 1 / (work[old, 0, 0] + work[old, 1, 1] + work[old, 2, 2] + work[old, 3, 3]) ** 2
        if turn and not old and scale < 1 + 1e-7:  # the trace is back to one only if a single vector is left
            break
        for a in range(4):
            for b in range(4):
                total = 0.0
                for c in range(4):
                    total += work[old, a, c] * work[old, c, b]
                work[new, a, b] = total * scale
    top = 0
    for a in range(4):
        top = a if work[0, a, a] > work[0, top, top] else top
    w, x, y, z = work[0, top, 0], work[0, top, 1], work[0, top, 2], work[0, top, 3]
    s = 2 / (w * w + x * x + y * y + z * z)
    motion[0, 0], motion[0, 1], motion[0, 2] = 1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)
    motion[1, 0], motion[1, 1], motion[1, 2] = s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)
    motion[2, 0], motion[2, 1], motion[2, 2] = s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)


@kernel
def fit(query: Floats, target: Floats, weights: Floats) -> Floats:
    """The motion with the least weighted sum of squared distances."""
    count, means, h, motion = len(weights), np.empty((2, 3)), np.empty((3, 3)), np.empty((3, 4), np.float32)
    for axis in range(3):
        mass = ours = theirs = 0.0
        for k in range(count):
            weight = float(wide(weights[k]))
            mass, ours, theirs = mass + weight, ours + weight * query[axis, k], theirs + weight * target[axis, k]
        means[0, axis], means[1, axis] = ours / mass, theirs / mass
    for a in range(3):
        x = y = z = 0.0
        for k in range(count):
            arm = weights[k] * (target[a, k] - means[1, a])
            x, y = x + arm * (query[0, k] - means[0, 0]), y + arm * (query[1, k] - means[0, 1])
            z += arm * (query[2, k] - means[0, 2])
        h[a, 0], h[a, 1], h[a, 2] = x, y, z
    _rotation(h, motion)
    for a in range(3):
        motion[a, 3] = 0
        motion[a, 3] = means[0, a] - _moved(motion, a, means[1, 0], means[1, 1], means[1, 2])
    return motion


@inlined
def _moved(motion: Floats, axis: int, x: float, y: float, z: float) -> float:
    return motion[axis, 0] * wide(x) + motion[axis, 1] * wide(y) + motion[axis, 2] * wide(z) + motion[axis, 3]


@kernel
def move(ca: Floats, motion: Floats) -> Floats:
    """C-alphas, as (residue, axis), after the motion."""
    out = np.empty((len(ca), 3), np.float32)
    for i in range(len(ca)):
        for axis in range(3):
            out[i, axis] = _moved(motion, axis, ca[i, 0], ca[i, 1], ca[i, 2])
    return out


@kernel
def squared_distances(query: Floats, target: Floats, motion: Floats) -> Floats:
    out = np.empty(query.shape[1], np.float32)
    for k in range(len(out)):
        total = 0.0
        for axis in range(3):
            apart = _moved(motion, axis, target[0, k], target[1, k], target[2, k]) - query[axis, k]
            total += apart * apart
        out[k] = total
    return out


@kernel
def climb(query: Floats, target: Floats, reach: float, first: int, end: int, rounds: int) -> tuple[float, Floats]:
    """Fit pairs first:end, then refit with weights that raise the TM-score. Returns its sum, and the motion."""
    weights = np.zeros(query.shape[1], np.float32)
    weights[first:end] = 1
    motion = fit(query, target, weights)
    for turn in range(rounds):
        apart = squared_distances(query, target, motion)
        square = (reach * (1 if turn else 2)) ** 2  # a rough first fit must not lose the right pairs
        for k in range(len(weights)):
            near = square / (square + wide(apart[k]))
            weights[k] = near * near
        motion = fit(query, target, weights)
    return closeness(squared_distances(query, target, motion), reach), motion


@kernel
def superpose(
    query: Floats, target: Floats, reach: float, depth: int, rounds: int, settled: float = 1.0
) -> tuple[float, Floats]:
    """The best `climb` from all pairs, from half-overlapping halves of them, quarters, and so on to `depth`.

    It looks no further once the mean closeness is above `settled`.
    """
    count = query.shape[1]
    best, motion = climb(query, target, reach, 0, count, rounds)
    for level in range(1, depth + 1):
        size = count >> level
        if size < 3 or best > settled * count:
            break
        for piece in range(2 ** (level + 1) - 1):
            first = piece * (count - size) // (2 ** (level + 1) - 2)
            total, other = climb(query, target, reach, first, first + size, rounds)
            if total > best:
                best, motion = total, other
    return best, motion
