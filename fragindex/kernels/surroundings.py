"""What the context network sees of each residue: its fragment's shape and what it packs against, from C-alphas alone.

Every figure is taken in the residue's own frame, so moving the chain changes nothing.
"""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.chain import MAX_CA_STEP
from fragindex.kernels.jit import inlined, kernel

NEIGHBOURS, NODE_FEATURES, EDGE_FEATURES = 16, 64, 32
SIGHT = 16.0  # Å; residues further apart do not see each other
LANDMARKS = (-12, -8, -5, -3, 3, 5, 8, 12)  # residues along the chain whose places are features
BLOCK = 32  # residues in a bounding box
f32 = np.float32
Vector = tuple[float, float, float]


@inlined
def _between(points: Floats, i: int, j: int) -> Vector:
    return points[j, 0] - points[i, 0], points[j, 1] - points[i, 1], points[j, 2] - points[i, 2]


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _unit(a: Vector) -> Vector:
    scale = f32(1) / np.sqrt(_dot(a, a) + f32(1e-6))
    return a[0] * scale, a[1] * scale, a[2] * scale


@inlined
def _axis(frames: Floats, i: int, axis: int) -> Vector:
    return frames[i, axis, 0], frames[i, axis, 1], frames[i, axis, 2]


@inlined
def _frames(ca: Floats) -> tuple[Floats, Floats]:
    """Axes (outwards, along the chain, across) and local shape (known, bend, twist's cosine and sine) of each residue.

    A residue beside a break borrows the axes of its neighbour. Shapes have three empty rows at each end.
    """
    count = len(ca)
    frames, shapes = np.zeros((count, 3, 3), f32), np.zeros((count + 6, 4), f32)
    for i in range(1, count - 1):
        before, after = _between(ca, i - 1, i), _between(ca, i, i + 1)
        if max(_dot(before, before), _dot(after, after)) < MAX_CA_STEP**2:
            u, v = _unit(before), _unit(after)
            x, z = _unit((u[0] - v[0], u[1] - v[1], u[2] - v[2])), _unit(_cross(u, v))
            y = _cross(z, x)
            for c in range(3):
                frames[i, 0, c], frames[i, 1, c], frames[i, 2, c] = x[c], y[c], z[c]
            shapes[i + 3, 0], shapes[i + 3, 1] = 1, 3 * _dot(u, v) - 0.7
            if shapes[i + 2, 0]:
                shapes[i + 2, 2] = _dot(_axis(frames, i - 1, 2), z)
                shapes[i + 2, 3] = _dot(_cross(_axis(frames, i - 1, 2), z), u)
    for i in range(count):
        if not shapes[i + 3, 0] and (shapes[i + 2, 0] or shapes[i + 4, 0]):
            lender = i - 1 if shapes[i + 2, 0] else i + 1
            for a in range(3):
                for c in range(3):
                    frames[i, a, c] = frames[lender, a, c]
    return frames, shapes


@inlined
def _describe_edge(ca: Floats, frames: Floats, i: int, j: int, edges: Floats, row: int) -> None:
    line = _between(ca, i, j)
    distance, apart = np.sqrt(_dot(line, line)), abs(j - i)
    for b in range(8):
        edges[row, b] = max(f32(0), f32(1) - abs(distance - f32(4.5 + 1.6 * b)) * f32(1 / 1.6))
    for a in range(3):
        edges[row, 8 + a] = _dot(line, _axis(frames, i, a)) * f32(1 / 6)
        edges[row, 11 + a] = _dot(line, _axis(frames, j, a)) * f32(1 / 6)
        for b in range(3):
            edges[row, 14 + 3 * a + b] = _dot(_axis(frames, i, a), _axis(frames, j, b))
    sign, remoteness = f32(2 * (j > i) - 1), f32(apart) / f32(apart + 16)
    edges[row, 23 + min(apart, 4) - 2 + 3 * (j > i)] = apart <= 4
    edges[row, 29], edges[row, 30], edges[row, 31] = sign * (apart > 4), 2 * remoteness, sign * remoteness


