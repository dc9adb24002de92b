"""Fit a context model's judges and their E-values, on the folds that were held back from its network."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from fragindex.accuracy.lineage import KINDRED, SUPERFAMILY, UNRELATED
from fragindex.arrays import Floats, Integers
from fragindex.encoded import PROFILE, PROFILE_LENGTH, Encoded, end_to_end
from fragindex.kernels.codes import packed
from fragindex.kernels.evidence import ORDER, PARTS, SIZES, STEP, WIDTH
from fragindex.kernels.gotoh import best_scores, whole_boxes
from fragindex.models.judge import Judge
from fragindex.models.loading import load_model
from fragindex.models.model import Model, Scoring
from fragindex.search.background import Background, refined_evidence
from fragindex.search.screening import first_evidence
from fragindex.search.stages import prepare
from fragindex.training.calibration import fit_stretch, fit_tail
from tools.domains import held_labels, read_domains
from tools.recipes.trials import Chains, Trial, trials

# Of each query's targets, so many of the likeliest are taken, and so many of the others stand for them all.
ALIGNED, REFINED = (500, 200), (200, 30)
HELD_WEIGHT = 3  # users' indexes hold more unseen folds than the train split does
CATH_WEIGHT = 0.15  # its topologies part look-alikes more often than SCOPe's folds, and would fill the whole tail
TRUST, PACE = 3.0, 0.45
HIDDEN, DECAY, SEEDS = 32, 0.3, 5
LEANING = 0.65  # less than all of the background, as so few decoys measure it roughly, and some may be kin


@dataclass(frozen=True)
class Sample:
    """A row for each query, and a column for each target that was taken."""

    targets: Integers
    evidence: Floats
    relations: Integers
    weights: Floats  # how many pairs each stands for
    relatives: Integers  # how many targets of that relation the query has in all
    tables: Integers  # of the ranges; zeros until they are traced
    backgrounds: np.ndarray  # one for each query

    def levels(self, judge: Judge) -> Floats:
        """The background of each pair."""
        pairs = zip(self.backgrounds, self.tables, strict=True)
        return np.stack([background.under(background.levels(judge), table) for background, table in pairs])


def _taken(
    likeness: Floats, weights: Floats, counts: tuple[int, int], rng: np.random.Generator
) -> tuple[Integers, Floats]:
    order = np.argsort(-likeness, kind="stable")
    top, rest = order[: counts[0]], order[counts[0] :]
    some = rng.choice(rest, counts[1], p=weights[rest] / weights[rest].sum())
    return np.concatenate((top, some)), np.concatenate(
        (weights[top], np.full(counts[1], weights[rest].sum() / counts[1]))
    )


class Searches:
    def __init__(self, model: Model, scoring: Scoring, made: list[Trial]) -> None:
        self.scoring, self.decoys, self.rng = scoring, model.decoys, np.random.default_rng(0)

        def encoded(chains: Chains, encoding: str) -> list[Encoded]:
            return model.encode(chains.chains, [model.letters(chain, 0) for chain in chains.chains], encoding)

        packing, stored = model.stored(True)[scoring.target_encoding], {}
        for targets in {id(trial.targets): trial.targets for trial in made}.values():
            stored[id(targets)] = packed(end_to_end(encoded(targets, scoring.target_encoding)), packing.coding)
        self.pairs = [
            (trial, number, query, stored[id(trial.targets)])
            for trial in made
            for number, query in enumerate(encoded(trial.queries, scoring.query_encoding))
        ]
        self.names = np.array([trial.name for trial, *_ in self.pairs])

    def aligned(self) -> Sample:
        rows, keys = [], {}
        for trial, number, query, targets in self.pairs:
            if id(targets) not in keys:
                keys[id(targets)] = targets.keys[:, :PROFILE].astype(np.float32)
            cosines = (keys[id(targets)] @ query.keys[:, :PROFILE].T.astype(np.float32)).max(1)
            weights = np.where(trial.held[trial.targets.members].any(1), HELD_WEIGHT, 1.0)
            likeness = np.maximum.reduceat(cosines, targets.part_starts[:-1]) / PROFILE_LENGTH**2
            ready, relations = prepare(query, self.scoring), trial.relations(number)
            if whole := self.scoring.prefilters[0] == "none":
                scores = best_scores(ready.rows, targets, np.arange(len(likeness)), self.scoring.stride)
                likeness += 2 * np.log(scores + 2 * STEP) - 0.4 * np.log(np.diff(targets.starts))
            chains, weights = _taken(likeness, weights, ALIGNED, self.rng)
            relatives = np.bincount(relations)[relations[chains]]
            evidence, table = (
                first_evidence(ready, targets, chains, self.scoring.stride, whole),
                np.zeros((len(chains), 3), np.int32),
            )
            background = Background.of(ready, self.decoys, self.scoring.stride)
            rows.append((chains, evidence, relations[chains], weights, relatives, table, background))
        return Sample(*map(np.stack, zip(*rows, strict=True)))

    def refined(self, first: Sample, judge: Judge) -> Sample:
        rows = []
        for n, (_, _, query, targets) in enumerate(self.pairs):
            taken, weights = _taken(judge.weigh(first.evidence[n])[0], first.weights[n], REFINED, self.rng)
            chains, ready = first.targets[n, taken], prepare(query, self.scoring)
            boxes = whole_boxes(ready.rows, targets, chains)
            table, evidence = refined_evidence(ready, targets, boxes, first.evidence[n, taken])
            relations, relatives = first.relations[n, taken], first.relatives[n, taken]
            background = first.backgrounds[n].refined(ready, self.decoys, judge)
            rows.append((chains, evidence, relations, weights, relatives, table[:, :3], background))
        return Sample(*map(np.stack, zip(*rows, strict=True)))


def fit_network(sample: Sample, steps: int = 600, say: float = 0.5, seed: int = 0) -> dict[str, Floats]:
    """A relative has to outrank its own query's false hits, and those of all queries.

    `say` is the weight of the plain score against the lengths, beside the network's verdict.
    """
    flat = sample.evidence.reshape(-1, WIDTH)
    limits, mean, spread = np.quantile(flat, [0.0005, 1], axis=0), flat.mean(0), flat.std(0)
    scale = np.where(spread > 1e-4, 1 / (spread + 1e-9), 0).astype(np.float32)
    x = torch.from_numpy((sample.evidence.clip(*limits).astype(np.float32) - mean) * scale)
    relations, weights = torch.from_numpy(sample.relations), torch.from_numpy(sample.weights).float()
    false = torch.where(relations == UNRELATED, (weights / weights.sum(1, keepdim=True) * 10_000).log(), -1e4)
    worth = torch.tensor([0.5, 1, 0.5, 0, 0])[relations.long()] / torch.from_numpy(sample.relatives).float() ** 0.75
    torch.manual_seed(seed)
    hidden, bent, plain = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, 2, bias=False), nn.Linear(WIDTH, 2)
    groups = [{"params": plain.parameters(), "weight_decay": 0.01}, {"params": [*hidden.parameters(), bent.weight]}]
    optimiser = torch.optim.AdamW(groups, weight_decay=DECAY)
    for step in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = 0.03 * (1 - step / steps)
        some = torch.randint(len(x), (96,))
        batch = x[some]
        verdicts, odds = (plain(batch) + bent(hidden(batch).relu())).unbind(2)
        own = (verdicts + false[some]).logsumexp(1, keepdim=True)
        pooled = own.flatten().logsumexp(0) - np.log(len(some))
        missed = sum((softplus(bar - verdicts) / 2).log1p() * 2 for bar in (own, pooled))
        kin = binary_cross_entropy_with_logits(odds, (relations[some] <= SUPERFAMILY).float(), reduction="none")
        share = weights[some] / torch.where(weights[some] <= HELD_WEIGHT, weights[some], 1)
        ((worth[some] * missed).sum() / worth[some].sum() + 0.02 * (share * kin).sum() / len(some)).backward()
        optimiser.step()
        optimiser.zero_grad()
    first, second, direct = (layer.weight.detach().numpy().T for layer in (hidden, bent, plain))
    first, direct = first * scale[:, None], direct * scale[:, None]
    # A hundred folds teach the network their quirks, so the plain score has a say of its own.
    prior = np.zeros(WIDTH, np.float32)
    prior[[SIZES + 1, SIZES + 2, PARTS + 1, PARTS + 2]], prior[[PARTS, PARTS + 4]] = -0.1, (0.1, -0.02)
    prior[[SIZES, ORDER]] = (0.7, 0.2) if scale[ORDER] else (1, 0)
    with torch.no_grad():
        learned = (plain(x[::4]) + bent(hidden(x[::4]).relu()))[..., 0].std(1).mean().item()
    direct[:, 0] += say * prior * learned / (sample.evidence[::4] @ prior).std(1).mean()
    arrays = {
        "limits": limits,
        "hidden": first,
        "hidden_bias": hidden.bias.detach().numpy() - mean @ first,
        "out": np.concatenate((direct, second)).T,
        "out_bias": plain.bias.detach().numpy() - mean @ direct,
    }
    return {name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items()}


def averaged(networks: list[dict[str, Floats]]) -> dict[str, Floats]:
    """One network with all their hidden units, whose verdict is the mean of theirs."""
    each = {name: [network[name] for network in networks] for name in networks[0]}
    direct, bent = np.split(np.stack(each["out"]), [WIDTH], axis=2)
    return {
        "limits": each["limits"][0],
        "hidden": np.hstack(each["hidden"]),
        "hidden_bias": np.hstack(each["hidden_bias"]),
        "out": np.hstack((direct.mean(0), *bent / len(networks))),
        "out_bias": np.mean(each["out_bias"], 0),
    }


def calibrated(network: dict[str, Floats], sample: Sample, names: np.ndarray, leaning: float = LEANING) -> Judge:
    """Each query counts alike, whatever the size of its index."""
    false, usual = sample.relations == UNRELATED, (names != "short")[:, None]
    weights = sample.weights / (sample.weights * false).sum(1, keepdims=True)
    weights *= np.where(names == "CATH", CATH_WEIGHT, 1)[:, None]
    judge = Judge(**network, tail=np.zeros((2, 2)), stretch=np.zeros(1, np.float32), leaning=leaning)
    levels = sample.levels(judge)
    judge = replace(judge, usual=levels.mean())
    verdicts = judge.set_against(np.stack([judge.verdicts(e)[:, 0] for e in sample.evidence]), levels)
    tail = fit_tail(verdicts[false & usual], weights[false & usual])
    stretch = fit_stretch(np.interp(verdicts[false], *tail), sample.evidence[false], weights[false])
    return replace(judge, tail=tail, stretch=stretch)


def report(title: str, judge: Judge, sample: Sample, names: np.ndarray) -> None:
    nats = np.stack([judge.weigh(*pair)[0] for pair in zip(sample.evidence, sample.levels(judge), strict=True)])
    false = sample.relations == UNRELATED
    ahead = nats > np.where(false, nats, np.log(1e4 / 10)).max(1, keepdims=True)
    rates = sample.weights * false / (sample.weights * false).sum(1, keepdims=True)
    print(
        f"{title}: share of relatives above the first false hit; false hits among 10,000 at E = 0.01, 0.1, 1, 10, 1000"
    )
    for name in dict.fromkeys(names):
        own = names == name
        levels = [(sample.relations == level)[own] for level in range(KINDRED)]
        shares = [(here * ahead[own] / sample.relatives[own]).sum() / max(here.any(1).sum(), 1) for here in levels]
        counts = [(rates * (nats > np.log(1e4 / e)))[own].sum(1).mean() * 1e4 for e in (0.01, 0.1, 1, 10, 1000)]
        print(
            f"  {name:18}",
            *(f"{share:.3f}" for share in shares),
            " |",
            *(f"{count:.3g}" for count in counts),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path)
    parser.add_argument("cath", type=Path)
    parser.add_argument("model", type=Path, help="the model's folder")
    parser.add_argument("scorings", nargs="+", choices=("combined", "structure"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    tables, model = [read_domains(options.scope), read_domains(options.cath)], load_model(options.model)
    made = trials(*tables, held_labels(*tables))
    for name in options.scorings:
        searches, arrays = Searches(model, model.scoring(name, True, True), made), {}
        sample = searches.aligned()
        for stage in ("first", "last"):
            networks = [fit_network(sample, seed=seed) for seed in range(SEEDS if stage == "last" else 1)]
            judge = calibrated(averaged(networks), sample, searches.names)
            judge = replace(judge, trust=TRUST, pace=PACE) if stage == "last" else judge
            report(f"{name}, {stage} judge", judge, sample, searches.names)
            arrays |= {f"{stage}.{field}": values for field, values in vars(judge).items()}
            sample = searches.refined(sample, judge) if stage == "first" else sample
        np.savez_compressed(options.model / f"judges-{name}.npz", **arrays)


if __name__ == "__main__":
    main()
