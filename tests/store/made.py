"""Small snapshots, and what an index holds as plain values."""

import gzip
import os
import subprocess
import sys
import tarfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import gemmi
import numpy as np

from fragindex import Index
from fragindex.readers.entries import read
from fragindex.readers.sources import walk

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "structures"
FOLDS = {"finger": "1ard.pdb.gz", "cytochrome": "d1lfma_.pdb.gz", "capsid": "1a8o.pdb.gz", "barrel": "1a7g.cif.gz"}
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}


@cache
def _example(fold):
    return read(next(walk([EXAMPLES / FOLDS[fold]]))).chains[0]


def protein(seed, fold="finger", chain="A"):
    """A relative of a real chain: its atoms shaken, and a fifth of its residues changed."""
    random, model = np.random.default_rng(seed), _example(fold)
    letters = [random.choice(list("ADEGKLSV")) if random.random() < 0.2 else letter for letter in model.sequence]
    backbone = (model.backbone + random.normal(0, 0.1, (len(model), 1, 3))).round(3)
    return replace(model, sequence="".join(letters), backbone=backbone, chain=chain, numbers=None, insertions="")


def _pdb(chains, atoms):
    for chain in chains:
        codes = chain.insertions or " " * len(chain)
        for letter, number, code, places in zip(
            chain.sequence, chain.author_numbers, codes, chain.backbone, strict=True
        ):
            residue = f"{gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)} {chain.chain}{number:4d}{code}"
            for atom, (x, y, z) in zip(("N", "CA", "C"), places, strict=True):
                if atom in atoms:
                    yield f"ATOM      1  {atom:4}{residue}   {x:8.3f}{y:8.3f}{z:8.3f}  1.00 20.00           {atom[0]}\n"
        yield "TER\n"


def write(path, *chains, atoms=("N", "CA", "C")):
    """As PDB or mmCIF, by the suffix. A file that is written again gets a later time, however coarse the clock."""
    text = "".join(_pdb(chains, atoms))
    if ".cif" in path.suffixes:
        structure = gemmi.read_pdb_string(text)
        structure.setup_entities()
        text = structure.make_mmcif_document().as_string()
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat().st_mtime if path.exists() else None
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    if before:
        os.utime(path, (before + 10, before + 10))
    return path


def snapshot(folder, seeds):
    """A file `pSEED.pdb` for each seed, with the folds in turn."""
    for seed in seeds:
        write(folder / f"p{seed}.pdb", protein(seed, list(FOLDS)[seed % len(FOLDS)]))
    return folder


def archive(path, folder):
    with tarfile.open(path, "w:gz") as tar:
        tar.add(folder, "inner")
    return path


def built(path, *sources, **options):
    index = Index(path)
    index.add(sources, threads=1, **options)
    return index


def rows(index, query):
    return [tuple(row.values()) for row in index.snapshot().rows(query)]


def names(index):
    return [name for (name,) in rows(index, "SELECT name FROM chains ORDER BY name")]


def tables(index):
    """All that does not depend on how the chains are laid out in segments."""
    listed = (
        "copies",
        "files",
        "skipped",
        "labels",
        "lineages",
        "superfamilies",
        "(SELECT chains, sequences FROM facts)",
    )
    return {table: sorted(rows(index, f"FROM {table}"), key=repr) for table in listed}


def hits(index, queries=None, **options):
    queries = queries or [replace(protein(1000, fold), name=fold) for fold in FOLDS]
    found = index.search(queries, **{"store": False, "threads": 1} | options)
    return [(hit.query, hit.target, hit.evalue, hit.cigar) for hit in found]


def segments(index):
    return sorted(index.layout.segments.iterdir())


def overwrite(path, place, data=b"damage"):
    with path.open("rb+") as file:
        file.seek(place)
        file.write(data)


def start(*arguments, prefix=(), environment=(), **options):
    """Another Python, with these arguments."""
    return subprocess.Popen(
        [*prefix, sys.executable, *map(str, arguments)],
        env=os.environ | ENVIRONMENT | dict(environment),
        **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options,
    )
