"""Where in two long chains to look first: around the parts whose profiles are most alike.

Over the whole of two long chains, a loose chance alignment may score more than a small domain that they share.
"""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import Encoded
from fragindex.kernels.codes import prefetch_chain
from fragindex.kernels.evidence import WIDTH, cosine, describe_parts, describe_sizes, log_score
from fragindex.kernels.gotoh import Rows, box_score, columns_of
from fragindex.kernels.jit import borrowing, kernel

WHOLE, MARGIN = 320, 16  # residues: a chain up to this long is taken whole; a longer one around the part
BOXES, NEAR = 3, 0.15  # at most, and how far their cosines may lie below the best
OURS, THEIRS = 5, 6  # columns for a box's two parts, after its own five


@borrowing
def _window(parts: Integers, part: int, first: int, end: int) -> tuple[int, int]:
    if end - first <= WHOLE:
        return first, end
    return max(parts[part, 0] - MARGIN, first), min(parts[part, 1] + MARGIN, end)


@borrowing
def _lies_in(parts: Integers, part: int, first: int, end: int) -> bool:
    return min(parts[part, 1], end) - max(parts[part, 0], first) > 0.7 * (parts[part, 1] - parts[part, 0])


@borrowing
def _is_covered(ours: Integers, a: int, theirs: Integers, b: int, boxes: Integers, count: int) -> bool:
    for n in range(count):
        if _lies_in(ours, a, boxes[n, 1], boxes[n, 2]) and _lies_in(theirs, b, boxes[n, 3], boxes[n, 4]):
            return True
    return False


@borrowing
def area(box: Integers) -> int:
    return (box[2] - box[1]) * (box[4] - box[3])


@borrowing
def merit(score: int, box: Integers) -> float:
    """A score, against what chance gives in a box of this size."""
    return log_score(score) - 0.15 * np.log(area(box))


@kernel
def likest_boxes(own: Encoded, targets: Encoded, outer: Integers, found: Integers) -> Integers:
    """Within the outer box, and not within each other or those already found. The likest come first."""
    first, ours, theirs = targets.part_starts[outer[0]], own.parts, targets.parts
    cosines = np.empty((len(ours), targets.part_starts[outer[0] + 1] - first), np.float32)
    for a in range(len(cosines)):
        for b in range(cosines.shape[1]):
            free = _lies_in(ours, a, outer[1], outer[2])
            free = free and not _is_covered(ours, a, theirs, first + b, found, len(found))
            cosines[a, b] = cosine(own.keys, a, targets.keys, first + b) if free else -9
    boxes, least = np.empty((BOXES, THEIRS + 1), np.int64), -2.0
    for n in range(BOXES):
        best = least
        for a in range(len(cosines)):
            for b in range(cosines.shape[1]):
                if cosines[a, b] > best and not _is_covered(ours, a, theirs, first + b, boxes, n):
                    best, boxes[n, OURS], boxes[n, THEIRS] = cosines[a, b], a, first + b
        if best == least:
            return boxes[:n]
        boxes[n, 0], least = outer[0], max(least, best - NEAR)
        boxes[n, 1], boxes[n, 2] = _window(ours, boxes[n, OURS], outer[1], outer[2])
        boxes[n, 3], boxes[n, 4] = _window(theirs, boxes[n, THEIRS], outer[3], outer[4])
        if area(boxes[n]) == area(outer):
            return boxes[: n + 1]
    return boxes


@kernel
def screen(query: Rows, own: Encoded, targets: Encoded, outers: Integers, stride: int, whole: bool) -> Floats:
    """The first evidence on the best of each outer box's likest boxes; with `whole`, it competes with them itself."""
    out, work = np.zeros((len(outers), WIDTH), np.float32), columns_of(query, np.int16)
    for n in range(len(outers)):
        prefetch_chain(targets, outers[min(n + 1, len(outers) - 1), 0])
        boxes, best = likest_boxes(own, targets, outers[n], outers[:0]), -np.inf
        for k in range(len(boxes) + (whole and area(boxes[0]) < area(outers[n]))):
            box, parts = (boxes[k], boxes[k]) if k < len(boxes) else (outers[n], boxes[0])
            score = box_score(query, targets, box, stride, work)
            if merit(score, box) > best:
                best = merit(score, box)
                describe_sizes(score, own, targets, box[0], out[n])
                sizes = box[2] - box[1], box[4] - box[3]
                describe_parts(own, parts[OURS], targets, parts[THEIRS], sizes, out[n])
    return out
