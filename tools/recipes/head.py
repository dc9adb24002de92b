"""Train the head that predicts a sequence's classes and profile, against the structures of its relatives.

A residue picks its own and its partners' classes out of the background; a domain picks its relatives by alignment
score, among the structures that it is most easily confused with; and it picks them by profile.
"""

import copy
import random
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from fragindex.accuracy.lineage import FOLD, SUPERFAMILY, UNRELATED
from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.encoded import PROFILE, PROFILE_LENGTH, Encoded, end_to_end
from fragindex.kernels.gotoh import Rows, best_scores, lay_out
from fragindex.kernels.paths import plain_path
from fragindex.kernels.surroundings import EDGE_FEATURES, NEIGHBOURS
from fragindex.models.head import LEAN, Head
from fragindex.models.model import Scoring
from fragindex.models.network import CENTRE, SPREAD, UNIT, Graph, class_bytes
from fragindex.search.stages import prepare
from tools.domains import Domain
from tools.recipes import context
from tools.recipes.examples import Sampler
from tools.recipes.gradients import Trainable
from tools.recipes.readings import STEP

BATCH, DROPPED = 16, 0.2
ROUNDED = 128  # rows; PyTorch compiles a product anew for each shape
RELATIVES, NEAREST, ANY, RIVALS = 4, 48, 16, 5  # a query's targets; the rivals are the best of the nearest and any
AVERAGED = 0.65  # the share of the steps after which weights count towards their final mean
TUNING = 120  # steps
PARTNERS, BACKGROUND = 6, 384
RATE, DECAY = 4e-3, 0.1


class Targets:
    """Encoded domains of one classification."""

    def __init__(self, domains: list[Domain], encoded: list[Encoded], scoring: Scoring) -> None:
        """`scoring` aligns them with each other."""
        self.scoring, self.consensus = scoring, cache(self._consensus)
        self.domains, self.each, self.all = domains, encoded, end_to_end(encoded)
        self.sampler = Sampler(domains)
        self.lineages, self.numbers = self.sampler.lineages, np.arange(len(domains))
        wholes = [(one, one.parts[:, 2].argmax()) for one in encoded]
        self.profiles = torch.tensor(np.stack([one.keys[n, :PROFILE] for one, n in wholes])) / PROFILE_LENGTH
        self.commonness = torch.tensor([one.commonness[n] for one, n in wholes])
        self.lengths = torch.tensor(np.log(np.diff(self.all.starts))).float()

    def deviations(self, residues: Integers) -> torch.Tensor:
        return (torch.from_numpy(self.all.codes[residues]).float() - CENTRE) / SPREAD

    def relatives(self, number: int, count: int) -> Integers:
        """Drawn so that family, superfamily and fold each get their turn."""
        relation = self.lineages.relation(number, self.numbers)
        kin = np.flatnonzero((relation <= FOLD) & (self.numbers != number))
        shares = (np.array([0.7, 1, 0.5]) / np.maximum(np.bincount(relation[kin], minlength=3), 1))[relation[kin]]
        return kin[np.argsort(np.random.exponential(size=len(kin)) / shares)[:count]]

    def _consensus(self, number: int) -> Floats:
        """Each residue's deviations, averaged with its partners' in the domain's superfamily."""
        own, kin = self.each[number], self.relatives(number, PARTNERS)
        query, total = prepare(own, self.scoring).rows, own.codes - np.float32(CENTRE)
        counts = np.ones(len(total), np.float32)
        for other in (self.each[n] for n in kin[self.lineages.relation(number, kin) <= SUPERFAMILY]):
            ours, theirs = plain_path(query, other.codes, other.letters).T
            total[ours] += 0.5 * (other.codes[theirs] - np.float32(CENTRE))
            counts[ours] += 0.5
        return total / (SPREAD * counts[:, None])


class Lesson(NamedTuple):
    graph: Graph  # in STEPs, as signed bytes
    targets: Targets
    number: int  # of its own structure among those


class Costs(context.Scoring):
    """Of aligning a predicted side, in units of one cosine."""

    def __init__(self, background: Floats) -> None:
        super().__init__(background)
        start = {"blosum": 0.04, "opening": 0.6, "extension": 0.04, "offset": 0.12, "cosine": 2, "commonness": 0.7}
        self.logs.update({name: torch.tensor(float(value)).log() for name, value in start.items()})

    def arrays(self) -> dict[str, np.ndarray]:
        with torch.no_grad():
            table = (self.substitutions() - self["offset"] - 32 * (LEAN / SPREAD) ** 2) * UNIT
        return super().arrays() | {"substitutions": table.round().numpy().astype(np.int16)}

    def verdicts(self, scores: Any, cosines: Any, targets: Targets, chains: Integers) -> torch.Tensor:
        commonness = self["commonness"] * targets.commonness[chains] - self["cosine"] * cosines
        return self.logits(scores, targets.lengths[chains], commonness)


