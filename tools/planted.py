"""How well the real domains of a synthetic set are found, through clustered keys and through exact ones.

A made chain is a false hit if all its domains are from other folds of the queries' classification. Made chains with
a domain of the other classification cannot be judged, so the false hits on the rest are scaled up to the whole index.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

import fragindex
from fragindex.accuracy.lineage import KINDRED, lineage
from tools.scoring import CUT_OFFS, Labelled, mean_shares


def folds_of(synthetic: Path, scope: bool) -> dict[str, set[str]]:
    """Of the made chains that can be judged."""
    labels = defaultdict(list)
    for line in (synthetic / "origins.tsv").read_text().splitlines():
        name, _, label = line.split()
        labels[name].append(label)
    known = (name for name, own in labels.items() if all(label[0].isalpha() == scope for label in own))
    return {name: {lineage(label)[KINDRED] for label in labels[name]} for name in known}


def figures(index: Path, synthetic: Path, queries: int, threads: int) -> dict[str, float]:
    planted = Labelled(synthetic)
    labels = [line.split()[1] for line in (synthetic / "labels.tsv").read_text().splitlines()]
    folds, asked = folds_of(synthetic, labels[0][0].isalpha()), planted.queries[:: -(-len(planted.queries) // queries)]
    folds |= {name: {lineage(label)[KINDRED]} for name, label in zip(planted.names, labels, strict=True)}
    opened, hits = fragindex.Index(index), defaultdict(list)
    files = [synthetic / "queries" / f"{planted.names[query]}.pdb" for query in asked]
    found = opened.search(files, store=False, threads=threads).relation("query target evalue range")
    for query, target, evalue, _ in found.filter("range = 1").fetchall():
        hits[planted.domains(query)[0]].append((target if target in folds else target.removesuffix("_A"), evalue))
    shares, false = [], []
    for query in asked:
        (fold,) = folds[planted.names[query]]
        wrong = [evalue for target, evalue in hits[query] if fold not in folds.get(target, {fold})]
        ahead = [
            n for target, evalue in hits[query] if evalue < min(wrong, default=np.inf) for n in planted.members[target]
        ]
        shares.append(planted.lineages.sensitivity(query, np.array(ahead, int)))
        false += wrong
    scale = len(opened) / len(folds) / len(asked)
    return mean_shares(shares) | {
        f"false at E <= {cut}": scale * np.count_nonzero(np.array(false) <= cut) for cut in CUT_OFFS
    }


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("synthetic", type=Path, help="the folder that tools.synthetic wrote, with --plant")
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args(words)
    clustered = figures(**vars(given))
    with patch("fragindex.search.prefilter.EXACT_KEYS", np.inf):
        exact = figures(**vars(given))
    print(f"{'':22} {'default':>9} {'exact':>9}")
    for row, figure in clustered.items():
        print(f"{row:22} {figure:9.3f} {exact[row]:9.3f}")


if __name__ == "__main__":
    main()
