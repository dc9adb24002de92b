"""Fit the 20 tetramer clusters of the shipped models, on the published alphabet."""

import argparse
from pathlib import Path

import numpy as np

from fragindex.models.stc import PUBLISHED_GROUPS
from fragindex.training.tetramers import fit_clusters, tetramer_shapes
from tools.domains import read_domains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cath", type=Path)
    parser.add_argument("model", type=Path, help="the model's folder")
    options = parser.parse_args()
    tetramers = tetramer_shapes(d.chain for d in read_domains(options.cath) if d.representative)
    np.savez_compressed(options.model / "stc.npz", **vars(fit_clusters(*tetramers, PUBLISHED_GROUPS, 20, seed=0)))


if __name__ == "__main__":
    main()
