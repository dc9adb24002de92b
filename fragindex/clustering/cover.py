"""Representatives for the nodes of a graph, by greedy set cover."""

import heapq
from typing import NamedTuple

import numpy as np

from fragindex.arrays import Flags, Floats, Integers


class Edges(NamedTuple):
    """A pair may be listed in either direction, or in both."""

    one: Integers
    other: Integers
    nats: Floats


def _neighbours(edges: Edges, count: int) -> tuple[Integers, Integers]:
    """Node n has neighbours[starts[n]:starts[n + 1]], itself among them."""
    one, other, own = edges.one.astype(np.int64), edges.other.astype(np.int64), np.arange(count)
    pairs = np.concatenate((one * count + other, other * count + one, own * count + own))
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.searchsorted(pairs, np.arange(count + 1) * count), pairs % count


def _chosen(edges: Edges, lengths: Integers) -> Flags:
    """Again and again, the uncovered node with the most uncovered neighbours; then the longest; then the first."""
    starts, neighbours = _neighbours(edges, len(lengths))
    degrees = np.diff(starts)
    chosen, uncovered = degrees == 1, degrees > 1
    heap = [(-int(degrees[n]), -int(lengths[n]), n) for n in np.flatnonzero(uncovered).tolist()]
    heapq.heapify(heap)
    while heap:
        claim, length, node = heapq.heappop(heap)
        if uncovered[node]:
            near = neighbours[starts[node] : starts[node + 1]]
            if (gain := int(np.count_nonzero(uncovered[near]))) < -claim:
                heapq.heappush(heap, (-gain, length, node))
            else:
                chosen[node], uncovered[near] = True, False
    return chosen


def representatives(edges: Edges, lengths: Integers) -> Integers:
    """Of each node: itself, or the representative to which it has its strongest edge."""
    chosen = _chosen(edges, lengths)
    spokes = Edges(*(column[chosen[edges.one] != chosen[edges.other]] for column in edges))
    outward = chosen[spokes.one]
    centres, members = np.where(outward, spokes.one, spokes.other), np.where(outward, spokes.other, spokes.one)
    order = np.lexsort((centres, -spokes.nats, members))
    best = order[np.diff(members[order], prepend=-1) > 0]
    result = np.arange(len(lengths))
    result[members[best]] = centres[best]
    return result
