"""The first paper: fragment classes, and the alignments that they give."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import fragindex
from fragindex.alphabet import letters_of
from fragindex.arrays import Bytes, Integers
from fragindex.chain import Chain
from fragindex.cigar import path_of
from fragindex.models.classic import ClassicModel
from fragindex.models.loading import load_model, model_folder
from fragindex.models.mixture import Mixture
from fragindex.readers.matrices import blosum62
from fragindex.training.classes import ClassSearch
from fragindex.training.costs import Alignments, Method, fit_costs
from fragindex.training.ramachandran import agreement, class_histograms, torsion_histogram
from fragindex.training.relatives import Pair, Relatives
from fragindex.training.trainer import classic_method, training_fragments
from tools.papers import published
from tools.papers.page import bars, curves, table

BLOSUM_SCALE = 16  # so that integer costs are fine enough
ERRORS = (0.0, 0.2)  # radians, beside the shipped model's


def _random_method(rng: np.random.Generator) -> Method:
    """Dot products of independent random vectors are close to Gaussian."""

    def vectors(chain: Chain) -> Bytes:
        return rng.normal(64, 16, (len(chain), 32)).round().clip(0, 127).astype(np.uint8)

    return Method(vectors, 64)


def _context_method() -> Method:
    model = load_model(model_folder("context"))
    scoring = model.scoring("combined", True, True)
    assert scoring

    def vectors(chain: Chain) -> Bytes:
        return model.encode([chain], [letters_of(chain.sequence)], scoring.query_encoding)[0].codes

    return Method(vectors, scoring.centre, scoring.costs.substitutions)


def remote_pairs(chains: Sequence[Chain]) -> list[Pair]:
    return Relatives(chains).remote_pairs(np.random.default_rng(0))


def alignment_quality(model: ClassicModel, chains: Sequence[Chain], pairs: Sequence[Pair], figures: Path) -> None:
    methods = {
        "random": _random_method(np.random.default_rng(0)),
        "BLOSUM62": Method(lambda chain: np.empty((len(chain), 0), np.uint8), 0, blosum62() * BLOSUM_SCALE),
        **{f"{name} fragments": classic_method(model.mixtures[name]) for name in ("sequence", "structure", "combined")},
        "context model": _context_method(),
    }
    fits = {name: fit_costs(Alignments(chains, pairs, method)) for name, method in methods.items()}
    table(
        f"Figure 1: alignment quality, on {len(pairs):,} pairs",
        ("scores", "fitted pairs", "held-out pairs", "offset", "opening", "extension"),
        ((name, fitted, tested, *costs) for name, (costs, fitted, tested) in fits.items()),
    )
    bars(figures / "quality.svg", "cost on held-out pairs; -1 is best", {name: fit[2] for name, fit in fits.items()})


def _figures_of(mixture: Mixture, histogram: Integers) -> tuple[object, ...]:
    weights, fit = mixture.weights, agreement(histogram, class_histograms(mixture).sum(0))
    return len(weights), f"{weights[0]:.1%}", int(weights.cumsum().searchsorted(0.8)) + 1, *fit


def classification(
    model: ClassicModel, training: Sequence[Chain], chains: Sequence[Chain], pairs: Sequence[Pair], figures: Path
) -> None:
    shipped, fragments = model.mixtures["structure"], training_fragments(training, 6)
    histogram, rng = torsion_histogram(fragments.torsions), np.random.default_rng(0)
    mixtures = {"shipped": shipped}
    for error in ERRORS:
        search = ClassSearch("structure", error, rng)
        mixtures[f"error {error} rad"] = search.fit(fragments, published.STRUCTURE_CLASSES[0], 1)[0]
    rows: list[Sequence[object]] = [("published", *published.STRUCTURE_CLASSES, "")]
    for name, mixture in mixtures.items():
        cost = fit_costs(Alignments(chains, pairs, classic_method(mixture)))[1]
        rows.append((name, *_figures_of(mixture, histogram), f"{cost:.3f}"))
    bare = replace(shipped, covariances=shipped.covariances - shipped.error**2 * 0.999 * np.eye(2))
    rows.append(("shipped, less its error", *_figures_of(bare, histogram), ""))
    rows.append(("uniform, published", "", "", "", *published.UNIFORM, ""))
    rows.append(("uniform", "", "", "", *agreement(histogram, np.ones(histogram.shape)), ""))
    header = "", "classes", "heaviest", "80% in", "D_KL", "dot product", "alignment cost"
    table(f"Figures 2 and 3: structure classes, of {len(fragments.words):,} fragments", header, rows)
    _draw_classes(shipped, histogram, figures)


def _draw_classes(mixture: Mixture, histogram: Integers, figures: Path) -> None:
    weights, ranks = mixture.weights, np.arange(1, len(mixture.weights) + 1)
    lines = {"cumulative weight": (ranks, weights.cumsum()), "weight / heaviest": (ranks, weights / weights[0])}
    curves(figures / "weights.svg", "structure classes, heaviest first", lines)
    fits = np.array([agreement(histogram, some) for some in class_histograms(mixture).cumsum(0)])
    lines = {"D_KL, cut at 2": (ranks, fits[:, 0].clip(max=2)), "dot product": (ranks, fits[:, 1])}
    curves(figures / "fit.svg", "structure classes that are counted", lines)


def top7(entries: Path) -> None:
    rows: list[Sequence[object]] = [("published", 90, "one of length 2 is named", "", "")]
    with TemporaryDirectory() as folder:
        index = fragindex.Index(Path(folder, "1jtk.idx"))
        index.add(entries / "1jtk_A.pdb.gz", model="classic", threads=1)
        for mode in ("structure", "combined"):
            hit = next(iter(index.search(entries / "1qys.pdb.gz", mode=mode, measure=True, store=False, threads=1)))
            pairs = len(path_of(hit.cigar, hit.qstart, hit.tstart))
            rows.append((mode, pairs, f"`{hit.cigar}`", f"{hit.rmsd:.1f}", f"{hit.evalue:.1g}"))
    table("Figure 4: 1qys against 1jtk", ("", "aligned residues", "gaps", "RMSD, Å", "chance for one pair"), rows)
