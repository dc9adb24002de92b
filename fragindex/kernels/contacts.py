"""Which residues touch, and the compact parts into which that cuts a chain."""

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.kernels.jit import inlined, kernel

TOUCH = 9.0  # Å between C-alphas
APART = 4  # residues; nearer ones touch in any chain
MOST_CONTACTS = 24  # a residue, several times what any real protein has

SMALLEST_PART = 32  # residues
LARGEST_PART = 450  # a larger one is always cut, and has no key
CUT = 2.4  # a part is cut if that breaks fewer contacts than this times the smaller side's size**(2/3)
LOOSE = 0.25  # and below this its sides hardly touch, so that together they need no key
BLOCKS = 192  # places at which a cut is tried, at most


@kernel
def contacts(ca: Floats) -> Integers:
    """Rows of (i, j), where i < j."""
    count, found = len(ca), 0
    x, y, z = ca[:, 0].copy(), ca[:, 1].copy(), ca[:, 2].copy()
    pairs, touching = np.empty((MOST_CONTACTS * count + count, 2), np.int32), np.zeros(count + 8, np.uint8)
    words = touching[: len(touching) // 8 * 8].view(np.uint64)
    for j in range(APART, count):
        for i in range(j - APART + 1):
            touching[i] = (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + (z[i] - z[j]) ** 2 < np.float32(TOUCH**2)
        for word in range((j - APART) // 8 + 1):
            if words[word] and found < MOST_CONTACTS * j:
                for i in range(8 * word, 8 * word + 8):
                    pairs[found, 0], pairs[found, 1] = i, j
                    found += touching[i]
    return pairs[:found]


@inlined
def _cheapest_cut(pairs: Integers, places: Integers, first: int, end: int) -> tuple[float, int, int]:
    """The stretch of places first:end that is cheapest to cut out, as (cost, its first, its end)."""
    size = end - first
    step = max(3, -(-size // BLOCKS))
    blocks = -(-size // step)
    sums = np.zeros((blocks + 1, blocks + 1), np.int32)  # of the contacts between two runs of leading blocks
    for k in range(len(pairs)):
        i, j = places[pairs[k, 0]] - first, places[pairs[k, 1]] - first
        if 0 <= i < size and 0 <= j < size:
            sums[i // step + 1, j // step + 1] += 1
            sums[j // step + 1, i // step + 1] += 1
    for a in range(1, blocks + 1):
        run = 0
        for b in range(1, blocks + 1):
            run += sums[a, b]
            sums[a, b] = sums[a - 1, b] + run
    best, cut_first, cut_end = np.inf, 0, 0
    for span in range(1, blocks):
        smaller = min(span * step, size - span * step)
        scale = 1 / max(smaller, 1) ** (2 / 3)
        for a in range(blocks - span if smaller >= SMALLEST_PART else 0):
            b = a + span
            broken = sums[b, blocks] - sums[a, blocks] - (sums[b, b] - 2 * sums[a, b] + sums[a, a])
            cost = (broken + 1) * scale * (1.3 if a else 1.0)  # domains are more often whole than inserted
            if cost < best:
                best, cut_first, cut_end = cost, first + a * step, first + b * step
    return best, cut_first, cut_end


@kernel
def compact_parts(pairs: Integers, count: int) -> tuple[Integers, Integers]:
    """Cut a chain in two, and each side again, while that breaks few contacts.

    The parts are domains, their halves and their pairs. Returns their residues, and where each one's start.
    """
    order, places = np.arange(count), np.arange(count)
    most = 2 * (count // SMALLEST_PART + 1)
    waiting, starts, found, left = np.empty((most, 2), np.int64), np.zeros(most, np.int64), 0, 1
    members = np.empty(count * (LARGEST_PART // SMALLEST_PART + 1), np.int64)
    waiting[0, 0], waiting[0, 1] = 0, count
    while left:
        left -= 1
        first, end = waiting[left, 0], waiting[left, 1]
        cost, a, b = _cheapest_cut(pairs, places, first, end)
        if end - first <= LARGEST_PART and (cost > LOOSE or end - first < 4 * SMALLEST_PART):
            for k in range(end - first):
                members[starts[found] + k] = order[first + k]
            starts[found + 1] = starts[found] + end - first
            found += 1
        if cost < CUT or end - first > LARGEST_PART:
            before = order[first:b].copy()
            for k in range(b - first):  # the stretch moves to the front
                order[first + k] = before[(k + a - first) % (b - first)]
                places[order[first + k]] = first + k
            middle = first + b - a
            waiting[left, 0], waiting[left, 1], waiting[left + 1, 0], waiting[left + 1, 1] = first, middle, middle, end
            left += 2
    return members[: starts[found]], starts[: found + 1]


@kernel
def part_means(values: Floats, members: Integers, starts: Integers) -> Floats:
    out = np.zeros((len(starts) - 1, values.shape[1]), np.float32)
    for part in range(len(out)):
        share = np.float32(1 / (starts[part + 1] - starts[part]))
        for residue in members[starts[part] : starts[part + 1]]:
            for c in range(values.shape[1]):
                out[part, c] += share * values[residue, c]
    return out
