"""Making ahead of time what a search would otherwise make."""

from fragindex.search.options import EXACT_KEYS
from fragindex.store.snapshot import Snapshot
from fragindex.work import Progress


def fill_cache(snapshot: Snapshot, progress: Progress) -> None:
    shards = []
    for done, segment in enumerate(snapshot.segments):
        progress("segments", done, len(snapshot.segments))
        shards += [snapshot.shard(segment, encoding) for encoding in snapshot.encodings(segment)]
    if sum(len(shard.encoded.keys) for shard in shards) > EXACT_KEYS:
        from fragindex.search.prefilter import cluster_keys

        for done, shard in enumerate(shards):
            progress("clusters of keys", done, len(shards))
            cluster_keys(shard)
