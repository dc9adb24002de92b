import numpy as np
import pytest

from fragindex.alphabet import MASKED, letters_of
from fragindex.chain import Chain
from fragindex.models.loading import load_model, model_files, model_folder
from fragindex.models.stc import PUBLISHED_GROUPS, reduced_tetramers


@pytest.fixture(scope="module")
def model():
    return load_model(model_folder("context"))


def test_the_shipped_model_is_under_5_mb():
    assert sum(path.stat().st_size for path in model_files(model_folder("context"))) < 5e6


def test_an_encoding_does_not_depend_on_its_batch(model, example_index):
    chains = list(example_index.chains("length < 120"))
    letters = [model.letters(chain, 0) for chain in chains]
    for chain, own, together in zip(chains, letters, model.encode(chains, letters, "shape"), strict=True):
        (alone,) = model.encode([chain], [own], "shape")
        assert all(np.array_equal(a, b) for a, b in zip(alone, together, strict=True))


def test_reduced_tetramers_follow_the_published_table():
    # A is in groups 1, 4, 7 and 3 at the four places; W, C, N and P in groups 4, 5, 8 and 4.
    numbers = reduced_tetramers(letters_of("AAAAXWCNP"), PUBLISHED_GROUPS)
    assert numbers.tolist() == [((0 * 6 + 3) * 8 + 6) * 4 + 2, -1, -1, -1, -1, ((3 * 6 + 4) * 8 + 7) * 4 + 3]


def test_an_stc_profile_is_the_mole_fractions_of_twenty_clusters(model):
    profile = model.stc.profile(letters_of("AAAAAXWCNP"))
    assert len(profile) == 20
    assert sorted(profile[profile > 0]) == pytest.approx([1 / 3, 2 / 3])


def test_long_unsure_stretches_are_masked_and_short_ones_are_not(model):
    plddt = np.repeat([90, 40, 90, 30, 90], [40, 4, 40, 50, 40]).astype(np.float32)
    masked = model.letters(Chain("model", "A" * len(plddt), plddt=plddt), 60) >= MASKED
    assert np.flatnonzero(masked).tolist() == list(range(84, 134))
