"""Fit the shipped classic model to the representatives of CATH's train split, as `fragindex train` would."""

import argparse
from pathlib import Path

from fragindex.training.trainer import train
from tools.domains import read_domains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cath", type=Path)
    parser.add_argument("model", type=Path, help="the model's folder")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    domains = read_domains(options.cath, "split = 'train' AND benchmark")
    train(options.model, [d.chain for d in domains], labels={d.name: d.label for d in domains}, threads=options.threads)


if __name__ == "__main__":
    main()
