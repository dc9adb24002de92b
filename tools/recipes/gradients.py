"""The context network's layers in PyTorch, with gradients."""

import random
from typing import Any

import numba
import numpy as np
import torch
from torch import nn

from fragindex.arrays import Floats, Integers
from fragindex.kernels.dense import COLUMNS, ROWS, ZERO, add_tile, matrix
from fragindex.kernels.jit import OPTIONS, inlined
from fragindex.kernels.surroundings import EDGE_FEATURES, NODE_FEATURES
from fragindex.models.network import Graph, Network

STATE, MESSAGE, HIDDEN, LAYERS, CLASSES, TRAITS, PROFILE = 128, 64, 192, 4, 32, 256, 128


@inlined
def _messages(ends: Floats, edges: Floats, near: Integers, weights: Floats, i: int, out: Floats) -> None:
    """What residue i hears from each neighbour: its own half of `ends`, the neighbour's other half, and the edge."""
    neighbours, width = out.shape
    for k in range(neighbours):
        j = near[i, k]
        for c in range(width):
            out[k, c] = ends[2 * i, c] + ends[2 * j + 1, c]
    for row in range(0, neighbours, ROWS):
        for column in range(0, width, COLUMNS):
            add_tile(out, row, column, edges, i * neighbours + row, weights)


@numba.njit(**OPTIONS)
def _listen(ends: Floats, edges: Floats, near: Integers, weights: Floats) -> Floats:
    """For each residue, the sum of its rectified messages."""
    (count, neighbours), width = near.shape, weights.shape[1]
    out, heard, ends = matrix(count, width), matrix(neighbours, width), ends.reshape(2 * count, width)
    out[:] = 0
    for i in range(count):
        _messages(ends, edges, near, weights, i, heard)
        for k in range(neighbours):
            for c in range(width):
                out[i, c] += heard[k, c] if heard[k, c] > ZERO else ZERO
    return out


@numba.njit(**OPTIONS)
def _listen_backward(ends: Floats, edges: Floats, near: Integers, weights: Floats, grad: Floats) -> tuple[Floats, ...]:
    (count, neighbours), (features, width) = near.shape, weights.shape
    ends, to_ends, to_weights = ends.reshape(2 * count, width), matrix(2 * count, width), matrix(features, width)
    heard, turned = matrix(neighbours, width), matrix(features, neighbours)
    to_ends[:], to_weights[:] = 0, 0
    for i in range(count):
        _messages(ends, edges, near, weights, i, heard)
        for k in range(neighbours):
            j = near[i, k]
            for c in range(width):
                heard[k, c] = grad[i, c] * np.float32(heard[k, c] > 0)
            for c in range(width):
                to_ends[2 * i, c] += heard[k, c]
            for c in range(width):
                to_ends[2 * j + 1, c] += heard[k, c]
            for f in range(features):
                turned[f, k] = edges[i * neighbours + k, f]
        for row in range(0, features, ROWS):
            for column in range(0, width, COLUMNS):
                add_tile(to_weights, row, column, turned, row, heard)
    return to_ends.reshape(count, 2 * width), to_weights


class _Listen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, ends: torch.Tensor, edges: Floats, near: Integers, weights: torch.Tensor) -> Any:
        context.arrays = ends.detach().numpy(), edges, near, weights.detach().numpy()
        return torch.from_numpy(_listen(*context.arrays))

    @staticmethod
    def backward(context: Any, grad: torch.Tensor) -> Any:
        to_ends, to_weights = _listen_backward(*context.arrays, grad.contiguous().numpy())
        return torch.from_numpy(to_ends), None, None, torch.from_numpy(to_weights)


class Trainable(Network):
    def __init__(self, precision: torch.dtype, dropped: float = 0.0) -> None:
        """`dropped` is the share of the hidden layers' outputs that each pass goes without."""
        shapes = {"read": (NODE_FEATURES, STATE), "classes": (STATE, CLASSES), "traits": (STATE, TRAITS)}
        shapes["summary"] = TRAITS, PROFILE
        for n in range(LAYERS):
            shapes |= {f"{n}.ends": (STATE, 2 * MESSAGE), f"{n}.edge": (EDGE_FEATURES, MESSAGE)}
            shapes |= {f"{n}.up": (STATE + MESSAGE, HIDDEN), f"{n}.down": (HIDDEN, STATE)}
        gains = {"read": 2.0, "edge": 2.0, "ends": 0.5, "down": 0.5}
        weights = {n: torch.randn(s) * gains.get(n.split(".")[-1], 1) / s[0] ** 0.5 for n, s in shapes.items()}
        weights |= {f"{name}.bias": torch.zeros(s[1]) for name, s in shapes.items() if not name.endswith("edge")}
        weights["commonness"] = torch.zeros(TRAITS)
        self.weights, self.depth = {name: nn.Parameter(value) for name, value in weights.items()}, LAYERS
        self.precision = precision
        # Drawing anew would cost more than the step.
        self.masks = nn.functional.dropout(torch.ones(2**23), dropped).to(precision) if dropped else None

    def apply(self, name: str, x: Any, rectify: bool = False) -> torch.Tensor:
        weights, bias = self.weights[name], self.weights[f"{name}.bias"]
        out = torch.addmm(*(torch.as_tensor(value).to(self.precision) for value in (bias, x, weights)))
        if rectify and self.masks is not None:
            out = out * self.masks.narrow(0, random.randrange(2**22), out.numel()).view_as(out)
        return out.relu_() if rectify else out

    def standardise(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.layer_norm(x, x.shape[1:])

    def listen(self, name: str, ends: torch.Tensor, graph: Graph) -> torch.Tensor:
        return _Listen.apply(ends.float(), graph.edges, graph.near, self.weights[name]).to(self.precision)

    def join(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        return torch.hstack((left, right))

    def arrays(self) -> dict[str, Floats]:
        return {name: value.detach().numpy().copy() for name, value in self.weights.items()}
