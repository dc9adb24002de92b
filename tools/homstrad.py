"""Alignment accuracy against HOMSTRAD's reference alignments, on the pairs outside the train split."""

import argparse
import csv
import gzip
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import fragindex

Pairs = set[tuple[int, int]]
Named = tuple[str, str]


def pairs_of(ours: str, theirs: str, first: int = 1, other: int = 1) -> Pairs:
    present = [np.array([letter != "-" for letter in row]) for row in (ours, theirs)]
    places = [
        (here.cumsum() + start - 1)[present[0] & present[1]].tolist()
        for here, start in zip(present, (first, other), strict=True)
    ]
    return set(zip(*places, strict=True))


def _reported(rows: list[list[str]]) -> dict[Named, Pairs]:
    """From rows of query, target, qaln, taln, qstart and tstart; a pair's first row counts."""
    stem = lambda name: name.partition(".")[0].split("_")[0]  # noqa: E731
    return {(stem(q), stem(t)): pairs_of(a, b, int(i), int(j)) for q, t, a, b, i, j in reversed(rows)}


def ours(folder: Path, work: Path) -> dict[Named, Pairs]:
    (index := fragindex.Index(work / "index")).add(folder)
    return _reported(index.search(folder, store=False).relation("query,target,qaln,taln,qstart,tstart").fetchall())


def foldseek(binary: Path, folder: Path, work: Path) -> dict[Named, Pairs]:
    options = ["--format-output", "query,target,qaln,taln,qstart,tstart", "--prefilter-mode", "1", "-v", "1"]
    subprocess.run([binary, "easy-search", folder, folder, work / "hits", work / "tmp", *options], check=True)
    return _reported([line.split("\t") for line in (work / "hits").read_text().splitlines()])


def tm_align(folder: Path, names: list[Named]) -> dict[Named, Pairs]:
    found = {}
    for pair in names:
        printed = subprocess.run(
            ["TMalign", *(folder / f"{name}.pdb" for name in pair)], capture_output=True, text=True
        )
        lines = printed.stdout.partition("denotes")[2].splitlines()
        found[pair] = pairs_of(lines[1], lines[3])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homstrad", type=Path, help="a folder with pairs.tsv, structures.tsv and structures/")
    parser.add_argument("--foldseek", type=Path, help="the path of its binary")
    given = parser.parse_args()

    def table(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((given.homstrad / name).read_text().splitlines(), delimiter="\t"))

    stems = {row["name"]: f"s{n}" for n, row in enumerate(table("structures.tsv")) if row["split"] != "train"}
    references = {
        (stems[row["name_a"]], stems[row["name_b"]]): pairs_of(row["gapped_a"], row["gapped_b"])
        for row in table("pairs.tsv")
        if row["name_a"] in stems and row["name_b"] in stems
    }
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "structures")).mkdir()
        for name, stem in stems.items():
            text = gzip.decompress((given.homstrad / "structures" / f"{name}.pdb.gz").read_bytes())
            (folder / f"{stem}.pdb").write_bytes(text)
        tools = {"fragindex": ours(folder, Path(temporary)), "TM-align": tm_align(folder, list(references))}
        tools |= {"Foldseek": foldseek(given.foldseek, folder, Path(temporary))} if given.foldseek else {}
    print(f"{len(references)} pairs: mean share of the reference recovered, and of reported pairs that are right")
    for name, found in tools.items():
        counts = np.array(
            [(len(found.get(p, set()) & right), len(right), len(found.get(p, ()))) for p, right in references.items()]
        )
        shown = counts[counts[:, 2] > 0]
        print(f"{name:10} {(counts[:, 0] / counts[:, 1]).mean():.3f} {(shown[:, 0] / shown[:, 2]).mean():.3f}")


if __name__ == "__main__":
    main()
