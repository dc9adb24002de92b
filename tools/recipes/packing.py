"""Pack a trained network for shipping, and choose its decoys: a typical domain of each fold that it was trained on."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from fragindex.accuracy.lineage import lineage
from fragindex.encoded import NIBBLES, end_to_end
from fragindex.kernels.codes import packed
from fragindex.models.loading import load_model
from fragindex.models.model import DECOY_STEP, read_arrays
from tools.domains import held_labels, read_domains

SHORTEST, LONGEST = 30, 300  # residues


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scope", type=Path)
    parser.add_argument("network", type=Path)
    parser.add_argument("model", type=Path, help="the model's folder")
    options = parser.parse_args()
    weights = {n: w.astype(np.float16) if w.dtype == np.float32 else w for n, w in read_arrays(options.network).items()}
    np.savez(options.model / "network.npz", **weights)
    scope, folds = read_domains(options.scope), defaultdict(list)
    held = held_labels(scope, [])
    for domain in scope:
        if domain.representative and domain.label not in held and SHORTEST <= len(domain.ca) <= LONGEST:
            folds[lineage(domain.label)[2]].append(domain.chain)
    chains, model = (
        [sorted(members, key=len)[len(members) // 2] for members in folds.values()],
        load_model(options.model),
    )
    arrays = packed(end_to_end(model.encode(chains, [model.letters(c, 0) for c in chains], "shape")), NIBBLES)._asdict()
    steps = np.diff(np.rint(arrays.pop("ca") / DECOY_STEP), axis=0, prepend=0).astype(np.int16, order="F")
    np.savez_compressed(options.model / "decoys.npz", steps=steps, **arrays)


if __name__ == "__main__":
    main()
