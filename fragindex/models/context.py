"""The default model: a fragment's class follows from its shape and from what it packs against."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from fragindex.alphabet import MASKED, UNKNOWN
from fragindex.arrays import Bytes
from fragindex.chain import Chain
from fragindex.encoded import NIBBLES, Encoded
from fragindex.kernels.contacts import compact_parts, contacts, part_means
from fragindex.kernels.dense import matrix
from fragindex.models.model import Model, Packing, Scoring, read_arrays
from fragindex.models.network import CENTRE, Network, class_bytes, graph_of

BATCH = 500  # residues; more would push a batch's edges out of the processor's cache
PULL, TOLL = 70.0, 12
STC_WEIGHT = 0.05


class ContextModel(Model):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        weights = read_arrays(folder / "network.npz")
        substitutions, (opening, extension) = weights.pop("substitutions"), weights.pop("gaps").tolist()
        self._weights = weights
        blind = np.full_like(substitutions, substitutions[UNKNOWN, UNKNOWN])
        costs = opening, extension, PULL, TOLL
        self._scorings = {
            "combined": Scoring("combined", "shape", "shape", CENTRE, substitutions, *costs, stc_weight=STC_WEIGHT),
            "structure": Scoring("structure", "shape", "shape", CENTRE, blind, *costs, prefilters=("profile", "none")),
        }

    @cached_property
    def network(self) -> Network:
        weights = dict(self._weights)
        for name, values in self._weights.items():
            if values.ndim == 2:
                weights[name] = matrix(*values.shape)
                weights[name][:] = values
        return Network(weights)

    def stored(self, structure: bool) -> dict[str, Packing]:
        return {"shape" if structure else "predicted": Packing(NIBBLES)}

    def scoring(self, mode: str, structure_query: bool, structure_target: bool) -> Scoring | None:
        return self._scorings.get(mode) if structure_query and structure_target else None

    def encode(self, chains: Sequence[Chain], letters: Sequence[Bytes], encoding: str) -> list[Encoded]:
        batches = np.cumsum([len(chain) for chain in chains]) // BATCH
        edges = [*np.flatnonzero(np.diff(batches, prepend=-1)), len(chains)]
        return [one for a, b in pairwise(edges) for one in self._encode_shapes(chains[a:b], letters[a:b])]

    def _encode_shapes(self, chains: Sequence[Chain], letters: Sequence[Bytes]) -> Iterator[Encoded]:
        """Masked residues are left out, so that they do not change how their neighbours are seen."""
        kept = [np.flatnonzero(own < MASKED) for own in letters]
        traces = [chain.backbone[places, 1] for chain, places in zip(chains, kept, strict=True)]  # type: ignore[index]
        graph = graph_of(traces)
        scores, traits = self.network.residues(graph)
        classes = class_bytes(self.network.deviations(scores))
        for n, (a, b) in enumerate(pairwise(graph.starts.tolist())):
            vectors = np.full((len(chains[n]), classes.shape[1]), CENTRE, np.uint8)
            vectors[kept[n]] = classes[a:b]
            members, starts = compact_parts(contacts(traces[n]), b - a)
            learned = self.network.parts(part_means(traits[a:b], members, starts))
            yield self.assemble(chains[n], letters[n], vectors, (kept[n][members], starts), learned)
