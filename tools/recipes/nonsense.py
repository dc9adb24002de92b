"""The judges' trials for sequences alone: fewer chains, as each costs more, and sequences that are no protein's."""

from dataclasses import replace

import numpy as np

from fragindex.accuracy.lineage import Lineages
from fragindex.alphabet import AMINO_ACIDS
from fragindex.chain import Chain
from tools.domains import Domain
from tools.recipes.trials import Chains, Trial, trials

SHUFFLED, REPETITIVE = 100, 150
NONSENSE = ("shuffled", "repetitive")


def repetitive(rng: np.random.Generator) -> str:
    """A short unit over and over, or its letters in any order, with a few changed."""
    length, letters = int(np.exp(rng.uniform(np.log(20), np.log(300)))), list(AMINO_ACIDS)
    unit = rng.choice(letters + list("AEGKLPQS") * 2, rng.choice([1, 1, 2, 3, 4, 5, 7]))
    run = np.resize(unit, length) if rng.random() < 0.6 else rng.choice(unit, length)
    return "".join(np.where(rng.random(length) < 0.2 * rng.random() ** 2, rng.choice(letters, length), run))


def _every(step: int, chains: Chains) -> Chains:
    return Chains(chains.chains[::step], chains.members[::step])


def _together(*some: Chains) -> Chains:
    return Chains([chain for one in some for chain in one.chains], np.concatenate([one.members for one in some]))


def sequence_trials(scope: list[Domain], cath: list[Domain], held: set[str]) -> dict[tuple[bool, bool], list[Trial]]:
    """By whether the queries and the targets are structures."""
    made, rng = {trial.name: trial for trial in trials(scope, cath, held)}, np.random.default_rng(0)
    labels, plain = [d.label for d in scope if d.representative], made["SCOPe"]
    plain = replace(plain, lineages=Lineages([*labels, "nonsense"]), held=np.append(plain.held, False))

    def nonsense(sequences: list[str]) -> Chains:
        members = np.full((len(sequences), plain.queries.members.shape[1]), len(labels))
        return Chains([Chain("nonsense", sequence) for sequence in sequences], members)

    originals = rng.choice([chain.sequence for chain in plain.queries.chains], SHUFFLED)
    shuffled = nonsense(["".join(rng.permutation(list(sequence))) for sequence in originals])
    repeats = nonsense([repetitive(rng) for _ in range(REPETITIVE)])
    real = {
        "SCOPe": plain.queries,
        "short": _every(2, made["short"].queries),
        "fused": _every(5, made["fused"].queries),
    }
    every = real | dict(zip(NONSENSE, (shuffled, repeats), strict=True))

    def against(targets: Chains, queries: dict[str, Chains]) -> list[Trial]:
        return [replace(plain, name=name, queries=own, targets=targets) for name, own in queries.items()]

    predicted = _together(plain.targets, _every(16, made["fused"].targets))
    others = [
        replace(made[name], name=title, queries=_every(step, made[name].queries))
        for name, title, step in (
            ("CATH", "CATH", 3),
            ("fused", "fused in fused", 5),
            ("domains in fused", "in fused", 1),
        )
    ]
    return {
        (False, True): against(plain.targets, every) + others,
        (True, False): against(_together(predicted, shuffled, repeats), real),
        (False, False): against(predicted, every),
    }
