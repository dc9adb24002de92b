"""From structures to a whole classic model: classes, costs, STC clusters and E-values."""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fragindex.alphabet import UNKNOWN, letters_of
from fragindex.arrays import Bytes
from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.models.classic import ENCODINGS, ClassicModel, class_vectors
from fragindex.models.mixture import Fragments, Mixture, fragments_of
from fragindex.models.stc import PUBLISHED_GROUPS
from fragindex.readers.classifications import read_labels
from fragindex.training.alphabets import mutual_information, search_alphabet
from fragindex.training.classes import ClassSearch
from fragindex.training.corpus import Corpus, Source, read_corpus
from fragindex.training.costs import START, Alignments, Method, fit_costs
from fragindex.training.expectation import Mapper
from fragindex.training.folder import staged
from fragindex.training.judging import Trial, draw_trials, fit_judge, trial_evidence
from fragindex.training.options import TrainOptions
from fragindex.training.ramachandran import torsion_histogram
from fragindex.training.relatives import Pair, Relatives
from fragindex.training.tetramers import fit_clusters, shape_counts, tetramer_shapes
from fragindex.work import Progress, in_order, silent, thread_count

FEWEST_UNRELATED, FEWEST_REMOTE = 200, 20  # pairs
LENGTH_KEPT = 0.998  # of the vectors' squared length, on average, when an index keeps their likeliest classes alone

logger = logging.getLogger("fragindex")


@dataclass(frozen=True)
class Trained:
    folder: Path
    report: dict[str, Any]  # as in model.json
    skipped: int
    reasons: list[str]  # of the first that were skipped


def training_fragments(chains: Iterable[Chain], size: int) -> Fragments:
    """Unbroken, and of known amino acids."""
    pieces = [fragments_of(letters_of(chain.sequence), chain.backbone, size)[1] for chain in chains]
    fragments = Fragments(*map(np.concatenate, zip(*pieces, strict=True)))
    return fragments.take(fragments.words.max(1) < UNKNOWN)


def classic_method(mixture: Mixture) -> Method:
    return Method(lambda chain: class_vectors(mixture, chain, letters_of(chain.sequence)))


def classes_to_keep(vectors: Bytes) -> int:
    squares = np.sort(vectors.astype(float) ** 2, axis=1).sum(0)[::-1]
    return int(np.searchsorted(squares.cumsum(), LENGTH_KEPT * squares.sum())) + 1


