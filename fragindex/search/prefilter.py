"""The chains whose profiles lie nearest a query's. This is the only module that knows FAISS.

Keys are small integers, so FAISS's float sums are exact, and its answers do not depend on threads or batches.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import faiss
import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.encoded import KEY, PROFILE, PROFILE_LENGTH, STC_LENGTH
from fragindex.search.options import EXACT_KEYS
from fragindex.search.targets import Targets
from fragindex.store.cache import cached
from fragindex.store.segments import Shard

CLUSTER = 128  # keys, on average
PROBED = 0.06  # the share of the clusters that a query looks into, at least
STC_STEPS = 512  # of a mole fraction; with more, sums of squares would not be exact
_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed
_built: WeakKeyDictionary[Shard, dict[str, Any]] = WeakKeyDictionary()


def _exact(shard: Shard) -> Any:
    index = faiss.IndexScalarQuantizer(KEY, _BYTES, faiss.METRIC_INNER_PRODUCT)
    index.add_sa_codes(shard.encoded.keys.view(np.uint8) ^ np.uint8(128))
    return index


def _write_clustered(keys: Integers, folder: Path) -> None:
    centres = faiss.IndexScalarQuantizer(KEY, _BYTES, faiss.METRIC_INNER_PRODUCT)
    means = faiss.Kmeans(KEY, len(keys) // CLUSTER, niter=8, spherical=True, min_points_per_centroid=1)
    profiles = keys.astype(np.float32)
    profiles[:, PROFILE:] = 0
    means.train(profiles[:: max(CLUSTER // 32, 1)])
    rounded = np.rint(means.centroids * PROFILE_LENGTH).clip(-127, 127)
    centres.add(rounded)
    index = faiss.IndexIVFScalarQuantizer(centres, KEY, len(rounded), _BYTES, faiss.METRIC_INNER_PRODUCT, False)
    index.is_trained = True
    index.add(keys.astype(np.float32))
    faiss.write_index(index, str(folder / "keys.faiss"))


def cluster_keys(shard: Shard) -> Any:
    """Mapped from the cache. The few keys of a small segment are not worth clustering."""
    if len(shard.encoded.keys) < EXACT_KEYS / 10:
        return _exact(shard)

    def write(folder: Path) -> None:
        _write_clustered(shard.encoded.keys, folder)

    folder = cached(shard.layout, shard.segment.segment, f"{shard.encoding}-clusters", write)
    return faiss.read_index(str(folder / "keys.faiss"), faiss.IO_FLAG_MMAP_IFC)


def _compositions(shard: Shard) -> Any:
    index = faiss.IndexFlatL2(shard.stc.shape[1])
    index.add(np.rint(shard.stc * STC_STEPS))
    return index


class _Searchable(NamedTuple):
    index: Any
    chains: Integers  # of each key, as numbers among the targets
    chosen: Any  # a FAISS selector, with the array that it reads; None if every key may be found
    share: float  # of its keys that may be found


class Prefilter:
    def __init__(self, targets: Targets, kind: str, stc_weight: float) -> None:
        self.kind, self.stc_weight = kind, stc_weight
        sizes = [np.diff(shard.encoded.part_starts) if kind == "profile" else 1 for shard in targets.shards]
        spans = zip(targets.starts, targets.starts[1:], sizes, strict=False)
        owners = [np.arange(a, b, dtype=np.int32).repeat(size) for a, b, size in spans]
        self.keys = sum(int(np.count_nonzero(targets.crowds[chains])) for chains in owners)
        self._searchables = []
        for shard, chains in zip(targets.shards, owners, strict=True):
            chosen = targets.crowds[chains] > 0
            build: Callable[[Shard], Any] = (
                _compositions if kind == "stc" else cluster_keys if self.keys > EXACT_KEYS else _exact
            )
            built = _built.setdefault(shard, {})
            if build.__name__ not in built:
                built[build.__name__] = build(shard)
            bits = np.packbits(chosen, bitorder="little")
            selector = None if chosen.all() else (faiss.IDSelectorBitmap(bits), bits)
            self._searchables.append(_Searchable(built[build.__name__], chains, selector, float(chosen.mean())))

    def probes(self, keys: Integers, stc: Floats) -> Floats:
        """What to look for: one row for each part of the query, or its STC profile."""
        if self.kind == "stc":
            return np.rint(stc[None] * STC_STEPS)
        probes = keys.astype(np.float32)
        probes[:, PROFILE:] = np.rint(probes[:, PROFILE:] * (self.stc_weight * (PROFILE_LENGTH / STC_LENGTH) ** 2))
        return probes

    def _search(self, searchable: _Searchable, probes: Floats, count: int) -> tuple[Floats, Integers]:
        index, options = searchable.index, {"sel": searchable.chosen[0]} if searchable.chosen else {}
        if isinstance(index, faiss.IndexIVF):
            share = max(PROBED, 12 * count / (index.ntotal * searchable.share))
            parameters = faiss.SearchParametersIVF(nprobe=min(int(share * index.nlist) + 1, index.nlist), **options)
        else:
            parameters = faiss.SearchParameters(**options)
        closeness, found = index.search(probes, min(count, index.ntotal), params=parameters)
        closeness = np.where(found < 0, -np.inf, -closeness if self.kind == "stc" else closeness)
        return closeness[0], searchable.chains[found[0]]

    def _nearest(self, probe: Floats, count: int) -> tuple[Integers, Floats]:
        shares = [min(count, 4 * count * len(s.chains) // self.keys + 32) + 1 for s in self._searchables]
        lists = [self._search(s, probe, share) for s, share in zip(self._searchables, shares, strict=True)]
        if len(lists) > 1:  # a segment that holds more than its share of the nearest is asked again
            bar = np.sort(np.concatenate([closeness for closeness, _ in lists]))[-count - 1 :][0]
            lists = [
                self._search(s, probe, count + 1) if share <= count and found[0][-1] >= bar else found
                for s, share, found in zip(self._searchables, shares, lists, strict=True)
            ]
        closeness, chains = map(np.concatenate, zip(*lists, strict=True))
        ordered = np.sort(-closeness, kind="stable")
        kept = -closeness < (ordered[count] if len(ordered) > count else np.inf)
        return chains[kept], np.searchsorted(ordered, -closeness[kept]) / count

    def nearest(self, probes: Floats, count: int) -> tuple[Integers, Floats]:
        """The chains of each probe's `count` nearest keys, and how far down a list each is first met, from 0 to 1.

        Keys that tie for the last place are left out, as their order would be that of the files.
        """
        faiss.omp_set_num_threads(1)
        lists = [self._nearest(probe, count) for probe in probes[:, None]]
        chains, depths = map(np.concatenate, zip(*lists, strict=True))
        order = np.argsort(depths, kind="stable")
        chains, first = np.unique(chains[order], return_index=True)
        return chains.astype(np.int64), depths[order[first]]
