"""The default model: a fragment's class follows from its shape and from what it packs against."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from fragindex.alphabet import MASKED, UNKNOWN
from fragindex.arrays import Bytes, Integers
from fragindex.chain import Chain
from fragindex.encoded import NIBBLES, Encoded
from fragindex.errors import FragindexError
from fragindex.kernels.contacts import compact_parts, contacts, part_means
from fragindex.kernels.refinement import Pull
from fragindex.models.model import Costs, Model, Packing, Scoring, read_arrays
from fragindex.models.network import CENTRE, Network, class_bytes, graph_of
from fragindex.work import Progress, silent

if TYPE_CHECKING:
    from fragindex.models.prediction import Predictor

BATCH = 500  # residues; more would push a batch's edges out of the processor's cache
# Chosen on held folds. The last pass keeps to a band, so it can have cheaper gaps than a pass over whole chains.
STRIDES, LAST_GAPS, PULL = (6, 4), (80, 3), Pull(strength=60.0, reach=5.0, toll=12)
STC_WEIGHT = 0.12  # the best recall on held folds


class ContextModel(Model):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        weights = read_arrays(folder / "network.npz")
        substitutions, gaps = weights.pop("substitutions"), weights.pop("gaps").tolist()
        self._weights, self._loading = weights, Lock()
        self._predictor: Predictor | None = None

        def scoring(name: str, table: Integers, **more: Any) -> Scoring:
            return Scoring(name, "shape", "shape", CENTRE, Costs(table, *gaps), *STRIDES, LAST_GAPS, PULL, **more)

        blind = np.full_like(substitutions, substitutions[UNKNOWN, UNKNOWN])
        self._scorings = {
            "combined": scoring("combined", substitutions, stc_weight=STC_WEIGHT),
            "structure": scoring("structure", blind, prefilters=("profile", "none")),
        }

    @cached_property
    def network(self) -> Network:
        return Network(self._weights)

    @cached_property
    def _head(self) -> dict[str, Any]:
        try:
            return read_arrays(self.folder / "head.npz")
        except (OSError, ValueError, EOFError, BadZipFile, zlib.error) as error:
            raise FragindexError(
                f"{self.folder}: this model has no sound head for sequences alone ({error})."
            ) from error

    @cached_property
    def _sequence_scorings(self) -> dict[tuple[bool, bool], Scoring]:
        from fragindex.models.head import sequence_scorings

        return sequence_scorings(self._head)

    def predictor(self, progress: Progress = silent) -> "Predictor":
        with self._loading:
            if self._predictor is None:
                from fragindex.models.head import Head
                from fragindex.models.language import LanguageModel
                from fragindex.models.prediction import Predictor
                from fragindex.models.weights import find_weights, read_weights

                self._predictor = Predictor(LanguageModel(read_weights(find_weights(progress))), Head(self._head))
            return self._predictor

    def prepare(self, encoding: str, progress: Progress) -> None:
        if encoding == "predicted":
            self.predictor(progress)

    def stored(self, structure: bool) -> dict[str, Packing]:
        return {"shape" if structure else "predicted": Packing(NIBBLES)}

    def scoring(self, mode: str, structure_query: bool, structure_target: bool) -> Scoring | None:
        if structure_query and structure_target:
            return self._scorings.get(mode)
        return None if mode == "structure" else self._sequence_scorings[structure_query, structure_target]

    def encode(self, chains: Sequence[Chain], letters: Sequence[Bytes], encoding: str) -> list[Encoded]:
        if encoding == "predicted":
            predictions = zip(chains, letters, self.predictor().predict(letters), strict=True)
            return [self.assemble(replace(chain, backbone=None), own, *found) for chain, own, found in predictions]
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