@dataclass(frozen=True)
class Trainer:
    chains: list[Chain]
    options: TrainOptions
    folder: Path
    mapper: Mapper
    progress: Progress

    def _rng(self, stage: str) -> np.random.Generator:
        """One for each stage, so that an option of one leaves the others as they were."""
        return np.random.default_rng([self.options.seed, *stage.encode()])

    def _pairs(self, labels: Mapping[str, str]) -> tuple[list[Trial], list[Pair]]:
        self.progress("comparing shapes", 0, None)
        relatives = Relatives(self.chains)
        trials = draw_trials(relatives, labels, self._rng("trials"), self.progress)
        if (count := sum(int(trial.unrelated.sum()) for trial in trials)) < FEWEST_UNRELATED:
            raise InputError(
                f"E-values need {FEWEST_UNRELATED} pairs of unrelated chains, and these {len(self.chains)} chains "
                f"give {count}. Add structures of other folds."
            )
        pairs = relatives.remote_pairs(self._rng("pairs"), self.progress)
        if len(pairs) < FEWEST_REMOTE:
            logger.warning(f"Gap costs keep their starting values: {len(pairs)} remote pairs are too few to fit them.")
        return trials, pairs

    def _write_stc(self) -> dict[str, Any]:
        tetramers, groups = tetramer_shapes(self.chains), PUBLISHED_GROUPS
        if most := self.options.most_groups:
            groups = search_alphabet(*tetramers, most, self._rng("alphabet"), self.progress)
        counts, clusters = shape_counts(*tetramers, groups), self.options.clusters
        if (seen := np.count_nonzero(counts.any(1))) < clusters:
            raise InputError(f"{seen} reduced tetramers are too few for {clusters} clusters. Add structures.")
        self.progress("tetramer clusters", 0, None)
        stc = fit_clusters(*tetramers, groups, clusters, self.options.seed)
        np.savez_compressed(self.folder / "stc.npz", **vars(stc))
        return {"tetramers": int(counts.sum()), "information": mutual_information(counts)}

    def _write_classes(self, name: str, fragments: Fragments, pairs: list[Pair]) -> dict[str, Any]:
        search = ClassSearch(name, self.options.torsion_error, self._rng(name), self.mapper, self.progress)
        mixture, evidence = search.fit(fragments, self.options.classes, self.options.starts)
        alignments = Alignments(self.chains, pairs, method := classic_method(mixture))
        enough = len(pairs) >= FEWEST_REMOTE
        costs, *penalties = fit_costs(alignments, self.progress) if enough else (alignments.costs_at(START),)
        kept = classes_to_keep(np.concatenate([method.vectors(chain) for chain in self.chains[:100]]))
        arrays = {field.name: getattr(mixture, field.name) for field in fields(mixture)}
        np.savez_compressed(self.folder / f"classes-{name}.npz", costs=np.array(costs), kept=kept, **arrays)
        return {"evidence": evidence, **dict(zip(("fitted_cost", "tested_cost"), penalties, strict=False))}

    def _write_judges(self, trials: list[Trial]) -> None:
        model = ClassicModel(self.folder)
        unrelated, kinship = np.concatenate([t.unrelated for t in trials]), np.concatenate([t.kinship for t in trials])
        for name, scoring in model.scorings.items():
            evidence = trial_evidence(model, scoring, self.chains, trials, self.mapper, self.progress)
            judge = vars(fit_judge(evidence, unrelated, kinship))
            arrays = {f"{stage}.{field}": values for stage in ("first", "last") for field, values in judge.items()}
            np.savez_compressed(self.folder / f"judges-{name}.npz", **arrays)

    def write(self, labels: Mapping[str, str]) -> dict[str, Any]:
        (trials, pairs), stc = self._pairs(labels), self._write_stc()
        fragments = training_fragments(self.chains, self.options.k)
        if not len(fragments.words):
            raise InputError(f"No chain has {self.options.k} bonded, known amino acids in a row.")
        np.savez_compressed(self.folder / "torsions.npz", histogram=torsion_histogram(fragments.torsions))
        classes = {name: self._write_classes(name, fragments, pairs) for name in ENCODINGS}
        self._write_judges(trials)
        return {
            "chains": len(self.chains),
            "labelled": sum(chain.name in labels for chain in self.chains),
            "fragments": len(fragments.words),
            "remote_pairs": len(pairs),
            "unrelated_pairs": sum(int(trial.unrelated.sum()) for trial in trials),
            "stc": stc,
            **classes,
        }


def _check_corpus(corpus: Corpus, labels: Mapping[str, str]) -> None:
    if not corpus.chains:
        cause = corpus.reasons[0] if corpus.reasons else "the sources hold no structures"
        raise InputError(f"There is nothing to train on ({cause}).")
    if labels and not any(chain.name in labels for chain in corpus.chains):
        raise InputError(
            f"No label, such as {next(iter(labels))}'s, is of a training chain, such as {corpus.chains[0].name}."
        )


def train(
    folder: str | os.PathLike[str],
    sources: Source | Iterable[Source],
    *,
    labels: str | os.PathLike[str] | Mapping[str, str] | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Trained:
    """Fit a classic model to files, folders, archives or chains. `choices` are the fields of `TrainOptions`."""
    options, workers, place = TrainOptions(**choices), thread_count(threads), Path(folder).expanduser().resolve()
    known = read_labels(os.fspath(labels)) if isinstance(labels, str | os.PathLike) else labels or {}
    listed = [sources] if isinstance(sources, str | os.PathLike | Chain) else sources
    with staged(place) as new, ThreadPoolExecutor(workers) as pool:
        corpus = read_corpus(listed, options.k, options.seed, progress)
        _check_corpus(corpus, known)
        trainer = Trainer(corpus.chains, options, new, partial(in_order, pool, ahead=2 * workers), progress)
        report = {"kind": "classic", "options": asdict(options), "usable": corpus.usable, **trainer.write(known)}
        (new / "model.json").write_text(json.dumps(report, indent=1) + "\n", "utf-8")
    return Trained(place, report, corpus.skipped, corpus.reasons)
