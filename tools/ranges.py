"""In a snapshot of fused domains: how many significant true hits cover half of the right domain, on both sides?"""

import argparse
from pathlib import Path

import numpy as np

import fragindex
from fragindex.accuracy.lineage import FOLD
from tools.domains import read_domains
from tools.scoring import Labelled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("table", type=Path, help="of the snapshot's domains")
    parser.add_argument("index", type=Path, help="whose latest run searched the snapshot's queries")
    given = parser.parse_args()
    labelled, lengths = Labelled(given.snapshot), {d.name: len(d.sequence) for d in read_domains(given.table, "true")}

    def covered(chain: str, first: int, last: int) -> list[int]:
        domains = labelled.domains(chain)
        sizes = np.array([lengths[labelled.names[domain]] for domain in domains])
        shared = np.minimum(sizes.cumsum(), last) - np.maximum(sizes.cumsum() - sizes, first - 1)
        return [domain for domain, enough in zip(domains, shared >= sizes / 2, strict=True) if enough]

    def related(ours: list[int], theirs: list[int]) -> bool:
        return any((labelled.lineages.relation(q, np.array(theirs, int)) <= FOLD).any() for q in ours)

    right = [
        related(covered(h.query, h.qstart, h.qend), covered(h.target, h.tstart, h.tend))
        for h in fragindex.Index(given.index).results()
        if h.range == 1
        and h.evalue <= 0.01
        and h.query != h.target
        and related(*map(labelled.domains, (h.query, h.target)))
    ]
    print(f"{np.mean(right):.3f} of {len(right)} hits")


if __name__ == "__main__":
    main()
