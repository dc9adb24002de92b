"""Measuring every method on an index's labelled chains."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np

from fragindex import __version__
from fragindex.accuracy.hits import Hits
from fragindex.accuracy.lineage import LEVELS, SUPERFAMILY, Lineages
from fragindex.accuracy.options import COMPARED, EvaluationOptions
from fragindex.accuracy.profiles import compositions, profile_rocs, profile_superfamilies
from fragindex.accuracy.recall import Prefilters, defined_means
from fragindex.accuracy.roc import Roc
from fragindex.accuracy.superfamilies import Separation
from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.encoded import PROFILE, Encoded
from fragindex.errors import InputError
from fragindex.results import Results
from fragindex.search.searcher import Searcher
from fragindex.store.evaluations import Figures, labelled_chains
from fragindex.work import Progress

CUTOFFS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)  # E-values; the search reports up to the last


def learned_profiles(encoded: Encoded, rows: Integers) -> Floats:
    """For each chain, the mean of its parts' by their sizes, at unit length; zeros if the model learns none."""
    weighted = encoded.keys[:, :PROFILE] * encoded.parts[:, 2:].astype(np.float32)
    sums = np.add.reduceat(weighted, encoded.part_starts[:-1])[rows]
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)


class Evaluator:
    def __init__(self, searcher: Searcher, options: EvaluationOptions, progress: Progress) -> None:
        """The searcher's selection is that of the labelled chains."""
        self.searcher, self.snapshot, self.options, self.progress = searcher, searcher.snapshot, options, progress
        self.chains, self.figures = labelled_chains(self.snapshot), Figures(self.snapshot)
        self.lineages = Lineages(self.chains.labels)
        if self.lineages.sizes[SUPERFAMILY].max() < 2 or len(self.lineages.superfamilies) < 2:
            raise InputError(
                f"{self.snapshot.layout.folder}: an evaluation needs two superfamilies, and two chains in one of them. "
                "Add more with `fragindex index INDEX SOURCE --labels FILE`."
            )

    def run(self, search: Callable[[list[Chain], float], Results]) -> Figures:
        """`search` takes queries and a cut-off."""
        started, begun, count = datetime.now(UTC).replace(tzinfo=None), time.monotonic(), len(self.chains.names)
        sample = Lineages(self.chains.labels[:COMPARED])
        for method, profiles in self._profiles():
            self.progress(f"{method} distances", 0, None)
            rated = profile_superfamilies(profiles, self.lineages, self.options.min_members, COMPARED)
            self._add(method, profile_rocs(profiles[:COMPARED], sample), rated)
        asked = self._search(search) if self.options.queries else 0
        facts = {"started": started, "seconds": round(time.monotonic() - begun, 3), "version": __version__}
        sizes = {"labelled": count, "compared": min(count, COMPARED), "queries": asked}
        self.figures.add("evaluations", [asdict(self.options) | facts | sizes])
        self.figures.finish()
        return self.figures

    def _profiles(self) -> Iterator[tuple[str, Floats]]:
        model, count = self.searcher.model, len(self.chains.names)
        stc, learned = (np.zeros((count, width), np.float32) for width in (len(model.stc.background), PROFILE))
        for number, segment in enumerate(self.snapshot.segments):
            shard = self.snapshot.shard(segment, next(iter(model.stored(segment.has_structure))))
            rows = self.chains.rows[here := self.chains.segments == number]
            stc[here], learned[here] = shard.stc[rows], learned_profiles(shard.encoded, rows)
        yield "composition", compositions(self.chains.sequences)
        yield "stc", stc
        if learned.any():
            yield "profile", learned

    def _add(self, method: str, rocs: dict[str, Roc], rated: dict[str, Separation], **more: float) -> None:
        tested = sum(one.tested for one in rated.values())
        overall = {
            name: sum(getattr(one, name) * one.tested for one in rated.values()) / tested if tested else np.nan
            for name in ("acc1", "acc3")
        }
        areas = {f"auc_{level}": roc.auc for level, roc in rocs.items()}
        own = {"method": method}
        self.figures.add("accuracy", [own | areas | overall | more | {"percentile": rocs["superfamily"].percentile}])
        self.figures.add("superfamily_accuracy", [own | asdict(one) | {"superfamily": n} for n, one in rated.items()])
        for level, roc in rocs.items():
            points = [] if np.isnan(roc.auc) else zip(*roc.curve(), strict=True)
            self.figures.add("curves", [own | {"level": level, "false_rate": x, "true_rate": y} for x, y in points])

    def _search(self, search: Callable[[list[Chain], float], Results]) -> int:
        """Returns how many queries could be searched."""
        numbers = {name: number for number, name in enumerate(self.chains.names)}
        chosen = self.snapshot.named(self.chains.names[: self.options.queries])
        results = search(list(chosen.values()), CUTOFFS[-1])
        if skipped := results.skipped:
            logging.getLogger("fragindex").warning("Left out %d queries, such as %s: %s", len(skipped), *skipped[0])
        queries = dict(sorted((numbers[name], chosen[name]) for name in results.queries))
        hits = Hits(self.lineages, np.array(list(queries)), *_pairs(results, numbers))
        means = defined_means(hits.sensitivities())
        sensitivities = {f"sensitivity_{level}": mean for level, mean in zip(LEVELS, means, strict=True)}
        self._add("search", hits.rocs(), hits.superfamilies(self.options.min_members), **sensitivities)
        false = zip(CUTOFFS, hits.false_hits(CUTOFFS), strict=True)
        self.figures.add("calibration", [{"evalue": cutoff, "false_hits": count} for cutoff, count in false])
        prefilters, min_plddt = Prefilters(self.searcher, self.chains, self.lineages), self.snapshot.facts["min_plddt"]
        self.figures.add("prefilter_recall", list(prefilters.recall(queries, min_plddt, self.progress)))
        return len(queries)


def _pairs(results: Results, numbers: dict[str, int]) -> tuple[Integers, Integers, Floats]:
    """Each pair's best range. A target that an update has added meanwhile takes no part."""
    found = results.relation(["query", "target", "evalue", "range"]).fetchnumpy()
    queries, targets = (np.array([numbers.get(name, -1) for name in found[side]], int) for side in ("query", "target"))
    kept = (found["range"] == 1) & (targets >= 0)
    return queries[kept], targets[kept], found["evalue"][kept]
