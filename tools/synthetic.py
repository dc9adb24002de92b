"""Write a synthetic test set of any size: disguised domains of the train split, with real domains planted among them.

OUT/structures/NNNNN.tar   the chains, as gzipped PDB files of C-alphas
OUT/labels.tsv             the planted domains' labels
OUT/origins.tsv            for each made chain, the train domains that it came from and their labels
OUT/queries/, queries.txt  the snapshot's queries, of those that were planted
"""

import argparse
import gzip
import io
import os
import shutil
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from Bio.SeqUtils import seq3
from scipy.spatial.transform import Rotation

from fragindex.accuracy.lineage import SUPERFAMILY, lineage
from fragindex.alphabet import AMINO_ACIDS, UNKNOWN
from fragindex.arrays import Bytes, Floats
from fragindex.readers.matrices import blosum62
from tools.domains import Domain, read_domains
from tools.recipes.examples import joined

DOMAINS = (0.6, 0.28, 0.09, 0.03)  # the shares of chains with one, two, three and four
MUTATED = (0.3, 0.8)  # the share of a domain's residues that are drawn again
BENT = (0.5, 2.0)  # Å; the root mean square of the smooth displacement
WAVES, WAVELENGTH = 6, 45.0  # Å; long enough to keep helices, sheets and the steps between C-alphas
SHORTEST, LONGEST = 30, 9999  # residues; the PDB format numbers no more
NAMES = [*(seq3(letter).upper() for letter in AMINO_ACIDS), "UNK"]
Generator = np.random.Generator


@dataclass(frozen=True)
class Stock:
    domains: list[Domain]
    totals: Floats  # the running share of draws
    substitutions: Floats  # for each letter, the running chance of each amino acid in its place

    def draw(self, rng: Generator) -> Domain:
        return self.domains[np.searchsorted(self.totals, rng.random())]


@cache
def stock_of(tables: tuple[Path, ...]) -> Stock:
    """A superfamily is drawn by the square root of its size, so that the large ones do not fill the set."""
    domains = [d for table in tables for d in read_domains(table) if len(d.ca) >= SHORTEST]
    sizes = Counter(groups := [lineage(d.label)[SUPERFAMILY] for d in domains])
    totals = np.cumsum([sizes[group] ** -0.5 for group in groups])
    common = np.bincount(np.concatenate([d.letters for d in domains]), minlength=UNKNOWN)[:UNKNOWN]
    odds = 2 ** (blosum62()[:UNKNOWN, :UNKNOWN] / 2) * (1 - np.eye(UNKNOWN))
    chances = (np.vstack((odds, np.ones(UNKNOWN))) * common).cumsum(1)
    return Stock(domains, totals / totals[-1], chances / chances[:, -1:])


def cropped(ca: Floats, rng: Generator) -> np.ndarray:
    """The residues that are left when the ends and up to two outlying loops are cut."""
    kept = np.ones(size := len(ca), bool)
    before, after = (size * 0.25 * rng.random(2) ** 2).astype(int)
    kept[:before] = kept[size - after :] = False
    reach = np.square(ca - ca.mean(0)).sum(1)
    for _ in range(rng.integers(3) if size > 80 else 0):
        loose = max(rng.integers(size, size=4), key=reach.__getitem__)
        kept[max(loose - rng.integers(1, 4), 0) : loose + rng.integers(1, 4)] = False
    return kept


def perturbed(ca: Floats, rng: Generator) -> Floats:
    """Bent by a few shear waves, which move neighbours together, and shaken a little."""
    directions = Rotation.random(WAVES, rng).as_matrix()
    phases = ca @ directions[:, 0].T * (2 * np.pi / WAVELENGTH) + rng.uniform(0, 2 * np.pi, WAVES)
    bend = np.sin(phases) @ directions[:, 1] * (rng.uniform(*BENT) * (2 / WAVES) ** 0.5)
    return ca + bend + rng.normal(0, rng.uniform(0.03, 0.15), ca.shape)


def mutated(letters: Bytes, substitutions: Floats, rng: Generator) -> Bytes:
    drawn = (substitutions[letters] < rng.random((len(letters), 1))).sum(1)
    return np.where((rng.random(len(letters)) < rng.uniform(*MUTATED)) | (letters == UNKNOWN), drawn, letters)


def made_chain(stock: Stock, rng: Generator) -> tuple[Floats, Bytes, list[Domain]]:
    origins = [stock.draw(rng) for _ in range(1 + rng.choice(len(DOMAINS), p=DOMAINS))]
    ca, letters = np.empty((0, 3)), []
    for domain in origins:
        kept = cropped(domain.ca, rng)
        piece = perturbed(domain.ca[kept], rng)
        ca = np.concatenate((ca, joined(ca, -1, piece, rng))) if len(ca) else piece
        letters.append(mutated(domain.letters[kept], stock.substitutions, rng))
    return (ca - ca.mean(0))[:LONGEST], np.concatenate(letters)[:LONGEST], origins


