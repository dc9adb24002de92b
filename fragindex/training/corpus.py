"""The chains to train on: those that the papers would use, and no more than fit in memory."""

import hashlib
import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fragindex.alphabet import UNKNOWN, letters_of
from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.models.classic import check_fragments
from fragindex.readers.entries import read
from fragindex.readers.sources import walk
from fragindex.work import Progress

Source = str | os.PathLike[str] | Chain

SHORTEST_CHAIN = 40
MOST_RESIDUES = 2_000_000
REASONS_KEPT = 100


@dataclass
class Corpus:
    chains: list[Chain] = field(default_factory=list)
    usable: int = 0  # chains, before repeated sequences and those past MOST_RESIDUES were left out
    skipped: int = 0
    reasons: list[str] = field(default_factory=list)  # of the first that were skipped

    def skip(self, what: str, why: str) -> None:
        self.skipped += 1
        if len(self.reasons) < REASONS_KEPT:
            self.reasons.append(f"{what}: {why}")


def _chains(sources: Iterable[Source], corpus: Corpus) -> Iterator[Chain]:
    for source in sources:
        if isinstance(source, Chain):
            yield source
            continue
        for item in walk([os.fspath(source)]):
            try:
                entry = read(item)
            except InputError as error:
                corpus.skip(item.location, str(error))
                continue
            for name, why in entry.skipped:
                corpus.skip(item.location + (name and f", chain {name}"), why)
            yield from entry.chains


def _check(chain: Chain, size: int) -> None:
    letters = letters_of(chain.sequence)
    if chain.backbone is None:
        raise InputError("a sequence alone; training needs coordinates")
    if len(chain) < SHORTEST_CHAIN:
        raise InputError(f"too short to train on: {len(chain)} of at least {SHORTEST_CHAIN} residues")
    if np.mean(letters == UNKNOWN) > 0.5:
        raise InputError("most of its sequence is unknown")
    check_fragments(chain, letters, size)


def read_corpus(sources: Iterable[Source], size: int, seed: int, progress: Progress) -> Corpus:
    """One chain for each sequence. Of too many, those with the highest seeded hashes stay, whatever their order."""
    corpus, residues, floor = Corpus(), 0, b""
    kept: dict[bytes, Chain] = {}
    ranks: list[bytes] = []
    for done, chain in enumerate(_chains(sources, corpus)):
        progress("chains", done, None)
        try:
            _check(chain, size)
        except InputError as error:
            corpus.skip(chain.name, str(error))
            continue
        corpus.usable += 1
        if (rank := hashlib.sha256(f"{seed} {chain.sequence}".encode()).digest()) > floor and rank not in kept:
            kept[rank], residues = chain, residues + len(chain)
            heapq.heappush(ranks, rank)
        while residues > MOST_RESIDUES:
            floor = heapq.heappop(ranks)
            residues -= len(kept.pop(floor))
    corpus.chains = [kept[rank] for rank in sorted(kept)]
    return corpus