@kernel
def describe(ca: Floats, nodes: Floats, edges: Floats, near: Integers) -> None:
    """Fill in one chain's features, and its residues' nearest neighbours; a missing neighbour is the residue itself."""
    count = len(ca)
    frames, shapes = _frames(ca)
    sides = np.empty((count, 3), f32)  # roughly where the side chains start
    boxes = np.empty((-(-count // BLOCK), 2, 3), f32)
    boxes[:, 0], boxes[:, 1] = np.inf, -np.inf
    for i in range(count):
        for c in range(3):
            sides[i, c] = ca[i, c] + f32(1.5) * frames[i, 0, c]
            boxes[i // BLOCK, 0, c] = min(boxes[i // BLOCK, 0, c], sides[i, c])
            boxes[i // BLOCK, 1, c] = max(boxes[i // BLOCK, 1, c], sides[i, c])
    nodes[:], edges[:] = 0, 0
    seen, squares, crowd = np.empty(count + 1, np.uint32), np.empty(count + 1, f32), np.empty((2, 8), f32)
    for i in range(count):
        found = 0
        for box in range(len(boxes)):
            gap = f32(0)
            for c in range(3):
                gap += max(boxes[box, 0, c] - sides[i, c], sides[i, c] - boxes[box, 1, c], f32(0)) ** 2
            if gap < SIGHT**2:
                for j in range(box * BLOCK, min(box * BLOCK + BLOCK, count)):
                    line = _between(sides, i, j)
                    seen[found], squares[found] = j, _dot(line, line)
                    found += (_dot(line, line) < f32(SIGHT**2)) & (abs(j - i) > 1)  # type: ignore[assignment]
        crowd[:] = 0  # of residues before and after this one: how many, where, and which way they run
        for k in range(found):
            j = seen[k]
            wide = (f32(1) - squares[k] * f32(1 / SIGHT**2)) * f32(abs(np.int64(j) - i) > 4)
            close, line, side = wide * wide * wide * wide, _between(sides, i, j), int(j > i)
            crowd[side, 0] += wide * f32(0.07)
            crowd[side, 1] += close * f32(0.3)
            for c in range(3):
                crowd[side, 2 + c] += wide * line[c] * f32(0.015)
                crowd[side, 5 + c] += close * frames[j, 1, c] * f32(0.6)
        for k in range(24):
            nodes[i, k] = shapes[i + 1 + k // 4, k % 4]
        for k, step in enumerate(LANDMARKS):
            if 0 <= i + step < count:
                line = _between(ca, i, i + step)
                if _dot(line, line) < (3.8 * step) ** 2:
                    for a in range(3):
                        nodes[i, 24 + 3 * k + a] = _dot(line, _axis(frames, i, a)) / f32(3 + abs(step))
        for side in range(2):
            at = 48 + 8 * side
            nodes[i, at], nodes[i, at + 1] = crowd[side, 0], crowd[side, 1]
            for a in range(3):
                nodes[i, at + 2 + a] = _dot((crowd[side, 2], crowd[side, 3], crowd[side, 4]), _axis(frames, i, a))
                nodes[i, at + 5 + a] = _dot((crowd[side, 5], crowd[side, 6], crowd[side, 7]), _axis(frames, i, a))
        low, high = f32(0), f32(SIGHT**2)  # halve the radius's range until just the nearest lie inside it
        for _ in range(16 * (found > NEIGHBOURS)):
            middle, inside = f32(0.6) * low + f32(0.4) * high, np.int32(0)
            for k in range(found):
                inside += np.int32(squares[k] < middle)
            low, high = (middle, high) if inside < NEIGHBOURS else (low, middle)
            if inside == NEIGHBOURS:
                break
        kept = 0
        for k in range(found):
            seen[kept] = seen[k]
            kept += squares[k] < high
        for k in range(near.shape[1]):
            near[i, k] = seen[k] if k < kept else i
            if k < kept:
                _describe_edge(ca, frames, i, int(near[i, k]), edges, i * NEIGHBOURS + k)
