import numpy as np
import pytest

from fragindex.training.alphabets import mutual_information, search_alphabet


@pytest.mark.parametrize(
    ("counts", "nats"),
    [
        ([[5, 0], [0, 5]], np.log(2)),
        ([[1, 2], [3, 6]], 0),
        ([[2, 0], [1, 1]], 0.5 * np.log(4 / 3) + 0.25 * np.log(2 / 3) + 0.25 * np.log(2)),
    ],
)
def test_mutual_information_of_small_tables(counts, nats):
    assert mutual_information(np.array(counts)) == pytest.approx(nats, abs=1e-12)


def test_the_search_finds_planted_groups_and_their_number():
    rng = np.random.default_rng(0)
    planted = np.stack([rng.permutation(20) % size for size in (2, 3, 4, 2)])
    letters = rng.integers(20, size=(20_000, 4)).astype(np.uint8)
    kinds = np.ravel_multi_index(tuple(planted[np.arange(4), letters].T), (2, 3, 4, 2))
    shapes = np.where(rng.random(len(kinds)) < 0.5, kinds, rng.integers(48, size=len(kinds)))
    found = search_alphabet(letters, shapes, [5, 5, 5, 5], rng)
    assert np.array_equal(found[:, :, None] == found[:, None], planted[:, :, None] == planted[:, None])
