"""The purity of clusters against a snapshot's labels, beside that of Foldseek's easy-cluster."""

import argparse
import random
import resource
import shlex
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from fragindex.accuracy.lineage import FOLD, LEVELS, SUPERFAMILY
from tools.benchmark import Figures, run
from tools.scoring import Labelled


def whole_folds(labelled: Labelled, size: int, seed: int) -> list[str]:
    """Folds in a random order, until they hold so many domains."""
    folds = defaultdict(list)
    for name, fold in zip(labelled.names, labelled.lineages.groups[FOLD].tolist(), strict=True):
        folds[fold].append(name)
    chosen: list[str] = []
    for fold in random.Random(seed).sample(sorted(folds), len(folds)):
        chosen += folds[fold] if len(chosen) < size else []
    return chosen


def _pairs(counts: Counter) -> int:
    return sum(count * (count - 1) // 2 for count in counts.values())


def purity(labelled: Labelled, table: Path) -> Figures:
    """Purity is the share of members with their representative's label; the representatives are not counted."""
    rows = [[labelled.domains(name)[0] for name in line.split("\t")] for line in table.read_text().splitlines()]
    centres, members = np.array(rows).T
    sizes, joined, groups = Counter(centres.tolist()), centres != members, labelled.lineages.groups
    together = _pairs(Counter(zip(centres, groups[SUPERFAMILY, members], strict=True)))
    return {
        "domains": len(rows),
        "clusters": len(sizes),
        "clusters of one": sum(size == 1 for size in sizes.values()),
        **{
            f"{level} purity": (group[centres] == group[members])[joined].mean()
            for level, group in zip(LEVELS, groups, strict=False)
        },
        "superfamily pairs joined": together / _pairs(Counter(groups[SUPERFAMILY, members])),
    }


def cpu_seconds(*words: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(*words)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(given: argparse.Namespace, folder: Path) -> dict[str, Figures]:
    labelled, structures, cores = Labelled(given.snapshot), folder / "structures", ["--threads", given.threads]
    if len(labelled.members) < len(labelled.names):
        sys.exit(f"{given.snapshot}: its chains hold several domains, so they have no single label.")
    structures.mkdir()
    for name in whole_folds(labelled, given.domains or len(labelled.names), given.seed):
        (structures / f"{name}.pdb").write_bytes((given.snapshot / "structures" / f"{name}.pdb").read_bytes())
    command, index, table, columns = [sys.executable, "-m", "fragindex"], folder / "index", folder / "ours.tsv", {}
    indexing = cpu_seconds(*command, "index", index, structures, *cores)
    for options in given.options or [""]:
        seconds = indexing + cpu_seconds(*command, "cluster", index, "-o", table, *cores, *shlex.split(options))
        columns[f"fragindex {options}"] = purity(labelled, table) | {"CPU, s": seconds}
    if given.foldseek:
        seconds = cpu_seconds(given.foldseek, "easy-cluster", structures, folder / "peer", folder / "tmp", *cores)
        columns["Foldseek"] = purity(labelled, folder / "peer_cluster.tsv") | {"CPU, s": seconds}
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("--foldseek", type=Path, help="the path of its binary")
    parser.add_argument("--domains", type=int, help="take whole folds until they hold so many (all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--options", action="append", help="for fragindex cluster; each gives a column")
    given = parser.parse_args()
    if not (given.snapshot / "labels.tsv").is_file():
        sys.exit(f"{given.snapshot}: not a snapshot, as it has no labels.tsv.")
    with tempfile.TemporaryDirectory() as folder:
        columns = compare(given, Path(folder))
    print(f"{'':26}", *(f"{name:>24}" for name in columns))
    for row in next(iter(columns.values())):
        print(f"{row:26}", *(f"{figures[row]:24.{3 if figures[row] <= 1 else 0}f}" for figures in columns.values()))


if __name__ == "__main__":
    main()
