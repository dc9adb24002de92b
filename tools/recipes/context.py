"""Train the context network and its alignment costs.

Three losses: a residue picks its superposed partner out of the batch; a domain picks its relatives by alignment
score, with gradients along the best paths; and it picks them by profile. Partners come from the aligner itself.
"""

import argparse
import random
import time
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, softplus

from fragindex.accuracy.lineage import FOLD, KINDRED, LEVELS, SUPERFAMILY, Lineages
from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import PLAIN, Encoded
from fragindex.kernels.gotoh import Rows, best_scores, lay_out
from fragindex.kernels.jit import OPTIONS
from fragindex.kernels.paths import BLOCK_CELLS, Guide, best_path, plain_path, whole_band
from fragindex.kernels.superposition import move, paired_points, squared_distances, superpose
from fragindex.models.network import CENTRE, UNIT, Network, class_bytes, graph_of
from fragindex.readers.matrices import blosum62
from tools.domains import Domain, held_labels, read_domains
from tools.recipes.examples import FOLDS, MEMBERS, Example, Sampler
from tools.recipes.gradients import Trainable

# Training sees few long chains, in which lower costs string chance matches together. Chosen on held folds, fused.
OFFSET, EXTENSION = 0.375, 0.05  # taken off every pair's cosine, and for each further residue of a gap
DROPPED, BACKWARDS = 0.15, 0.3  # shares of the hidden layers' outputs, and of the batches
FLOOR = 2.0  # added to a score before its logarithm
ANCHORS = 256  # residues that pick a partner, from each member of the folds
LONGEST = 420  # residues; longer domains cost much and are few


@numba.njit(**OPTIONS)
def _paths(query: Rows, vectors: Bytes, letters: Bytes, starts: Integers, own: int) -> tuple[Integers, Integers]:
    """Rows of (chain, query residue, target residue), and of (pairs, gaps, extensions), for the chains after `own`."""
    pairs, counts, used = np.empty((len(vectors), 3), np.int64), np.zeros((len(starts) - 1, 3), np.int64), 0
    for chain in range(own + 1, len(starts) - 1):
        a, b = starts[chain], starts[chain + 1]
        path = plain_path(query, vectors[a:b], letters[a:b])
        counts[chain, 0] = len(path)
        for k in range(len(path)):
            pairs[used, 0], pairs[used, 1], pairs[used, 2] = chain, starts[own] + path[k, 0], a + path[k, 1]
            used += 1
            for side in range(2 if k else 0):
                skipped = path[k, side] - path[k - 1, side] - 1
                counts[chain, 1] += skipped > 0
                counts[chain, 2] += max(skipped - 1, 0)
    return pairs[:used], counts


def partners(query: Rows, query_ca: Floats, vectors: Bytes, letters: Bytes, ca: Floats) -> Integers:
    """Pairs within 4 Å after superposing and realigning twice; none if too few lie so close."""
    nothing, reach = (np.empty(0, np.uint8), np.empty(0, np.int16)), 4.0
    guide = Guide(np.empty((0, 3), np.float32), 0.0, reach, 0, *nothing)
    for _ in range(3):
        path = best_path(query, vectors, letters, guide, whole_band(query, len(letters)), BLOCK_CELLS)[1]
        if len(path) < 5:
            return path[:0]
        points = paired_points(query_ca, path, 0), paired_points(ca, path, 1)
        motion = superpose(*points, reach, 2, 3)[1]
        guide = Guide(move(ca, motion), 2.0 * UNIT, reach, round(0.2 * UNIT), *nothing)
    close = path[squared_distances(*points, motion) < reach**2]
    return close if len(close) > 0.42 * min(len(query_ca), len(ca)) + 6 else path[:0]


