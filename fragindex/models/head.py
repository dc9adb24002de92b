"""From what the language model makes of a sequence to the classes and profiles that its structure would have."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fragindex.alphabet import UNKNOWN
from fragindex.arrays import Bytes, Floats
from fragindex.kernels.likely import likely_surroundings
from fragindex.models.language import Reading
from fragindex.models.model import Costs, Scoring
from fragindex.models.network import CENTRE, SPREAD, Graph, Network

STATES, WHERE = (3, 10, 11), (8, 9, 10, 11)  # the layers that are read, from zero
NAMED = 32  # figures after those, of which one marks the amino acid
LIMIT = 5.0  # standard deviations at which a figure is cut off

# A structure's deviations sum to zero. Scores are taken about a centre this much lower than its bytes', so the mean of
# a predicted residue's deviations adds to all of its scores: an unsure residue can then be neutral, not costly.
LEAN = 12
LEVEL = 0.5  # the greatest length of that mean's share of the deviations
STC_WEIGHT = 0.25
STRIDE, GATE = 3, 400.0  # one amino acid tells nothing of the next, so a stride costs more here than between shapes
# A prefilter still has to scan every chain's letters for close matches, which costs nearly as much as aligning it.
PREFILTERS = ("none", "profile", "stc")
# By whether the query and the target are structures: the scoring's name, and that of the costs that it uses.
SCORINGS = {
    (False, True): ("sequence", "mixed"),
    (True, False): ("sequence-targets", "mixed"),
    (False, False): ("sequence-both", "both"),
}


def sequence_scorings(arrays: Mapping[str, Any]) -> dict[tuple[bool, bool], Scoring]:
    scorings = {}
    for sides, (name, costs) in SCORINGS.items():
        ours, theirs = ("shape" if structure else "predicted" for structure in sides)
        table, (opening, extension) = arrays[f"{costs}.substitutions"], arrays[f"{costs}.gaps"].tolist()
        scoring = Scoring(name, ours, theirs, CENTRE - LEAN, Costs(table, opening, extension), STRIDE, gate=GATE)
        scorings[sides] = replace(scoring, prefilters=PREFILTERS, stc_weight=STC_WEIGHT, scans_letters=True)
    return scorings


def figures(reading: Reading, letters: Bytes) -> Floats:
    """A row for each residue."""
    named = np.eye(NAMED, dtype=np.float32)[np.minimum(letters, UNKNOWN)]
    return np.hstack([*(reading.states[n] for n in STATES), *(reading.where[n] for n in WHERE), named])


def likely_graph(reading: Reading, letters: Bytes, usual: Floats) -> Graph:
    """`usual` holds each figure's mean, and one over its standard deviation."""
    nodes = ((figures(reading, letters) - usual[0]) * usual[1]).clip(-LIMIT, LIMIT)
    return Graph(nodes, *likely_surroundings(reading.contacts), np.array([0, len(letters)]))


class Head(Network):
    """A network like the one for structures, on the graph of predicted contacts."""

    def deviations(self, scores: Any) -> Any:
        """At most of unit length, and shorter where the head is unsure."""
        scores = scores / scores.shape[1] ** 0.5
        mean = scores.mean(1)[:, None]
        shape, level = scores - mean, mean * scores.shape[1] ** 0.5
        shape, level = shape / (1 + (shape * shape).sum(1)[:, None]) ** 0.5, LEVEL * level / (1 + level * level) ** 0.5
        deviations = shape * (1 - level * level) ** 0.5 + level / scores.shape[1] ** 0.5
        return deviations.clip(-CENTRE / SPREAD, (127 - CENTRE) / SPREAD)
