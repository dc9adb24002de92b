"""Searches whose right answers are known, with queries from folds that the network has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from fragindex.accuracy.lineage import SUPERFAMILY, Lineages
from fragindex.arrays import Integers
from fragindex.chain import Chain
from tools.domains import Domain
from tools.recipes.examples import joined

MOST_DOMAINS = 6


@dataclass(frozen=True)
class Chains:
    chains: list[Chain]
    members: Integers  # each one's domains, as numbers in the table; the first stands in for those it lacks


@dataclass(frozen=True)
class Trial:
    name: str
    queries: Chains
    targets: Chains
    lineages: Lineages
    held: np.ndarray  # of each domain

    def relations(self, query: int) -> Integers:
        """To each target: the closest between any two of their domains."""
        return np.min(
            [self.lineages.relation(d, self.targets.members).min(1) for d in set(self.queries.members[query])], 0
        )


def _made(domains: list[Domain], groups: list[list[int]], rng: np.random.Generator) -> Chains:
    """A chain's domains are joined end to end, or half the time set a little apart."""
    chains = []
    for group in groups:
        whole = domains[group[0]]
        for other in (domains[n] for n in group[1:]):
            ca = joined(whole.ca, -1, other.ca, rng)
            away = ca.mean(0) - whole.ca.mean(0)
            ca += away / np.linalg.norm(away) * rng.choice([0, 15])
            atoms = np.concatenate((whole.ca, ca))[:, None].astype(np.float32)
            whole = replace(whole, sequence=whole.sequence + other.sequence, atoms=atoms)
        chains.append(whole.chain)
    return Chains(chains, np.array([(group + group[:1] * MOST_DOMAINS)[:MOST_DOMAINS] for group in groups]))


def _fused(numbers: Integers, rng: np.random.Generator) -> list[list[int]]:
    edges = rng.choice([2, 3, 3, 3, 4, MOST_DOMAINS], len(numbers)).cumsum()
    return [group.tolist() for group in np.split(rng.permutation(numbers), edges[edges < len(numbers)])]


def _cropped(chains: Chains, count: int, rng: np.random.Generator) -> Chains:
    """Peptides, single helices and hairpins."""
    chosen, crops = rng.choice(len(chains.chains), count), []
    for chain in (chains.chains[n] for n in chosen):
        size = min(int(np.exp(rng.uniform(np.log(7), np.log(60)))), len(chain))
        crops.append(chain.take(np.arange(size) + rng.integers(len(chain) - size + 1), chain.name))
    return Chains(crops, chains.members[chosen])


def trials(scope: list[Domain], cath: list[Domain], held_labels: set[str]) -> list[Trial]:
    rng, made = np.random.default_rng(0), []
    for name, table in (("SCOPe", scope), ("CATH", cath)):
        domains = [d for d in table if d.representative]
        lineages, held = Lineages([d.label for d in domains]), np.array([d.label in held_labels for d in domains])
        every, asked = np.arange(len(domains)), np.flatnonzero(held)
        queries, targets = (_made(domains, numbers[:, None].tolist(), rng) for numbers in (asked, every))
        pairs = {name: (queries, targets)}
        if table is scope:
            # Most domains of real chains have common folds, which the network knows.
            groups = _fused(asked, rng) + _fused(np.r_[asked[::2], rng.choice(every, len(asked))], rng)
            # Targets that share two domains with a query, in another pose, as across a hinge.
            kin = [np.flatnonzero(lineages.relation(n, every) <= SUPERFAMILY) for n in every]
            hinged = [[int(rng.choice(kin[n])) for n in group[:2]] for group in groups[::3]]
            fused, long = _made(domains, groups, rng), _made(domains, _fused(every, rng) + hinged, rng)
            short = _cropped(targets, 250, rng)
            mixed = Chains(targets.chains + short.chains, np.concatenate((targets.members, short.members)))
            pairs |= {"fused": (fused, long), "short": (_cropped(queries, 300, rng), mixed)}
            pairs["domains in fused"] = _made(domains, asked[::3, None].tolist(), rng), long
            pairs["fused in domains"] = Chains(fused.chains[::3], fused.members[::3]), mixed
        made += [Trial(title, *pair, lineages, held) for title, pair in pairs.items()]
    return made
