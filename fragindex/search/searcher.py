"""Queries against every kind of chain in an index, as rows for the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from fragindex.arrays import Bytes, Floats
from fragindex.chain import Chain
from fragindex.cigar import path_of
from fragindex.encoded import Encoded
from fragindex.errors import InputError, UsageError
from fragindex.kernels import refinement
from fragindex.kernels.jit import has_compiled
from fragindex.models.model import Model
from fragindex.search.options import SearchOptions
from fragindex.search.prefilter import Prefilter
from fragindex.search.stages import Ranges, Stages, judging_of, prepare
from fragindex.search.targets import Mapper, Targets
from fragindex.store.ranking import stacked
from fragindex.store.rows import Row, query_row
from fragindex.store.snapshot import Selection, Snapshot
from fragindex.work import Progress

COUNTS = {
    "qstart": refinement.QUERY_START,
    "qend": refinement.QUERY_END,
    "tstart": refinement.TARGET_START,
    "tend": refinement.TARGET_END,
    "score": refinement.SCORE,
    "pairs": refinement.PAIRS,
    "nident": refinement.IDENTICAL,
    "gapopen": refinement.GAPS,
}


@dataclass(frozen=True)
class Asked:
    number: int
    chain: Chain
    letters: Bytes
    structure: bool  # whether its shape is used
    row: Row = field(default_factory=dict)  # what is known of its source


class Searcher:
    def __init__(
        self, snapshot: Snapshot, model: Model, selection: Selection, mode: str, prefilter: str | None
    ) -> None:
        self.snapshot, self.model, self.selection, self.mode, self.prefilter = (
            snapshot,
            model,
            selection,
            mode,
            prefilter,
        )
        self._stages: dict[bool, list[Stages]] = {}
        for segment in selection.segments:  # now, before a writer can delete them
            for encoding in model.stored(segment.has_structure):
                snapshot.shard(segment, encoding)

    def ask(self, number: int, chain: Chain, min_plddt: float, progress: Progress) -> Asked:
        """Checks a query and opens what it needs; not for threads. Raises InputError with the cause alone."""
        structure = chain.backbone is not None and self.mode != "sequence"
        seen = chain if structure else replace(chain, backbone=None, plddt=None)
        if self.mode == "structure" and not structure:
            raise InputError("--mode structure needs coordinates, and this is a sequence alone")
        letters = self.model.letters(seen, min_plddt)
        if structure not in self._stages:
            kinds = (self._open(structure, target, progress) for target in (True, False))
            self._stages[structure] = [stages for stages in kinds if stages]
        if not self._stages[structure]:
            raise InputError(f"the index has no chain that this query can be compared with in {self.mode} mode")
        return Asked(number, chain, letters, structure)

    def _open(self, structure_query: bool, structure_target: bool, progress: Progress) -> Stages | None:
        segments = [s for s in self.selection.segments if s.has_structure == structure_target and s.crowds.any()]
        scoring = self.model.scoring(self.mode, structure_query, structure_target) if segments else None
        if not scoring:
            return None
        kind = self.prefilter or scoring.prefilters[0]
        if kind not in scoring.prefilters:
            raise UsageError(
                f"In {self.mode} mode this index's model has the prefilters {', '.join(scoring.prefilters)}."
            )
        self.model.prepare(scoring.query_encoding, progress)
        self.model.judges(scoring)
        targets = Targets(
            [self.snapshot.shard(s, scoring.target_encoding) for s in segments], [s.crowds for s in segments]
        )
        return Stages(targets, scoring, None if kind == "none" else Prefilter(targets, kind, scoring.stc_weight))

    def _encode(self, queries: Sequence[Asked]) -> dict[tuple[int, str], Encoded]:
        wanted: dict[str, dict[int, Asked]] = {}
        for asked in queries:
            for stages in self._stages[asked.structure]:
                wanted.setdefault(stages.scoring.query_encoding, {})[asked.number] = asked
        return {
            (number, encoding): encoded
            for encoding, some in wanted.items()
            for number, encoded in zip(
                some,
                self.model.encode([a.chain for a in some.values()], [a.letters for a in some.values()], encoding),
                strict=True,
            )
        }

    def search(
        self, queries: Sequence[Asked], options: SearchOptions, elsewhere: float, threads: tuple[Mapper, int] = (map, 1)
    ) -> tuple[list[Row], dict[str, Any]]:
        """Rows for `queries`, and columns for `ranges`. `elsewhere` counts the distinct sequences of other shards."""
        encoded, rows = self._encode(queries), []
        pieces: list[dict[str, Any]] = []
        for asked in queries:
            kinds, stc = self._stages[asked.structure], self.model.stc.profile(asked.letters)
            sequences = max(round(sum(stages.targets.sequences for stages in kinds) + elsewhere), 1)
            rows.append(asked.row | query_row(asked.number, asked.chain, stc))
            for stages in kinds:
                query = prepare(encoded[asked.number, stages.scoring.query_encoding], stages.scoring)
                judging = judging_of(query, self.model, stages.scoring)
                for ranges, nats, odds in replace(stages, threads=threads).search(
                    query, stc, judging, sequences, options.evalue
                ):
                    pieces.append(_columns(asked.number, ranges, nats, odds, sequences))
        if has_compiled():
            _compile_the_rest()
        return rows, stacked(pieces)


@cache
def _compile_the_rest() -> None:
    """So that the first search is the only one that waits, whatever columns later ones ask for."""
    from fragindex.kernels.geometry import measure

    measure(np.eye(3, dtype=np.float32), np.eye(3, dtype=np.float32), path_of("3M", 1, 1))


def _columns(number: int, ranges: Ranges, nats: Floats, odds: Floats, sequences: int) -> dict[str, Any]:
    return {
        "number": np.full(len(nats), number),
        "digest": ranges.digests,
        "nats": nats,
        "evalue": sequences * np.exp(-np.minimum(nats, 690)),
        "odds": odds,
        "cigar": ranges.cigars,
        **{name: ranges.table[:, column] for name, column in COUNTS.items()},
    }
