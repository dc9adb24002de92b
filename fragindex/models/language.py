"""The forward pass of ESM-2 (Lin et al., 2023), a protein language model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fragindex.alphabet import AMINO_ACIDS, UNKNOWN
from fragindex.arrays import Bytes, Floats
from fragindex.kernels.attention import WAVES, Attention, attend, gelu
from fragindex.kernels.dense import COLUMNS, linear, standardise
from fragindex.kernels.products import Weights, product, rounded_weights

BEGIN, END = 0, 2
TOKENS = np.array([4 + "LAGVSERTIDPKQNFYMHWCX".index(letter) for letter in AMINO_ACIDS + "X"])
LONGEST = 1022  # residues that it was trained to read at once
UNMASKED = 1 - 0.15 * 0.8  # the share of tokens that it saw in training; the embeddings are scaled to match
WAVE_NUMBERS = np.array([0.7, 0.2, 0.06, 0.015])  # radians a residue


class Layer(NamedTuple):
    query: Weights
    key: Weights
    value: Weights
    heard: Weights
    up: Weights
    down: Weights


def _layer(weights: Mapping[str, Floats], prefix: str) -> Layer:
    def rounded(name: str, norm: str = "") -> Weights:
        """The gain and shift of the normalisation before it are folded in."""
        rows, bias = weights[f"{prefix}.{name}.weight"], weights[f"{prefix}.{name}.bias"]
        gain, shift = (
            np.full(rows.shape[1], weights[f"{prefix}.{norm}.{part}"] if norm else plain, np.float32)
            for part, plain in (("weight", 1), ("bias", 0))
        )
        return rounded_weights(rows, bias.copy(), gain, shift)

    query, key, value = (rounded(f"attention.self.{name}", "attention.LayerNorm") for name in Layer._fields[:3])
    heard, up = rounded("attention.output.dense"), rounded("intermediate.dense", "LayerNorm")
    return Layer(query, key, value, heard, up, rounded("output.dense"))


def _circle(numbers: Floats) -> Floats:
    """For each place in a sequence, the cosines and then the sines of these multiples of it."""
    angles = np.arange(LONGEST + 2)[:, None] * numbers
    return np.hstack((np.cos(angles), np.sin(angles))).astype(np.float32)


class Reading(NamedTuple):
    """What the model makes of one sequence. Each array has a row for each residue."""

    states: list[Floats]  # after each layer, standardised
    where: list[Floats]  # each layer's heads look
    contacts: Floats  # the log odds that two residues touch


class LanguageModel:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        depth = sum(name.endswith("query.weight") for name in weights)
        self.layers = [_layer(weights, f"esm.encoder.layer.{n}") for n in range(depth)]
        self.embeddings = weights["esm.embeddings.word_embeddings.weight"] * np.float32(UNMASKED)
        self.turns = _circle(weights["esm.encoder.layer.0.attention.self.rotary_embeddings.inv_freq"])
        self.waves = _circle(WAVE_NUMBERS)
        self.votes = weights["esm.contact_head.regression.weight"].reshape(depth, -1).copy()
        self.contact_bias = weights["esm.contact_head.regression.bias"].item()

    def _contacts(self, votes: Floats, totals: Floats) -> Floats:
        """The published contact head: each head's attention, made symmetric, less its average product."""
        inner = slice(1, len(votes) - 1)
        own = totals.reshape(self.votes.size, -1)
        shares = own[:, inner].T * (self.votes.ravel() / (own[:, inner].sum(1) + 1e-9))
        average = linear(np.ascontiguousarray(shares), own, np.zeros(own.shape[1], np.float32), False)[:, inner]
        return votes[inner, inner] + votes[inner, inner].T - average + self.contact_bias

    def read(self, sequences: Sequence[Bytes]) -> list[Reading]:
        """Of at most LONGEST residues each. A result does not depend on the other sequences."""
        tokens = [np.r_[BEGIN, TOKENS[np.minimum(letters, UNKNOWN)], END] for letters in sequences]
        spans, state = list(pairwise(np.cumsum([0, *map(len, tokens)]))), self.embeddings[np.concatenate(tokens)]
        votes = [np.zeros((b - a, -((a - b) // COLUMNS) * COLUMNS), np.float32) for a, b in spans]
        totals = [np.zeros((*self.votes.shape, own.shape[1]), np.float32) for own in votes]
        states, wheres = [standardise(state)], []
        for depth, layer in enumerate(self.layers):
            asked = [product(states[-1], weights) for weights in (layer.query, layer.key, layer.value)]
            heard, where = np.empty_like(state), np.empty((len(state), self.votes.shape[1] * 2 * WAVES), np.float32)
            for n, (a, b) in enumerate(spans):
                queries, keys, values = (rows[a:b] for rows in asked)
                out = Attention(heard[a:b], where[a:b], votes[n], totals[n][depth])
                attend(queries, keys, values, self.turns, self.waves, self.votes[depth], out)
            state += product(heard, layer.heard)
            state += product(gelu(product(standardise(state), layer.up)), layer.down)
            states.append(standardise(state))
            wheres.append(where)
        return [
            Reading([x[a + 1 : b - 1] for x in states[1:]], [x[a + 1 : b - 1] for x in wheres], self._contacts(*own))
            for (a, b), *own in zip(spans, votes, totals, strict=True)
        ]
