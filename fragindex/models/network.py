"""The context network, written once: it runs on numpy arrays when searching and on PyTorch tensors when training."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fragindex.arrays import Bytes, Floats, Integers
from fragindex.kernels import dense, layers
from fragindex.kernels.gotoh import SHIFT
from fragindex.kernels.surroundings import EDGE_FEATURES, NEIGHBOURS, NODE_FEATURES, describe

# A class's byte is CENTRE + SPREAD * its deviation, and is proportional to its probability. Deviations sum to zero and
# have unit length, so all byte vectors are equally long, and their cosine is linear in the deviations' dot product.
CENTRE, SPREAD = 64, 120
UNIT = SPREAD**2 / 2**SHIFT  # the alignment score of a cosine of one


class Graph(NamedTuple):
    """Several chains as one graph of residues."""

    nodes: Floats
    edges: Floats
    near: Integers
    starts: Integers


def graph_of(traces: Sequence[Floats]) -> Graph:
    starts = np.cumsum([0, *map(len, traces)])
    count = int(starts[-1])
    nodes, edges = dense.matrix(count, NODE_FEATURES), dense.matrix(count * NEIGHBOURS, EDGE_FEATURES)
    near = np.empty((count, NEIGHBOURS), np.int32)
    for ca, a, b in zip(traces, starts.tolist(), starts[1:].tolist(), strict=False):
        describe(ca, nodes[a:b], edges[a * NEIGHBOURS : b * NEIGHBOURS], near[a:b])
        near[a:b] += a
    return Graph(nodes, edges, near, starts)


class Network:
    """Training overrides the four layers with ones that carry gradients."""

    standardise: Any = staticmethod(dense.standardise)
    join: Any = staticmethod(layers.join)

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = {name: values.astype(np.float32) for name, values in weights.items()}
        self.depth = sum(name.endswith(".edge") for name in weights)
        self._layers = {
            name: layers.rounded_layer(values, self.weights.get(f"{name}.bias", 0))
            for name, values in self.weights.items()
            if name.endswith(".edge") or f"{name}.bias" in weights
        }

    def apply(self, name: str, x: Any, rectify: bool = False) -> Any:
        return layers.linear(x, self._layers[name], rectify)

    def listen(self, name: str, ends: Any, graph: Graph) -> Any:
        return layers.listen(ends, graph.edges, graph.near, self._layers[name])

    def residues(self, graph: Graph) -> tuple[Any, Any]:
        """Each residue's class scores, and the traits that profiles average."""
        state = self.apply("read", graph.nodes)
        for layer in range(self.depth):
            x = self.standardise(state)
            heard = self.listen(f"{layer}.edge", self.apply(f"{layer}.ends", x), graph)
            hidden = self.apply(f"{layer}.up", self.join(x, self.standardise(heard)), True)
            state = state + self.apply(f"{layer}.down", hidden)
        x = self.standardise(state)
        return self.apply("classes", x), self.apply("traits", x, True)

    def deviations(self, scores: Any) -> Any:
        return (self.standardise(scores) / scores.shape[1] ** 0.5).clip(-CENTRE / SPREAD, (127 - CENTRE) / SPREAD)

    def parts(self, mean_traits: Any) -> tuple[Any, Any]:
        """For stretches of chain: unit profiles, and how readily each aligns with other folds."""
        hidden = self.apply("summary", self.standardise(mean_traits))
        profiles = self.standardise(hidden) / hidden.shape[1] ** 0.5
        return profiles, (mean_traits * self.weights["commonness"]).sum(1)


def class_bytes(deviations: Floats) -> Bytes:
    return (deviations * SPREAD + (CENTRE + 0.5)).astype(np.uint8)
