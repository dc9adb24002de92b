"""The judges' trials for sequences alone: fewer chains, as each costs more, and sequences that are no protein's."""

from dataclasses import replace

import numpy as np

from fragindex.accuracy.lineage import Lineages
from fragindex.alphabet import AMINO_ACIDS
from fragindex.chain import Chain
from tools.domains import Domain
from tools.recipes.trials import MOST_DOMAINS, Chains, Trial, trials

SHUFFLED, REPETITIVE, BIASED = 120, 120, 200
NONSENSE = ("shuffled", "repetitive", "biased")
RICH = ("QN", "QNSGY", "EK", "DE", "KR", "PS", "ST", "PTS", "GS", "GPA", "RS", "AKP", "EKLQRA", "LIVFA", "NKI", "CH")


def biased(sequence: str, rng: np.random.Generator) -> str:
    """Shuffled, and made rich in a few letters, as linkers, tails, coils and membrane spans are."""
    rich = list(rng.choice(RICH)) + list(rng.choice(list(AMINO_ACIDS), rng.integers(2)))
    drawn = rng.choice(rich, len(sequence), p=rng.dirichlet(np.full(len(rich), 4)))
    return "".join(np.where(rng.random(len(drawn)) < rng.uniform(0.15, 0.9), drawn, rng.permutation(list(sequence))))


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
    plain = replace(plain, lineages=Lineages([*labels, "asked", "stored"]), held=np.append(plain.held, (True, True)))

    def nonsense(label: int) -> list[Chains]:
        """Of each kind. Those that are asked are unrelated to those that are stored."""
        originals = rng.choice([chain.sequence for chain in plain.targets.chains], SHUFFLED + BIASED)
        kinds = (
            ["".join(rng.permutation(list(sequence))) for sequence in originals[:SHUFFLED]],
            [repetitive(rng) for _ in range(REPETITIVE)],
            [biased(sequence, rng) for sequence in originals[SHUFFLED:]],
        )
        return [
            Chains([Chain("nonsense", one) for one in kind], np.full((len(kind), MOST_DOMAINS), label))
            for kind in kinds
        ]

    real = {
        "SCOPe": plain.queries,
        "short": _every(2, made["short"].queries),
        "fused": _every(5, made["fused"].queries),
    }
    every = real | dict(zip(NONSENSE, nonsense(len(labels)), strict=True))

    def against(targets: Chains, queries: dict[str, Chains]) -> list[Trial]:
        return [replace(plain, name=name, queries=own, targets=targets) for name, own in queries.items()]

    predicted = _together(plain.targets, _every(16, made["fused"].targets), *nonsense(len(labels) + 1))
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
        (True, False): against(predicted, real),
        (False, False): against(predicted, every),
    }
