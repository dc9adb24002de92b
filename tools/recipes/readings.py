"""A context model that remembers what it has encoded, as the language model is too slow to ask twice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from fragindex.arrays import Bytes, Floats
from fragindex.chain import Chain
from fragindex.encoded import Encoded
from fragindex.models.context import ContextModel
from fragindex.models.head import LIMIT, NAMED, Head, figures
from fragindex.models.language import LanguageModel
from fragindex.models.model import Packing
from fragindex.models.network import Graph
from fragindex.models.prediction import Predictor
from fragindex.work import Progress, silent

STEP = np.float32(LIMIT / 125)  # of a figure that is kept as a byte


def usual_figures(language: LanguageModel, sequences: list[Bytes]) -> Floats:
    """As `likely_graph` takes them. The amino acid's own figures are only made as large as the others can be."""
    rows = np.concatenate([figures(*language.read([letters]), letters) for letters in sequences])
    usual = np.stack((rows.mean(0), 1 / (rows.std(0) + 0.02)))
    usual[0, -NAMED:], usual[1, -NAMED:] = 0, 4
    return usual


class Remembering(Predictor):
    def __init__(self, language: LanguageModel, head: Head) -> None:
        super().__init__(language, head)
        self.known: dict[bytes, Graph] = {}

    def rounded(self, pieces: list[Bytes]) -> list[Graph]:
        """In STEPs, as signed bytes."""
        new = [letters for letters in pieces if letters.tobytes() not in self.known]
        for letters, graph in zip(new, super().graphs(new), strict=True):
            nodes, edges = (np.rint(values / STEP).astype(np.int8) for values in graph[:2])
            self.known[letters.tobytes()] = graph._replace(nodes=nodes, edges=edges)
        return [self.known[letters.tobytes()] for letters in pieces]

    def graphs(self, pieces: Iterable[Bytes]) -> Iterator[Graph]:
        return (one._replace(nodes=one.nodes * STEP, edges=one.edges * STEP) for one in self.rounded(list(pieces)))


class RememberingModel(ContextModel):
    def __init__(self, folder: Path, remembering: Remembering) -> None:
        super().__init__(folder)
        self.remembering = remembering
        self.known: dict[tuple[str, str, str], Encoded] = {}

    def stored(self, structure: bool) -> dict[str, Packing]:
        """A trial's structure may stand for its sequence alone."""
        return super().stored(True) | super().stored(False)

    def predictor(self, progress: Progress = silent) -> Predictor:
        return self.remembering

    def encode(self, chains: Sequence[Chain], letters: Sequence[Bytes], encoding: str) -> list[Encoded]:
        keys = [(encoding, chain.name, chain.sequence) for chain in chains]
        if new := [n for n, key in enumerate(keys) if key not in self.known]:
            encoded = super().encode([chains[n] for n in new], [letters[n] for n in new], encoding)
            self.known.update(zip((keys[n] for n in new), encoded, strict=True))
        return [self.known[key] for key in keys]