class TrainableHead(Trainable, Head):
    def __init__(self, precision: torch.dtype, figures: int) -> None:
        super().__init__(precision)
        state = self.weights["read"].shape[1]
        self.weights["read"] = nn.Parameter(torch.randn(figures, state) / figures**0.5)
        self.kept = (np.random.random(2**25) > DROPPED).astype(np.int8)  # drawing anew would cost more than the step

    def predict(self, lessons: list[Lesson], dropping: bool) -> tuple[Any, Any, Any, Integers]:
        """Each residue's deviations; each lesson's profile and commonness; and where its residues start."""
        graphs = [lesson.graph for lesson in lessons]
        starts = np.cumsum([0, *(len(graph.nodes) for graph in graphs)])
        rows = -(-starts[-1] // ROUNDED) * ROUNDED
        figures, near = np.zeros((rows, graphs[0].nodes.shape[1]), np.int8), np.zeros((rows, NEIGHBOURS), np.int32)
        edges, shares = np.zeros((rows * NEIGHBOURS, EDGE_FEATURES), np.float32), torch.zeros(len(graphs), rows)
        for n, (graph, a, b) in enumerate(zip(graphs, starts, starts[1:], strict=False)):
            figures[a:b], near[a:b], shares[n, a:b] = graph.nodes, graph.near + a, 1 / (b - a)
            np.multiply(graph.edges, STEP, out=edges[a * NEIGHBOURS : b * NEIGHBOURS])
        if dropping:
            figures *= np.ndarray(figures.shape, np.int8, self.kept, random.randrange(len(self.kept) - figures.size))
        nodes = torch.from_numpy(figures).to(self.precision).mul_(float(STEP) / (1 - DROPPED * dropping))
        scores, traits = self.residues(Graph(nodes, edges, near, starts))
        profiles, commonness = self.parts((shares.to(traits.dtype) @ traits).float())
        return self.deviations(scores[: starts[-1]].float()), profiles.float(), commonness, starts


def _rows(deviations: torch.Tensor, letters: Bytes, costs: dict[str, np.ndarray]) -> Rows:
    vectors, nowhere = class_bytes(deviations.detach().numpy()), np.empty((0, 3), np.float32)
    return lay_out(vectors, letters, nowhere, CENTRE - LEAN, costs["substitutions"], *costs["gaps"])


def _chosen(query: Rows, cosines: torch.Tensor, lesson: Lesson, costs: Costs) -> Integers:
    """RELATIVES relatives, for which the domain itself stands in if need be, and then RIVALS."""
    targets, number = lesson.targets, lesson.number
    false = np.flatnonzero(targets.lineages.relation(number, targets.numbers) == UNRELATED)
    nearest = false[np.argpartition(-cosines.numpy()[false], 8 * NEAREST)[: 8 * NEAREST]]
    chains = np.unique(np.r_[np.random.choice(nearest, NEAREST), np.random.choice(false, ANY)])
    scores = torch.from_numpy(best_scores(query, targets.all, chains) / UNIT)
    rivals = chains[costs.verdicts(scores, cosines[chains], targets, chains).topk(RIVALS).indices]
    return np.r_[np.r_[targets.relatives(number, RELATIVES), [number] * RELATIVES][:RELATIVES], rivals]


def ranking_loss(predicted: tuple[Any, ...], lessons: list[Lesson], costs: Costs) -> torch.Tensor:
    """With gradients along the best paths."""
    (deviations, profiles, commonness, starts), targets, arrays = predicted, lessons[0].targets, costs.arrays()
    cosines, chains, paths = profiles @ targets.profiles.T, [], []
    for n, lesson in enumerate(lessons):
        query = _rows(deviations[starts[n] : starts[n + 1]], targets.each[lesson.number].letters, arrays)
        with torch.no_grad():
            chains.append(_chosen(query, cosines[n].detach(), lesson, costs))
        for chain in chains[-1]:
            path = plain_path(query, targets.each[chain].codes, targets.each[chain].letters)
            paths.append(path + np.array([starts[n], targets.all.starts[chain]]))
    chains, numbers = np.stack(chains), np.array([lesson.number for lesson in lessons])[:, None]
    letters = np.concatenate([targets.each[lesson.number].letters for lesson in lessons]).astype(np.int64)
    scores = _path_scores(paths, deviations, letters, targets, costs).view(chains.shape)
    logits = costs.verdicts(scores, cosines.gather(1, torch.from_numpy(chains)), targets, chains)
    logits = logits - (commonness + costs["length"] * targets.lengths[numbers[:, 0]])[:, None]
    worth = np.array([1, 1, 0.5])[targets.lineages.relation(numbers, chains[:, :RELATIVES])]
    worth = torch.from_numpy(worth * (chains[:, :RELATIVES] != numbers)).float()
    bar = logits[:, RELATIVES:].logsumexp(1, keepdim=True)
    levels = (0.7, bar), (0.3, bar.logsumexp(0) - np.log(len(bar)))  # one cut-off has to serve all queries
    missed = sum(share * (softplus(level + 1 - logits[:, :RELATIVES]) / 4).log1p() * 4 for share, level in levels)
    return (worth * missed).sum() / (worth.sum() + 1)


def _path_scores(paths: list[Integers], deviations: Any, letters: Integers, targets: Targets, costs: Costs) -> Any:
    pairs, owners = np.concatenate(paths), np.arange(len(paths)).repeat(list(map(len, paths)))
    skipped = np.where((np.diff(owners, prepend=-1) == 0)[:, None], np.diff(pairs, axis=0, prepend=0) - 1, 0)
    gaps, extensions = (torch.from_numpy(counts.sum(1)) for counts in (skipped > 0, np.maximum(skipped - 1, 0)))
    ours, theirs = deviations.index_select(0, torch.from_numpy(pairs[:, 0])), targets.deviations(pairs[:, 1])
    cells = torch.from_numpy(letters[pairs[:, 0]] * (UNKNOWN + 1) + targets.all.letters[pairs[:, 1]])
    gains = (ours * theirs + (ours + theirs) * (LEAN / SPREAD)).sum(1) + costs.substitutions().flatten().index_select(
        0, cells
    )
    gains = gains - costs["offset"] - costs["opening"] * gaps - costs["extension"] * extensions
    return torch.zeros(len(paths)).index_add(0, torch.from_numpy(owners), gains)


def residue_loss(deviations: Any, consensus: Floats, targets: Targets, costs: Costs) -> torch.Tensor:
    """Scores should be log odds against the background, so their partition function is held level."""
    background = targets.deviations(np.random.randint(len(targets.all.letters), size=BACKGROUND))
    sharpened = costs["residue"] * deviations
    partition = (sharpened @ background.T).exp().mean(1).log()
    missed = softplus(partition + np.log(BACKGROUND) - (sharpened * torch.from_numpy(consensus)).sum(1))
    return missed.mean() + 0.1 * (partition + sharpened.sum(1) * (LEAN / SPREAD) - 1).square().mean()


def profile_loss(profiles: Any, lessons: list[Lesson]) -> torch.Tensor:
    """The predicted profile should rank all structures as the real one does."""
    known = lessons[0].targets.profiles
    own = known[[lesson.number for lesson in lessons]]
    wanted = (12 * own @ known.T).softmax(1)
    return (
        2 * (1 - (profiles * own).sum(1)).mean()
        - 0.5 * (wanted * (10 * profiles @ known.T).log_softmax(1)).sum(1).mean()
    )


def train(head: TrainableHead, costs: Costs, courses: list[list[Lesson]], steps: int) -> Iterator[list[float]]:
    """A course is the lessons of one classification. Yields each step's losses."""
    costs.logs["cosine"].requires_grad_(False)  # profiles learn these folds by heart, and would leave no other work
    inner = {name for name, value in head.weights.items() if value.ndim == 2 and not name.endswith(("edge", "classes"))}
    outer = [value for name, value in head.weights.items() if name not in inner]
    optimisers = [
        torch.optim.Muon([head.weights[n] for n in sorted(inner)], weight_decay=DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([*outer, *costs.parameters()], betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]
    odds = [np.cumsum([one.targets.sampler.weight[one.number] ** 0.5 for one in course]).tolist() for course in courses]
    kept = []
    for step in range(1, steps + 1):
        table = random.choices(range(len(courses)), [own[-1] for own in odds])[0]
        lessons = random.choices(courses[table], cum_weights=odds[table], k=BATCH)
        predicted, targets = head.predict(lessons, True), lessons[0].targets
        wanted = np.concatenate([targets.consensus(lesson.number) for lesson in lessons])
        parts = [residue_loss(predicted[0], wanted, targets, costs), 0.5 * profile_loss(predicted[1], lessons)]
        parts.append(ranking_loss(predicted, lessons, costs) if step > steps / 5 else torch.zeros(()))
        sum(parts).backward()
        nn.utils.clip_grad_norm_([*head.weights.values(), *costs.parameters()], 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min(step / 40, 1, (1 - step / steps) / 0.8 + 0.005)
            optimiser.step()
            optimiser.zero_grad()
        if step >= AVERAGED * steps and (steps - step) % 200 == 0:
            kept.append(head.arrays())
        yield [part.item() for part in parts]
    for name, value in head.weights.items():
        value.data[:] = torch.from_numpy(np.mean([arrays[name] for arrays in kept], 0))


def tuned(head: TrainableHead, costs: Costs, lessons: list[Lesson]) -> Costs:
    """The costs that suit these lessons. The head is surer of the folds that it was trained on than of any others."""
    costs = copy.deepcopy(costs).requires_grad_()
    optimiser = torch.optim.Adam(costs.logs.parameters())
    related = [lesson for lesson in lessons if lesson.targets.lineages.sizes[FOLD, lesson.number] > 1]
    for step in range(TUNING):
        some = random.sample(related, BATCH)
        with torch.no_grad():
            predicted = head.predict(some, False)
        optimiser.param_groups[0]["lr"] = 0.04 * (1 - step / TUNING)
        optimiser.zero_grad()
        ranking_loss(predicted, some, costs).backward()
        optimiser.step()
    print({name: round(costs[name].item(), 3) for name in costs.logs}, flush=True)
    return costs
