"""Reproduce both papers: print the tables of docs/papers.md, and draw its figures."""

import argparse
import shutil
from pathlib import Path

from fragindex.models.classic import ClassicModel
from fragindex.models.loading import model_folder
from fragindex.training.relatives import PAIR_COUNT
from fragindex.training.tetramers import tetramer_shapes
from tools.domains import read_domains
from tools.papers import fragments, profiles

PARTS = ("quality", "classes", "1qys", "alphabet", "auc", "superfamilies")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.papers", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds cath.parquet and entries/")
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"), help="the folder to draw in")
    parser.add_argument("--blast-queries", type=int, default=1000, metavar="N", help="drawn at random")
    parser.add_argument("--pairs", type=int, default=PAIR_COUNT, metavar="N", help="remote pairs to align")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if not (options.data / "cath.parquet").is_file():
        parser.error(f"{options.data} holds no cath.parquet; see --data")
    if "auc" in options.only and not shutil.which("psiblast"):
        parser.error("Table II needs BLAST; Debian's package is ncbi-blast+")
    return options


def main() -> None:
    options, model = parse(), ClassicModel(model_folder("classic"))
    parts, figures = set(options.only), options.figures
    figures.mkdir(parents=True, exist_ok=True)
    seen, unseen = (
        read_domains(options.data / "cath.parquet", f"benchmark AND split {x} 'train'") for x in ("=", "<>")
    )
    training, held = ([domain.chain for domain in domains] for domains in (seen, unseen))
    pairs = fragments.remote_pairs(held)[: options.pairs] if parts & {"quality", "classes"} else []
    if "quality" in parts:
        fragments.alignment_quality(model, held, pairs, figures)
    if "classes" in parts:
        fragments.classification(model, training, held, pairs, figures)
    if "1qys" in parts:
        fragments.top7(options.data / "entries")
    tetramers = tetramer_shapes(training)
    if "alphabet" in parts:
        profiles.alphabets(tetramers, tetramer_shapes(held))
    vectors = profiles.profiles_of(seen + unseen, model.stc, tetramers) if parts & {"auc", "superfamilies"} else {}
    if "auc" in parts:
        profiles.areas(seen + unseen, vectors, options.blast_queries, figures)
    if "superfamilies" in parts:
        profiles.superfamilies(seen + unseen, vectors)


if __name__ == "__main__":
    main()
