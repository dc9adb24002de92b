"""The context network's layers in PyTorch, with gradients."""

from typing import Any

import numba
import numpy as np
import torch
from torch import nn

from fragindex.arrays import Floats, Integers
from fragindex.kernels import dense
from fragindex.kernels.dense import COLUMNS, ROWS, add_tile, matrix, messages
from fragindex.kernels.jit import OPTIONS
from fragindex.kernels.surroundings import EDGE_FEATURES, NODE_FEATURES
from fragindex.models.network import Network

STATE, MESSAGE, HIDDEN, LAYERS, CLASSES, TRAITS, PROFILE = 128, 64, 192, 4, 32, 256, 128


@numba.njit(**OPTIONS)
def _listen_backward(ends: Floats, edges: Floats, near: Integers, weights: Floats, grad: Floats) -> tuple[Floats, ...]:
    (count, neighbours), (features, width) = near.shape, weights.shape
    ends, to_ends, to_weights = ends.reshape(2 * count, width), matrix(2 * count, width), matrix(features, width)
    heard, turned = matrix(neighbours, width), matrix(features, neighbours)
    to_ends[:], to_weights[:] = 0, 0
    for i in range(count):
        messages(ends, edges, near, weights, i, heard)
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
        return torch.from_numpy(dense.listen(*context.arrays))

    @staticmethod
    def backward(context: Any, grad: torch.Tensor) -> Any:
        to_ends, to_weights = _listen_backward(*context.arrays, grad.contiguous().numpy())
        return torch.from_numpy(to_ends), None, None, torch.from_numpy(to_weights)


class Trainable(Network):
    join = staticmethod(torch.hstack)

    def __init__(self, precision: torch.dtype) -> None:
        shapes = {"read": (NODE_FEATURES, STATE), "classes": (STATE, CLASSES), "traits": (STATE, TRAITS)}
        shapes["summary"] = TRAITS, PROFILE
        for n in range(LAYERS):
            shapes |= {f"{n}.ends": (STATE, 2 * MESSAGE), f"{n}.edge": (EDGE_FEATURES, MESSAGE)}
            shapes |= {f"{n}.up": (STATE + MESSAGE, HIDDEN), f"{n}.down": (HIDDEN, STATE)}
        gains = {"read": 2.0, "edge": 2.0, "ends": 0.5, "down": 0.5}
        weights = {n: torch.randn(s) * gains.get(n.split(".")[-1], 1) / s[0] ** 0.5 for n, s in shapes.items()}
        weights |= {f"{name}.bias": torch.zeros(s[1]) for name, s in shapes.items() if not name.endswith("edge")}
        weights["commonness"] = torch.zeros(TRAITS)
        super().__init__({name: nn.Parameter(value) for name, value in weights.items()})
        self.precision = precision

    def linear(self, x: Any, weights: torch.Tensor, bias: torch.Tensor, rectify: bool) -> torch.Tensor:
        out = torch.addmm(*(torch.as_tensor(value).to(self.precision) for value in (bias, x, weights)))
        return out.relu_() if rectify else out

    def standardise(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.layer_norm(x, x.shape[1:])

    def listen(self, ends: torch.Tensor, edges: Floats, near: Integers, weights: torch.Tensor) -> torch.Tensor:
        return _Listen.apply(ends.float(), edges, near, weights).to(self.precision)

    def arrays(self) -> dict[str, Floats]:
        return {name: value.detach().numpy().copy() for name, value in self.weights.items()}
