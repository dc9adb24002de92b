"""What a classic model has learned, in figures that a person can read."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fragindex.alphabet import AMINO_ACIDS, UNKNOWN
from fragindex.errors import InputError
from fragindex.models.classic import ENCODINGS, ClassicModel
from fragindex.models.loading import load_model, model_faults, model_folder
from fragindex.models.mixture import Mixture
from fragindex.models.model import read_arrays
from fragindex.search.options import check_choice
from fragindex.store.layout import Layout
from fragindex.training.ramachandran import agreement, class_histograms

FAVOURED = 1.5  # times an amino acid's usual share


class Site(NamedTuple):
    """One residue of a class."""

    torsions: tuple[float, float] | None  # mean φ and ψ in degrees, from -180 to 180
    spreads: tuple[float, float] | None  # their standard deviations
    favoured: dict[str, float]  # amino acids, and how many times their usual share they have; the most first


@dataclass(frozen=True)
class Description:
    report: dict[str, Any]  # of its training
    mixture: Mixture
    costs: tuple[int, int, int]  # offset, gap opening and gap extension
    fit: tuple[float, float] | None  # D_KL and the dot product with the training torsions
    alphabet: list[list[str]]  # the groups at each place of a tetramer
    clusters: int

    def sites(self, number: int) -> list[Site]:
        """Of a class; the heaviest is 0."""
        return [self._site(number, place) for place in range(self.mixture.size)]

    def _site(self, number: int, place: int) -> Site:
        mixture, favoured = self.mixture, {}
        if mixture.preferences.size:
            ratios = mixture.preferences[number, place] / (mixture.weights @ mixture.preferences[:, place])
            favoured = {AMINO_ACIDS[a]: float(ratios[a]) for a in np.argsort(-ratios) if ratios[a] >= FAVOURED}
        if not mixture.sees_torsions:
            return Site(None, None, favoured)
        means = (np.degrees(mixture.means[number, place]) + 180) % 360 - 180
        spreads = np.degrees(np.sqrt(mixture.covariances[number, place].diagonal()))
        return Site(tuple(means.tolist()), tuple(spreads.tolist()), favoured)


def _classic(name: str | Path) -> ClassicModel:
    index = Layout(Path(name))
    folder = index.model if index.catalogue.is_file() else model_folder(name)
    if faults := model_faults(folder):
        raise InputError(faults[0])
    if not isinstance(model := load_model(folder), ClassicModel):
        raise InputError(f"{name}: only a classic model has classes to show, and this is a network.")
    return model


def describe_model(model: str | Path = "classic", mode: str = "combined") -> Description:
    """Of the shipped model, a trained one's folder, or an index's."""
    check_choice("mode", mode, ENCODINGS)
    classic = _classic(model)
    mixture, scoring = classic.mixtures[mode], classic.scorings[mode]
    histogram = read_arrays(classic.folder / "torsions.npz")["histogram"]
    return Description(
        json.loads((classic.folder / "model.json").read_text("utf-8")),
        mixture,
        (-int(scoring.costs.substitutions[UNKNOWN, UNKNOWN]), scoring.costs.opening, scoring.costs.extension),
        agreement(histogram, class_histograms(mixture).sum(0)) if mixture.sees_torsions else None,
        [
            ["".join(AMINO_ACIDS[a] for a in np.flatnonzero(place == group)) for group in np.unique(place)]
            for place in classic.stc.groups
        ],
        len(classic.stc.background),
    )
