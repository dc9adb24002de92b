"""A search among a few chains that are held in memory, by the same stages as a search of an index."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from fragindex.arrays import Bytes
from fragindex.chain import Chain
from fragindex.encoded import end_to_end
from fragindex.kernels.codes import packed
from fragindex.models.model import Model
from fragindex.search.options import SearchOptions
from fragindex.search.searcher import Searcher
from fragindex.store.layout import Layout
from fragindex.store.ranking import Columns
from fragindex.store.segments import Segment, Shard
from fragindex.store.snapshot import Selection, Snapshot
from fragindex.work import silent

ANY_EVALUE = 1e100  # so that a pair's best range is given however poor it is


class _Unindexed:
    """All that a searcher asks of a snapshot. A chain's digest is its place in the list."""

    def __init__(self, model: Model, chains: Sequence[Chain], letters: Sequence[Bytes]) -> None:
        self.model, self.chains, self.letters = model, chains, letters
        self._places = {
            structure: [n for n, chain in enumerate(chains) if (chain.backbone is not None) == structure]
            for structure in (True, False)
        }
        self.segments = [
            Segment(
                str(structure),
                structure,
                len(places),
                sum(len(chains[n]) for n in places),
                0,
                np.ones(len(places), np.int32),
            )
            for structure, places in self._places.items()
            if places
        ]
        self._shards: dict[tuple[bool, str], Shard] = {}

    def shard(self, segment: Segment, encoding: str) -> Shard:
        if (key := (segment.has_structure, encoding)) not in self._shards:
            model, places = self.model, self._places[segment.has_structure]
            letters, packing = [self.letters[n] for n in places], model.stored(segment.has_structure)[encoding]
            model.prepare(encoding, silent)
            encoded = end_to_end(model.encode([self.chains[n] for n in places], letters, encoding))
            stc = np.stack([model.stc.profile(own) for own in letters])
            encoded = packed(encoded, packing.coding, packing.kept)
            self._shards[key] = Shard(Layout(Path()), segment, encoding, encoded, np.array(places), stc)
        return self._shards[key]


def search_among(model: Model, queries: Sequence[Chain], targets: Sequence[Chain], options: SearchOptions) -> Columns:
    """Every range of every pair. `number` and `digest` are places in the lists, and E-values are for one target."""
    held = _Unindexed(model, targets, [model.letters(chain, options.min_plddt) for chain in targets])
    searcher = Searcher(cast(Snapshot, held), model, Selection(held.segments, len(targets)), options.mode, "none")
    asked = [searcher.ask(number, chain, options.min_plddt, silent) for number, chain in enumerate(queries)]
    ranges = searcher.search(asked, replace(options, evalue=ANY_EVALUE), 0)[1]
    return ranges and ranges | {"evalue": ranges["evalue"] / len(targets)}