class Scoring(nn.Module):
    """What is learned beside the network, in units of one cosine."""

    def __init__(self, background: Floats) -> None:
        super().__init__()
        self.blosum = torch.tensor(blosum62()[:UNKNOWN, :UNKNOWN]).float()
        self.background = torch.from_numpy(background).float()
        self.changes = nn.Parameter(torch.zeros(UNKNOWN, UNKNOWN))
        start = {"blosum": 0.04, "opening": 0.5, "extension": EXTENSION, "residue": 10, "score": 6, "length": 1}
        self.logs = nn.ParameterDict({name: torch.tensor(float(value)).log() for name, value in start.items()})

    def __getitem__(self, name: str) -> torch.Tensor:
        return self.logs[name].exp()

    def substitutions(self) -> torch.Tensor:
        """Each row averages zero over usual compositions, and an unknown residue scores zero."""
        scores = self["blosum"] * (self.blosum + self.changes + self.changes.T)
        means = scores @ self.background
        return nn.functional.pad(scores - means - means[:, None] + means @ self.background, (0, 1, 0, 1))

    def arrays(self) -> dict[str, np.ndarray]:
        with torch.no_grad():
            return {
                "substitutions": ((self.substitutions() - OFFSET) * UNIT).round().numpy().astype(np.int16),
                "gaps": np.array([max(round(UNIT * self[name].item()), 1) for name in ("opening", "extension")]),
            }

    def logits(self, scores: torch.Tensor, lengths: torch.Tensor, commonness: torch.Tensor) -> torch.Tensor:
        """`lengths` and `commonness` are summed over a pair's two sides, the lengths as logarithms."""
        return self["score"] * (scores.clamp(min=0) + FLOOR).log() - self["length"] * lengths - commonness


