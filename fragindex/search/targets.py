"""The chains of several segments, numbered as one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from fragindex.arrays import Integers
from fragindex.store.segments import Shard

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Targets:
    def __init__(self, shards: Sequence[Shard], crowds: Sequence[Integers]) -> None:
        """`crowds` tells for each row how many rows have its sequence, and is 0 for a row that may not be found."""
        self.shards, self.crowds = shards, np.concatenate(crowds)
        self.starts = np.cumsum([0, *map(len, crowds)])
        self.chosen = np.flatnonzero(self.crowds)
        self.sequences = self.count_sequences(self.chosen)

    def count_sequences(self, chains: Integers) -> float:
        return round(float((1 / self.crowds[chains]).sum()), 6)

    def each(
        self, chains: Integers, work: Callable[[Shard, Integers], Result], threads: tuple[Mapper, int]
    ) -> list[Result]:
        """Call work(shard, rows) for each shard's chains, which rise. Threads may share them."""
        mapper, pieces = threads
        edges, size = np.searchsorted(chains, self.starts).tolist(), max(-(-len(chains) // pieces), 1)
        shares = [
            (shard, chains[first : min(first + size, b)] - start)
            for shard, start, a, b in zip(self.shards, self.starts, edges, edges[1:], strict=False)
            for first in range(a, b, size)
        ]
        return list(mapper(lambda share: work(*share), shares))
