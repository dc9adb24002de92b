"""The second paper: the reduced alphabet, and STC profiles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fragindex.accuracy.lineage import FOLD, SUPERFAMILY, Lineages
from fragindex.accuracy.profiles import compositions, profile_rocs, profile_superfamilies
from fragindex.accuracy.roc import Roc
from fragindex.alphabet import AMINO_ACIDS
from fragindex.arrays import Bytes, Floats, Integers
from fragindex.models.stc import PUBLISHED_GROUPS, Stc
from fragindex.training.alphabets import mutual_information, search_alphabet
from fragindex.training.options import CLUSTER_COUNTS, TrainOptions
from fragindex.training.tetramers import fit_clusters, shape_counts
from tools.domains import Domain
from tools.papers import blast, published
from tools.papers.page import curves, table

Tetramers = tuple[Bytes, Integers]


def alphabets(training: Tetramers, held: Tetramers) -> None:
    found = {"published": PUBLISHED_GROUPS}
    for choice in ("4.6.8.4", "search"):
        most = TrainOptions(alphabet=choice).most_groups
        found[choice] = search_alphabet(*training, most, np.random.default_rng(0))
    rows = []
    for name, groups in found.items():
        nats = (f"{mutual_information(shape_counts(*tetramers, groups)):.3f}" for tetramers in (training, held))
        spelled = (" ".join("".join(np.array([*AMINO_ACIDS])[row == g]) for g in np.unique(row)) for row in groups)
        rows.append((f"`{name}`", ".".join(map(str, groups.max(1) + 1)), *nats, " / ".join(spelled)))
    header = "`--alphabet`", "groups", f"{len(training[1]):,} training tetramers", f"{len(held[1]):,} others", ""
    table(f"Mutual information, in nats (published: {published.INFORMATION})", header, rows)


def profiles_of(domains: Sequence[Domain], shipped: Stc, training: Tetramers) -> dict[str, Floats]:
    profiles = {"composition": compositions([domain.sequence for domain in domains])}
    for count in CLUSTER_COUNTS:
        stc = shipped if count == len(shipped.background) else fit_clusters(*training, PUBLISHED_GROUPS, count, 0)
        profiles[f"STC-{count}"] = np.array([stc.profile(domain.letters) for domain in domains])
    return profiles


def _blast_rocs(program: str, domains: Sequence[Domain], lineages: Lineages, count: int) -> dict[str, Roc]:
    queries = np.random.default_rng(0).permutation(len(domains))[:count]
    hits = blast.evalues(program, [domain.sequence for domain in domains], queries)
    pairs, evalues, rocs = np.array(list(hits)), np.array(list(hits.values())), {}
    for name, level in (("fold", FOLD), ("superfamily", SUPERFAMILY)):
        related, relatives = np.equal(*lineages.groups[level, pairs.T]), (lineages.sizes[level, queries] - 1).sum()
        rocs[name] = Roc.of_reported(evalues, related, relatives, len(queries) * (len(domains) - 1))
    return rocs


def areas(domains: Sequence[Domain], profiles: dict[str, Floats], queries: int, figures: Path) -> None:
    lineages = Lineages([domain.label for domain in domains])
    rocs = {program: _blast_rocs(program, domains, lineages, queries) for program in blast.PROGRAMS}
    rocs |= {name: profile_rocs(values, lineages) for name, values in profiles.items()}
    rows = [
        (
            name,
            f"{roc['fold'].auc:.2f} ({published.AUC[name][0]})",
            f"{roc['superfamily'].auc:.2f} ({published.AUC[name][1]})",
            f"{roc['superfamily'].percentile:.1f} ({published.PERCENTILE.get(name, 'none')})",
        )
        for name, roc in rocs.items()
    ]
    header = "", "AUC, topology", "AUC, superfamily", "mean percentile of relatives"
    table(f"Table II: {len(domains):,} domains (published)", header, rows)
    drawn = {name: rocs[name]["superfamily"].curve(60) for name in ("STC-20", "composition", "PSI-BLAST", "BLAST")}
    curves(figures / "roc.svg", "false positive rate, for superfamilies", drawn)


def superfamilies(domains: Sequence[Domain], profiles: dict[str, Floats]) -> None:
    """Only the paper's superfamilies compete, as more rivals would make the task harder than its was."""
    chosen = [n for n, domain in enumerate(domains) if domain.label in published.SUPERFAMILIES]
    lineages = Lineages([domains[n].label for n in chosen])
    stc, plain = (profile_superfamilies(profiles[name][chosen], lineages) for name in ("STC-20", "composition"))
    labels = [label for label in published.SUPERFAMILIES if label in stc]
    ours = np.array([(stc[x].integrity, stc[x].acc1, stc[x].acc3, plain[x].acc1, plain[x].acc3) for x in labels])
    theirs = np.array([published.SUPERFAMILIES[label] for label in labels])

    def beside(values: Floats, others: Floats) -> list[str]:
        return [f"{value:.2f} ({other:.2f})" for value, other in zip(values, others, strict=True)]

    rows: list[Sequence[object]] = [(x, stc[x].members, *beside(ours[n], theirs[n])) for n, x in enumerate(labels)]
    rows.append(("mean", "", *beside(ours.mean(0), theirs.mean(0))))
    rows.append(("correlation", "", *(float(np.corrcoef(a, b)[0, 1]) for a, b in zip(ours.T, theirs.T, strict=True))))
    header = "", "members", "integrity", "STC ACC-1", "STC ACC-3", "composition ACC-1", "composition ACC-3"
    table(f"Table III: {len(labels)} superfamilies (published)", header, rows)