def pdb_text(ca: Floats, letters: Bytes) -> str:
    atoms = (
        f"ATOM  {n:5d}  CA  {NAMES[letter]} A{n:4d}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           C  \n"
        for n, (letter, (x, y, z)) in enumerate(zip(letters.tolist(), ca.tolist(), strict=True), 1)
    )
    return "".join(atoms) + "END\n"


def _add(archive: tarfile.TarFile, name: str, text: bytes) -> None:
    data, member = gzip.compress(text, 1, mtime=0), tarfile.TarInfo(f"{name}.gz")
    member.size = len(data)
    archive.addfile(member, io.BytesIO(data))


def write_archive(tables: tuple[Path, ...], seed: int, share: tuple[Path, range, dict[int, Path]]) -> str:
    """Returns its lines of origins.tsv. A made chain depends on the seed and its number alone."""
    (path, numbers, planted), lines = share, []
    with tarfile.open(path, "x", format=tarfile.USTAR_FORMAT) as archive:
        for number in numbers:
            if number in planted:
                _add(archive, planted[number].name, planted[number].read_bytes())
                continue
            ca, letters, origins = made_chain(stock_of(tables), np.random.default_rng((seed, number)))
            _add(archive, f"syn{number:08d}.pdb", pdb_text(ca, letters).encode())
            lines += (f"syn{number:08d}_A\t{domain.name}\t{domain.label}\n" for domain in origins)
    return "".join(lines)


def shares(given: argparse.Namespace, files: list[Path]) -> Iterator[tuple[Path, range, dict[int, Path]]]:
    places = np.random.default_rng(given.seed).choice(given.chains, len(files), replace=False).tolist()
    for count, first in enumerate(range(0, given.chains, given.archive)):
        numbers = range(first, min(first + given.archive, given.chains))
        planted = {place: file for place, file in zip(places, files, strict=True) if place in numbers}
        yield given.out / "structures" / f"{count:05d}.tar", numbers, planted


def copy_truth(snapshot: Path, out: Path, files: list[Path]) -> None:
    stems = {file.stem for file in files}
    rows = [row for line in (snapshot / "labels.tsv").read_text().splitlines() if (row := line.split())[0] in stems]
    asked = [name for name in (snapshot / "queries.txt").read_text().split() if name in stems]
    (out / "labels.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    (out / "queries.txt").write_text("".join(f"{name}\n" for name in asked))
    (out / "queries").mkdir()
    for name in asked:
        shutil.copyfile(snapshot / "structures" / f"{name}.pdb", out / "queries" / f"{name}.pdb")


def _planted(given: argparse.Namespace) -> list[Path]:
    if not given.plant:
        return []
    if not all((given.plant / name).exists() for name in ("structures", "labels.tsv", "queries.txt")):
        sys.exit(f"{given.plant}: not a snapshot, which has structures/, labels.tsv and queries.txt.")
    if len(files := sorted((given.plant / "structures").glob("*.pdb"))) > given.chains:
        sys.exit(f"{given.plant}: its {len(files):,} domains do not fit among {given.chains:,} chains.")
    if len(files) != len((given.plant / "labels.tsv").read_text().splitlines()):
        sys.exit(f"{given.plant}: plant a snapshot that has one .pdb file for each labelled domain.")
    return files


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("tables", type=Path, nargs="+", help="domain tables, of which the train split is used")
    parser.add_argument("--chains", type=int, required=True, help="in all, the planted ones among them")
    parser.add_argument("--plant", type=Path, help="a snapshot of real domains")
    parser.add_argument("--archive", type=int, default=10_000, help="chains an archive (10,000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args(words)
    if min(given.chains, given.archive, given.threads) < 1 or given.seed < 0:
        parser.error("--chains, --archive and --threads must be 1 or more, and --seed 0 or more")
    if missing := [table for table in given.tables if not table.is_file()]:
        sys.exit(f"{missing[0]}: no such file.")
    if os.path.lexists(given.out):
        sys.exit(f"{given.out}: this exists. Name a new folder.")
    files, work = _planted(given), partial(write_archive, tuple(given.tables), given.seed)
    (given.out / "structures").mkdir(parents=True)
    if files:
        copy_truth(given.plant, given.out, files)
    with (
        ProcessPoolExecutor(given.threads, get_context("spawn")) as pool,
        (given.out / "origins.tsv").open("w") as file,
    ):
        file.writelines((pool.map if given.threads > 1 else map)(work, shares(given, files)))
    print(f"Wrote {given.chains - len(files):,} synthetic chains and {len(files):,} real ones to {given.out}.")


if __name__ == "__main__":
    main()
