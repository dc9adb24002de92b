"""The classes and profiles of sequences alone, of any length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers
from fragindex.kernels.contacts import LARGEST_PART, part_means
from fragindex.models.head import Head, likely_graph
from fragindex.models.language import LanguageModel
from fragindex.models.network import Graph, class_bytes
from fragindex.work import batches

WINDOW, OVERLAP = 640, 160  # residues that the language model reads at once, and the least that two windows share
BATCH = 400  # residues; enough to make up for fetching the weights from memory
PART_SIZES, PART_SHARE = (100, 200, 350), 0.65  # of stretches with profiles, if they are at most this share of a chain

Parts = tuple[Integers, Integers]


def windows(length: int, size: int, overlap: int) -> list[slice]:
    """As few as cover the length, evenly spaced."""
    count = max(-(-(length - overlap) // (size - overlap)), 1)
    return [
        slice(first, min(first + size, length))
        for first in np.linspace(0, max(length - size, 0), count, dtype=int).tolist()
    ]


def stretches(length: int) -> Parts:
    """A sequence does not show where its domains end, so its parts are the whole and windows of several sizes."""
    spans = [slice(0, length)] if length <= LARGEST_PART else []
    spans += [span for size in PART_SIZES if size <= PART_SHARE * length for span in windows(length, size, size // 3)]
    return np.r_[tuple(spans)], np.cumsum([0, *(span.stop - span.start for span in spans)])


def _joined(pieces: Sequence[Floats], spans: Sequence[slice]) -> Floats:
    """Where windows overlap, each counts for less towards its end."""
    total, weights = (
        np.zeros((spans[-1].stop, pieces[0].shape[1]), np.float32),
        np.zeros((spans[-1].stop, 1), np.float32),
    )
    for piece, span in zip(pieces, spans, strict=True):
        rising = np.arange(1, len(piece) + 1, dtype=np.float32)[:, None]
        weight = np.minimum(rising, rising[::-1])
        total[span] += weight * piece
        weights[span] += weight
    return total / weights


class Predictor:
    def __init__(self, language: LanguageModel, head: Head) -> None:
        self.language, self.head = language, head

    def graphs(self, pieces: Iterable[Bytes]) -> Iterator[Graph]:
        for batch in batches(pieces, len, BATCH):
            for letters, reading in zip(batch, self.language.read(batch), strict=True):
                yield likely_graph(reading, letters, self.head.weights["usual"])

    def predict(self, sequences: Sequence[Bytes]) -> Iterator[tuple[Bytes, Parts, tuple[Floats, Floats]]]:
        """Each one's class bytes, its parts, and their profiles and commonness."""
        spans = [windows(len(letters), WINDOW, OVERLAP) for letters in sequences]
        graphs = self.graphs(letters[span] for letters, own in zip(sequences, spans, strict=True) for span in own)
        for letters, own in zip(sequences, spans, strict=True):
            outputs = zip(*map(self.head.residues, islice(graphs, len(own))), strict=True)
            scores, traits = (_joined(pieces, own) for pieces in outputs)
            parts = stretches(len(letters))
            yield class_bytes(self.head.deviations(scores)), parts, self.head.parts(part_means(traits, *parts))
