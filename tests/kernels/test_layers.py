import numpy as np
import pytest

from fragindex.kernels import dense, layers
from fragindex.kernels.contacts import APART, LARGEST_PART, TOUCH, compact_parts, contacts, part_means
from fragindex.models.network import graph_of
from tests.kernels import plain


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("rows", [1, 7, 8, 61])
def test_layers_equal_numpys(rows):
    x, weights, bias = normal(0, rows, 50), normal(1, 50, 96), normal(2, 96)
    assert dense.linear(x, weights, bias, False) == pytest.approx(x @ weights + bias, abs=1e-4)
    assert dense.linear(x, weights, bias, True) == pytest.approx((x @ weights + bias).clip(0), abs=1e-4)
    assert dense.standardise(x) == pytest.approx((x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True), abs=1e-4)
    assert (layers.join(x[:, :32].copy(), x @ weights) == np.hstack((x[:, :32], x @ weights))).all()
    plain.check_layers(rows)


@pytest.fixture(scope="module")
def traces(example_index):
    return {chain.name: chain.ca for chain in example_index.chains()}


def test_contacts_are_all_the_close_pairs(traces):
    for ca in traces.values():
        close = np.triu(np.square(ca[:, None] - ca).sum(2) < TOUCH**2, APART)
        assert sorted(contacts(ca).tolist()) == np.argwhere(close).tolist()


def test_neighbours_are_near_and_features_do_not_turn_with_the_chain(traces):
    ca = traces["1gbt_A"]
    graph, turned = graph_of([ca]), graph_of([np.ascontiguousarray(ca[:, [1, 2, 0]])])
    assert np.linalg.norm(ca[graph.near] - ca[:, None], axis=2).mean() < 8.5
    assert turned.nodes == pytest.approx(graph.nodes, abs=1e-3)
    assert (turned.near == graph.near).mean() > 0.99


def test_domains_are_parts_even_when_one_is_inserted_in_another(traces):
    outer, inner, last = traces["1gbt_A"], traces["d1cih__"] + 200, traces["1a5z_A_A"] - 200
    ca = np.concatenate([outer[:100], inner, outer[100:], last])
    owners = np.repeat([0, 1, 0, 2], [100, len(inner), len(outer) - 100, len(last)])
    members, starts = compact_parts(contacts(ca), len(ca))
    shares = part_means(np.eye(3, dtype=np.float32)[owners], members, starts)
    whole = shares * np.diff(starts)[:, None] / np.bincount(owners)
    assert (np.minimum(shares, whole).max(0) > 0.93).all()
    assert np.diff(starts).max() <= LARGEST_PART
    assert set(members) == set(range(len(ca)))
