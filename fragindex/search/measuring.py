"""TM-scores, RMSD, lDDT and superpositions, for the hits of which they are asked."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.cigar import path_of
from fragindex.columns import GEOMETRY, GEOMETRY_DIGITS
from fragindex.store.rows import Row, unpack_ca
from fragindex.store.run import Run
from fragindex.store.segments import Shard
from fragindex.work import batches


def geometry_of(query_ca: Floats, target_ca: Floats, path: Integers) -> Row:
    from fragindex.kernels.geometry import measure

    figures = list(map(round, measure(query_ca, target_ca, path).tolist(), GEOMETRY_DIGITS))
    return dict(zip(GEOMETRY, [*figures[:5], figures[5:14], figures[14:]], strict=True))


def _measured(shards: dict[str, Shard], hits: list[Row]) -> list[Floats]:
    from fragindex.kernels.geometry import measure

    query_ca = cache(unpack_ca)
    return [
        measure(query_ca(h["ca"]), shards[h["segment"]].ca(h["row"]), path_of(h["cigar"], h["qstart"], h["tstart"]))
        for h in hits
    ]


def measure_hits(run: Run, threads: int, where: str = "true") -> None:
    """A target that has left the index since the run cannot be measured, and keeps its NULLs."""
    segments = {segment.segment: segment for segment in run.snapshot.segments}
    for hits in run.unmeasured(where):
        shards = {name: run.snapshot.any_shard(segments[name]) for name in {hit["segment"] for hit in hits}}
        with ThreadPoolExecutor(threads) as pool:
            figures = np.concatenate(list(pool.map(partial(_measured, shards), batches(hits, lambda _: 1, 16))))
        run.set_geometry([hit["hit"] for hit in hits], figures)
