"""The commands that fit a classic model, and show one."""

import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from fragindex.cli.arguments import command, threads
from fragindex.cli.messages import counted, progress_bar, tell, tell_skipped
from fragindex.errors import UsageError
from fragindex.training.options import TrainOptions

if TYPE_CHECKING:
    from fragindex.training.description import Description, Site

CHOICES = {
    "k": (int, "N", "residues in a fragment"),
    "classes": (int, "N", "of each classification (chosen by the evidence)"),
    "starts": (int, "N", "of EM, at the chosen number of classes"),
    "torsion_error": (float, "RADIANS", "the standard error of φ and ψ"),
    "clusters": (int, "N", "of tetramers: 15, 20, 25 or 30"),
    "alphabet": (str, "TEXT", "of tetramers: published, search, or the most groups to search for, as in 4.6.8.4"),
    "seed": (int, "N", "of every random choice"),
}


def add_commands(commands: Any) -> None:
    parser = command(commands, "train", train, "Fit a classic model to structures.", index=False)
    parser.add_argument("folder", metavar="MODEL", help="the folder to write")
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="PDB or mmCIF files, folders, tar archives")
    parser.add_argument("--labels", metavar="FILE", help="a classification, which tells what is unrelated")
    for field in fields(TrainOptions):
        kind, metavar, about = CHOICES[field.name]
        about += "" if field.default is None else f" ({field.default})"
        parser.add_argument(
            f"--{field.name.replace('_', '-')}", type=kind, default=field.default, metavar=metavar, help=about
        )
    threads(parser)

    parser = command(commands, "model", model, "Show a classic model's classes.", index=False)
    parser.add_argument("model", nargs="?", default="classic", metavar="MODEL", help="classic, a model or an index")
    parser.add_argument("--mode", default="combined", help="combined (the default), structure or sequence")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="classes to show, the heaviest first (10)")


def train(options: Namespace) -> None:
    from fragindex.training import trainer

    begun, passed = time.monotonic(), {name: getattr(options, name) for name in (*CHOICES, "labels", "threads")}
    with progress_bar() as progress:
        trained = trainer.train(options.folder, options.sources, progress=progress, **passed)
    tell_skipped(trained.reasons, trained.skipped, "training needs 40 residues or more, with N, CA and C atoms.")
    report = trained.report
    if unused := report["usable"] - report["chains"]:
        tell(f"Left out {counted(unused, 'chain')}: repeated sequences, and any beyond two million residues.")
    tell(
        f"Trained on {counted(report['fragments'], 'fragment')} of {counted(report['chains'], 'chain')} "
        f"in {time.monotonic() - begun:.0f} s. Index with --model {trained.folder}"
    )


def _summary(shown: "Description", mode: str) -> Iterator[tuple[str, str]]:
    report, weights = shown.report, shown.mixture.weights
    yield "trained on", f"{counted(report['fragments'], 'fragment')} of {counted(report['chains'], 'chain')}"
    yield f"{mode} classes", f"{len(weights)}, of {counted(shown.mixture.size, 'residue')} each"
    yield "80% of the weight", f"in {counted(int(weights.cumsum().searchsorted(0.8)) + 1, 'class', 'classes')}"
    if shown.fit:
        yield "fit to φ and ψ", "D_KL {:.2f}, dot product {:.2f}, on bins of 0.4 radians".format(*shown.fit)
    yield "costs", "offset {}, gap opening {}, extension {}; a perfect match scores 126".format(*shown.costs)
    if "tested_cost" in report[mode]:
        yield (
            "alignment quality",
            "{fitted_cost:.3f} on fitted pairs, {tested_cost:.3f} on held-out ones".format(**report[mode]),
        )
    yield "STC", f"{shown.clusters} clusters, {report['stc']['information']:.3f} nats of mutual information"
    for place, groups in enumerate(shown.alphabet, 1):
        yield f"  groups at {place}", " ".join(groups)


def _site_text(site: "Site") -> str:
    angles = zip("φψ", site.torsions or (), site.spreads or (), strict=False)
    letters = " ".join(f"{letter} ×{ratio:.1f}" for letter, ratio in list(site.favoured.items())[:5])
    return "   ".join([*(f"{name} {mean:4.0f} ±{spread:3.0f}" for name, mean, spread in angles), letters])


def model(options: Namespace) -> None:
    from fragindex.training.description import describe_model

    if options.top < 0:
        raise UsageError(f"--top must be 0 or more, not {options.top}.")
    shown = describe_model(options.model, options.mode)
    print("\n".join(f"{name:20}{value}" for name, value in _summary(shown, options.mode)))
    weights = shown.mixture.weights[: options.top]
    for number, (weight, total) in enumerate(zip(weights, weights.cumsum(), strict=True)):
        print(f"\nclass {number + 1}: weight {weight:.2%}, {total:.1%} so far")
        for place, site in enumerate(shown.sites(number), 1):
            print(f"{place:4}   {_site_text(site)}".rstrip())
