"""Write a mirror of gzipped all-atom entries, laid out as the wwPDB's, from a few real ones with their atoms shaken."""

import argparse
import gzip
from pathlib import Path

import gemmi
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    given = parser.parse_args()
    paths, rng = sorted(given.entries.glob("*.gz")), np.random.default_rng(0)
    for first, path in enumerate(paths):
        cif = ".cif" in path.name
        structure = gemmi.read_structure(str(path)) if cif else gemmi.read_pdb(str(path), max_line_length=72)
        structure.setup_entities()
        atoms = gemmi.FlatStructure(structure)
        places = atoms.pos.copy()
        for number in range(first, given.count, len(paths)):
            atoms.pos[:] = places + rng.normal(0, 0.05, places.shape)
            shaken, name = atoms.generate_structure(), np.base_repr(36**3 + number, 36).lower()
            text = shaken.make_mmcif_document().as_string() if cif else shaken.make_pdb_string()
            (folder := given.out / name[1:3]).mkdir(parents=True, exist_ok=True)
            (folder / (f"{name}.cif.gz" if cif else f"pdb{name}.ent.gz")).write_bytes(gzip.compress(text.encode(), 1))


if __name__ == "__main__":
    main()
