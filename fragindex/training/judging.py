"""E-values for the classic model: a score is weighed against what unrelated chains of the same lengths reach."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fragindex.accuracy.lineage import SUPERFAMILY, UNRELATED, Lineages
from fragindex.alphabet import letters_of
from fragindex.arrays import Flags, Floats, Integers
from fragindex.chain import Chain
from fragindex.encoded import Encoded, end_to_end
from fragindex.kernels.codes import packed
from fragindex.kernels.dense import COLUMNS
from fragindex.kernels.evidence import SIZES, WIDTH
from fragindex.models.judge import Judge
from fragindex.models.model import Model, Scoring
from fragindex.search.screening import first_evidence
from fragindex.search.stages import prepare
from fragindex.training.calibration import fit_stretch, fit_tail
from fragindex.training.expectation import Mapper
from fragindex.training.relatives import Relatives
from fragindex.work import Progress

QUERIES, TARGETS, POOL = 2000, 250, 3000  # each query meets so many random targets, from so many chains
CUT_EVERY, CUT_LENGTHS = 6, (10, 40)  # some queries are cut to peptides, which no training chain is as short as
QUANTILE = 0.99  # of chance scores; the tail depends on the lengths otherwise than the mean does
# Over 1 and the two log lengths. Chance scores follow the shorter chain, so the line bends with the lengths' ratio.
BENDS = np.array([[0, 1, -1], [-0.7, 1, -1], [-0.7, -1, 1], [-np.log(100), 1, 0], [-np.log(100), 0, 1]]).T
FAR = 1e3  # no figure of the evidence comes near this, so none is clipped


class Trial(NamedTuple):
    query: Chain
    targets: Integers
    unrelated: Flags
    kinship: Floats  # the probability of sharing a superfamily


def _cut(chain: Chain, rng: np.random.Generator) -> Chain:
    length = min(int(rng.integers(*CUT_LENGTHS)), len(chain))
    return chain.take(rng.integers(len(chain) - length + 1) + np.arange(length), chain.name)


def draw_trials(
    relatives: Relatives, labels: Mapping[str, str], rng: np.random.Generator, progress: Progress
) -> list[Trial]:
    """Random pairs. Where both chains have a label, that tells if they are related; elsewhere their shapes do."""
    chains, trials = relatives.chains, []
    lineages = Lineages([labels.get(chain.name, "") for chain in chains])
    labelled, pool = np.array([chain.name in labels for chain in chains]), rng.permutation(len(chains))[:POOL]
    for done, query in enumerate(rng.permutation(len(chains))[:QUERIES].tolist()):
        progress("unrelated pairs", done, min(QUERIES, len(chains)))
        targets = rng.permutation(pool[pool != query])[:TARGETS]
        relations, unknown = lineages.relation(query, targets), ~(labelled[query] & labelled[targets])
        unrelated, kinship = relations == UNRELATED, (relations <= SUPERFAMILY).astype(float)
        if unknown.any():
            kinship[unknown] = relatives.kinship(query, targets[unknown])
            unrelated[unknown] = kinship[unknown] == 0
        chain = chains[query] if (done + 1) % CUT_EVERY else _cut(chains[query], rng)
        trials.append(Trial(chain, targets, unrelated, kinship))
    return trials


def trial_evidence(
    model: Model, scoring: Scoring, chains: Sequence[Chain], trials: Sequence[Trial], mapper: Mapper, progress: Progress
) -> Floats:
    """As a search would find it, with the targets packed as an index packs them."""
    packing, pool = model.stored(True)[scoring.target_encoding], np.unique(np.concatenate([t.targets for t in trials]))

    def encoded(chain: Chain, encoding: str) -> Encoded:
        return model.encode([chain], [letters_of(chain.sequence)], encoding)[0]

    targets = end_to_end(
        [packed(encoded(chains[n], scoring.target_encoding), packing.coding, packing.kept) for n in pool]
    )

    def evidence(trial: Trial) -> Floats:
        query, rows = encoded(trial.query, scoring.query_encoding), np.searchsorted(pool, trial.targets)
        return first_evidence(prepare(query, scoring), targets, rows, scoring.stride, True)

    found: list[Floats] = []
    for rows in mapper(evidence, trials):
        progress(f"{scoring.name} E-values", len(found), len(trials))
        found.append(rows)
    return np.concatenate(found)


def _ridge(x: Floats, weights: Floats, y: Floats) -> Floats:
    return np.linalg.solve(x.T @ (x * weights[:, None]) + 1e-3 * np.eye(x.shape[1]), x.T @ (weights * y))


def chance_line(evidence: Floats) -> Floats:
    """The log score's QUANTILE, as factors of 1, the two log lengths, and the BENDS."""
    score, lengths = evidence[:, SIZES].astype(float), np.c_[np.ones(len(evidence)), evidence[:, SIZES + 1 : SIZES + 3]]
    x, weights = np.c_[lengths, (lengths @ BENDS).clip(0)], np.ones(len(score))
    for _ in range(40):
        line = _ridge(x, weights, score)
        excess = score - x @ line
        weights = np.where(excess > 0, QUANTILE, 1 - QUANTILE) / np.maximum(np.abs(excess), 1e-2)
    return line


def _odds_line(verdicts: Floats, kinship: Floats) -> Floats:
    """Logistic regression, by Newton's method. The penalty keeps it finite where no pair is related."""
    x, line = np.column_stack((np.ones(len(verdicts)), verdicts)), np.zeros(2)
    for _ in range(25):
        chance = 1 / (1 + np.exp(-np.clip(x @ line, -30, 30)))
        information = x.T @ (x * (chance * (1 - chance))[:, None]) + 0.02 * np.eye(2)
        line += np.linalg.solve(information, x.T @ (kinship - chance) - 0.02 * line)
    return line


def _linear_judge(line: Floats, odds: Floats) -> Judge:
    """Not yet calibrated. Its hidden units are the BENDS."""
    hidden, hidden_bias = np.zeros((WIDTH, COLUMNS), np.float32), np.zeros(COLUMNS, np.float32)
    verdict, bends = np.zeros(WIDTH + COLUMNS), BENDS.shape[1]
    hidden_bias[:bends], hidden[SIZES + 1 : SIZES + 3, :bends] = BENDS[0], BENDS[1:]
    verdict[SIZES : SIZES + 3], verdict[WIDTH : WIDTH + bends] = (1, *-line[1:3]), -line[3:]
    out = np.outer((1, odds[1]), verdict).astype(np.float32)
    bias = np.array((-line[0], odds[0] - odds[1] * line[0]), np.float32)
    limits = np.outer((-FAR, FAR), np.ones(WIDTH)).astype(np.float32)
    return Judge(limits, hidden, hidden_bias, out, bias, np.zeros((2, 2)), np.zeros(1, np.float32))


def fit_judge(evidence: Floats, unrelated: Flags, kinship: Floats) -> Judge:
    line, chance = chance_line(evidence[unrelated]), evidence[unrelated]
    verdicts, weights = _linear_judge(line, np.zeros(2)).verdicts(evidence)[:, 0], np.ones(len(chance))
    tail = fit_tail(verdicts[unrelated], weights)
    stretch = fit_stretch(np.interp(verdicts[unrelated], *tail), chance, weights)
    return replace(_linear_judge(line, _odds_line(verdicts, kinship)), tail=tail, stretch=stretch)
