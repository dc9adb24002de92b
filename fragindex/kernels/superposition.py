"""Rigid superposition of paired C-alphas. Points are arrays of (axis, pair), so that loops over pairs vectorise.

A motion is a 3 x 4 matrix [u | t] that takes a target point x to u x + t, in the query's frame.
Arithmetic is in doubles, and what is kept in singles: numba has several copies of a kernel that others call, which
round differently, and which copy runs depends on what was compiled or loaded first.
"""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import borrowing, inlined, kernel

wide = np.float64
Numbers = tuple[float, ...]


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


@borrowing
def _squared(m: Numbers) -> Numbers:
    """Of a symmetric 4 x 4 matrix, given as its upper triangle, over its trace."""
    a, b, c, d, e, f, g, h, i, j = m
    s = 1 / (a + e + h + j) ** 2
    return (
        s * (a * a + b * b + c * c + d * d), s * (a * b + b * e + c * f + d * g),
        s * (a * c + b * f + c * h + d * i), s * (a * d + b * g + c * i + d * j),
        s * (b * b + e * e + f * f + g * g), s * (b * c + e * f + f * h + g * i), s * (b * d + e * g + f * i + g * j),
        s * (c * c + f * f + h * h + i * i), s * (c * d + f * g + h * i + i * j),
        s * (d * d + g * g + i * i + j * j),
    )  # fmt: skip


@borrowing
def _rotation(covariance: Numbers, motion: Floats) -> None:
    """Horn's quaternion, from the covariance as (target axis, query axis): the top eigenvector of a 4 x 4 matrix.

    Squaring the shifted matrix over and over leaves only that vector, and needs no case for flat or straight sets.
    """
    xx, xy, xz, yx, yy, yz, zx, zy, zz = covariance
    shift = 1e-9 + abs(xx) + abs(xy) + abs(xz) + abs(yx) + abs(yy) + abs(yz) + abs(zx) + abs(zy) + abs(zz)
    m: Numbers = (
        shift + xx + yy + zz, yz - zy, zx - xz, xy - yx, shift + xx - yy - zz, xy + yx, zx + xz,
        shift - xx + yy - zz, yz + zy, shift - xx - yy + zz,
    )  # fmt: skip
    for _ in range(8):
        m = _squared(_squared(m))
        if m[0] + m[4] + m[7] + m[9] > 1 - 1e-7:  # the trace is back to one only if a single vector is left
            break
    top = max(m[0], m[4], m[7], m[9])
    w, x, y, z = (m[0], m[1], m[2], m[3]) if top == m[0] else (m[1], m[4], m[5], m[6])
    w, x, y, z = (m[2], m[5], m[7], m[8]) if top == m[7] else (m[3], m[6], m[8], m[9]) if top == m[9] else (w, x, y, z)
    s = 2 / (w * w + x * x + y * y + z * z)
    motion[0, 0], motion[0, 1], motion[0, 2] = 1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)
    motion[1, 0], motion[1, 1], motion[1, 2] = s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)
    motion[2, 0], motion[2, 1], motion[2, 2] = s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)


@borrowing
def _fit(query: Floats, target: Floats, weights: Floats, motion: Floats) -> None:
    mass = qx = qy = qz = tx = ty = tz = xx = xy = xz = yx = yy = yz = zx = zy = zz = 0.0
    for k in range(len(weights)):
        weight, u, v, w = float(wide(weights[k])), wide(query[0, k]), wide(query[1, k]), wide(query[2, k])
        x, y, z = weight * target[0, k], weight * target[1, k], weight * target[2, k]
        mass, qx, qy, qz = mass + weight, qx + weight * u, qy + weight * v, qz + weight * w
        tx, xx, xy, xz = tx + x, xx + x * u, xy + x * v, xz + x * w
        ty, yx, yy, yz = ty + y, yx + y * u, yy + y * v, yz + y * w
        tz, zx, zy, zz = tz + z, zx + z * u, zy + z * v, zz + z * w
    means = a, b, c = qx / mass, qy / mass, qz / mass
    by_x, by_y = (xx - tx * a, xy - tx * b, xz - tx * c), (yx - ty * a, yy - ty * b, yz - ty * c)
    _rotation(by_x + by_y + (zx - tz * a, zy - tz * b, zz - tz * c), motion)
    for axis in range(3):
        motion[axis, 3] = 0
        motion[axis, 3] = means[axis] - _moved(motion, axis, tx / mass, ty / mass, tz / mass)


@kernel
def fit(query: Floats, target: Floats, weights: Floats) -> Floats:
    """The motion with the least weighted sum of squared distances."""
    motion = np.empty((3, 4), np.float32)
    _fit(query, target, weights, motion)
    return motion


@borrowing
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


@borrowing
def _measure(query: Floats, target: Floats, motion: Floats, out: Floats) -> None:
    for k in range(len(out)):
        total = 0.0
        for axis in range(3):
            apart = _moved(motion, axis, target[0, k], target[1, k], target[2, k]) - query[axis, k]
            total += apart * apart
        out[k] = total


@kernel
def squared_distances(query: Floats, target: Floats, motion: Floats) -> Floats:
    out = np.empty(query.shape[1], np.float32)
    _measure(query, target, motion, out)
    return out


@kernel
def climb(query: Floats, target: Floats, reach: float, first: int, end: int, rounds: int) -> tuple[float, Floats]:
    """Fit pairs first:end, then refit with weights that raise the TM-score. Returns its sum, and the motion."""
    work, motion = np.empty(query.shape[1], np.float32), np.empty((3, 4), np.float32)
    for turn in range(rounds + 1):
        square = (reach * (2 if turn == 1 else 1)) ** 2  # a rough first fit must not lose the right pairs
        for k in range(len(work)):  # from squared distances to weights
            work[k] = (square / (square + wide(work[k]))) ** 2 if turn else first <= k < end
        _fit(query, target, work, motion)
        _measure(query, target, motion, work)
    return closeness(work, reach), motion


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