class Search:
    """A plain search of whole domains with the network as it stands: it finds rivals, and measures progress."""

    def __init__(self, domains: list[Domain], network: Network, scoring: Scoring) -> None:
        self.lineages, self.scoring, self.costs = Lineages([d.label for d in domains]), scoring, scoring.arrays()
        self.domains, self.listed = domains, np.flatnonzero([d.representative for d in domains])
        self.place = dict(zip(self.listed.tolist(), range(len(self.listed)), strict=True))
        vectors, means = [], []
        for batch in np.array_split(self.listed, len(self.listed) // 8):
            graph = graph_of([domains[n].ca for n in batch])
            scores, traits = network.residues(graph)
            vectors.append(class_bytes(network.deviations(scores)))
            means += [piece.mean(0) for piece in np.split(traits, graph.starts[1:-1])]
        self.vectors, self.letters = np.concatenate(vectors), np.concatenate([domains[n].letters for n in self.listed])
        self.starts = np.cumsum([0, *(len(domains[n].ca) for n in self.listed)])
        self.encoded = Encoded(self.vectors, PLAIN, self.letters, None, self.starts, None, None, None, None)
        self.lengths = np.log(np.diff(self.starts))
        self.profiles, self.commonness = network.parts(np.stack(means))

    def rank(self, number: int, candidates: int, barred_folds: list[int]) -> Integers:
        own, domain = self.place[number], self.domains[number]
        cosines = self.profiles @ self.profiles[own] - 9 * np.isin(
            self.lineages.groups[KINDRED, self.listed], barred_folds
        )
        nearest = np.argpartition(-cosines, candidates)[:candidates]
        vectors = self.vectors[self.starts[own] : self.starts[own + 1]]
        query = lay_out(vectors, domain.letters, domain.ca, CENTRE, self.costs["substitutions"], *self.costs["gaps"])
        scores = best_scores(query, self.encoded, nearest) / UNIT
        with torch.no_grad():
            logits = self.scoring.logits(
                *map(torch.from_numpy, (scores, self.lengths[nearest], self.commonness[nearest]))
            )
        return self.listed[nearest[np.argsort(-logits.numpy())]]

    def rival(self, number: int, barred_folds: list[int]) -> int:
        return int(self.rank(number, 48, barred_folds)[random.randrange(4)]) if number in self.place else number

    def report(self, queries: list[int]) -> str:
        shares = np.nanmean([self.lineages.sensitivity(q, self.rank(q, 400, [])) for q in queries], 0)
        return "  ".join(f"{level} {share:.3f}" for level, share in zip(LEVELS, shares, strict=True))


def losses(
    network: Trainable, scoring: Scoring, examples: list[Example], relation: Integers
) -> dict[str, torch.Tensor]:
    graph, count = graph_of([example.ca for example in examples]), len(examples)
    starts, costs = graph.starts, scoring.arrays()
    class_scores, traits = network.residues(graph)
    deviations = network.deviations(class_scores.float())
    vectors, letters = class_bytes(deviations.detach().numpy()), np.concatenate([e.letters for e in examples])
    if random.random() < 0.3:  # shape alone must do, too
        letters[:] = UNKNOWN
    own = [slice(start + example.first, start + example.end) for start, example in zip(starts, examples, strict=False)]
    ca = np.concatenate([example.ca for example in examples])

    def rows(span: slice) -> Rows:
        return lay_out(vectors[span], letters[span], ca[span], CENTRE, costs["substitutions"], *costs["gaps"])

    residue = torch.zeros(())
    for member in range(MEMBERS):
        other = (member + 1) % MEMBERS * FOLDS
        spans = zip(own[member * FOLDS :], own[other : other + FOLDS], strict=False)
        found = [
            partners(rows(a), ca[a], vectors[b], letters[b], ca[b]) + np.array([a.start, b.start]) for a, b in spans
        ]
        pairs = torch.from_numpy(np.concatenate([np.random.permutation(pairs)[:60] for pairs in found]))
        ours, theirs = pairs[torch.randperm(len(pairs))[:ANCHORS]].T
        logits = scoring["residue"] * deviations[ours] @ deviations[starts[other] : starts[other + FOLDS]].T
        residue += cross_entropy(logits, theirs - starts[other], reduction="sum") / (ANCHORS * MEMBERS)

    shares = np.zeros((count, len(ca)), np.float32)  # a search's parts do not end just where domains do
    for n, span in enumerate(own):
        slack = ((span.stop - span.start) * 0.3 * np.random.uniform(-1, 1, 2) ** 3).astype(int)
        first, end = max(span.start + slack[0], starts[n]), min(span.stop + slack[1], starts[n + 1])
        shares[n, first:end] = 1 / (end - first)
    profiles, commonness = network.parts((torch.from_numpy(shares).to(traits.dtype) @ traits).float())

    traced = [_paths(rows(slice(*starts[n : n + 2])), vectors, letters, starts, n) for n in range(count)]
    cell = torch.from_numpy(np.concatenate([n * count + pairs[:, 0] for n, (pairs, _) in enumerate(traced)]))
    ours, theirs = torch.from_numpy(np.concatenate([pairs[:, 1:] for pairs, _ in traced]).T.copy())
    codes = torch.from_numpy(letters).long()
    gains = (deviations.index_select(0, ours) * deviations.index_select(0, theirs)).sum(1)
    gains = gains + scoring.substitutions().flatten().index_select(0, codes[ours] * (UNKNOWN + 1) + codes[theirs])
    prices = torch.stack([torch.tensor(OFFSET), scoring["opening"], scoring["extension"]])
    scores = torch.zeros(count * count).index_add(0, cell, gains).view(count, count)
    scores = scores - torch.from_numpy(np.stack([counts for _, counts in traced])).float() @ prices
    lengths = torch.from_numpy(np.log(np.diff(starts))).float()
    logits = scoring.logits(scores + scores.T, lengths + lengths[:, None], commonness + commonness[:, None])

    false = torch.from_numpy(relation > KINDRED)
    weight = torch.from_numpy(((relation <= SUPERFAMILY) + 0.5 * (relation == FOLD)) * (1 - np.eye(count))).float()
    bar = logits.masked_fill(~false, -1e4).logsumexp(1, keepdim=True)
    pooled = bar.logsumexp(0) - np.log(count)  # one cut-off has to serve all queries
    # A search has many more unrelated chains than a batch, hence the margin; hopeless pairs are let go.
    missed = sum(share * (softplus(level + 2 - logits) / 4).log1p() * 4 for share, level in ((0.7, bar), (0.3, pooled)))
    cosines = 10 * profiles.float() @ profiles.float().T
    unseen = softplus(cosines.masked_fill(~false, -1e4).logsumexp(1, keepdim=True) - cosines)
    itself = torch.eye(count, dtype=torch.bool)
    taught = cross_entropy(
        cosines.masked_fill(itself, -1e4), (logits.detach() / 2).masked_fill(itself, -1e4).softmax(1)
    )
    return {
        "residue": 0.6 * residue,
        "ranking": (weight * missed).sum() / weight.sum(),
        "profile": 0.25 * (weight * unseen).sum() / weight.sum() + 0.25 * taught,
        "drift": 3 * deviations.mean(0).square().sum(),  # a direction common to all would undo the offset
    }


def samplers_of(tables: list[list[Domain]], held: set[str]) -> list[Sampler]:
    return [Sampler([d for d in table if d.label not in held and 30 <= len(d.ca) <= LONGEST]) for table in tables]


def background(domains: list[Domain]) -> Floats:
    counts = np.bincount(np.concatenate([d.letters for d in domains]))[:UNKNOWN]
    return counts / counts.sum()


class Cycle(NamedTuple):
    """The rate of learning rises to its peak and falls to nothing."""

    steps: int
    peak: float
    from_cath: float  # the share of batches


CYCLES = Cycle(12000, 3e-3, 0.3), Cycle(8000, 1.5e-3, 0.5)


def train(network: Trainable, scoring: Scoring, tables: list[list[Domain]], held: set[str], cycle: Cycle) -> None:
    samplers, steps, rng = samplers_of(tables, held), cycle.steps, np.random.default_rng(cycle.steps)
    scoring.logs["extension"].requires_grad_(False)
    inner = {name for name in network.weights if name.split(".")[-1] in ("ends", "up", "down", "traits", "summary")}
    outer = [value for name, value in network.weights.items() if name not in inner]
    optimisers = [
        torch.optim.Muon([network.weights[n] for n in sorted(inner)], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([*outer, *scoring.parameters()], betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]
    listed = [d for d in tables[0] if d.representative]
    tuning = [n for n, d in enumerate(listed) if d.label in held]
    rivals, log, begun = [None] * len(samplers), [], time.monotonic()
    for step in range(1, steps + 1):
        table = int(random.random() < cycle.from_cath)
        sampler = samplers[table]
        batch = sampler.batch(rivals[table]).ravel()
        examples = [sampler.example(number, rng) for number in batch]
        if random.random() < BACKWARDS:
            examples = [example.backwards() for example in examples]
        parts = losses(network, scoring, examples, sampler.lineages.relation(batch[:, None], batch))
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_([*network.weights.values(), *scoring.parameters()], 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = cycle.peak * min(step / 100, 1, (1 - step / steps) / 0.8 + 0.005)
            optimiser.step()
            optimiser.zero_grad()
        log.append([part.item() for part in parts.values()])
        if step % 2500 == 0 or step in (500, steps):
            plain = Network(network.arrays())
            rivals = [Search(sampler.domains, plain, scoring).rival for sampler in samplers] if step < steps else []
            print(
                f"step {step}, {time.monotonic() - begun:.0f} s:",
                dict(zip(parts, np.mean(log[-300:], 0).round(3).tolist(), strict=True)),
            )
            print("  ", {name: round(scoring[name].item(), 3) for name in scoring.logs})
            print("   held folds:", Search(listed, plain, scoring).report(tuning), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path)
    parser.add_argument("cath", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--float32", action="store_true", help="faster on processors without bfloat16 instructions")
    options = parser.parse_args()
    random.seed(0), np.random.seed(0), torch.manual_seed(0)
    torch.set_num_threads(1)
    tables = [read_domains(options.scope), read_domains(options.cath)]
    held, network = held_labels(*tables), Trainable(torch.float32 if options.float32 else torch.bfloat16, DROPPED)
    scoring = Scoring(background(samplers_of(tables, held)[0].domains))
    for cycle in CYCLES:
        train(network, scoring, tables, held, cycle)
        np.savez_compressed(options.out, **network.arrays(), **scoring.arrays())


if __name__ == "__main__":
    main()
