import shutil

import pytest

from fragindex import Index
from tests.store.made import built, hits, snapshot


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return built(folder / "small.idx", snapshot(folder / "files", range(8)))


@pytest.fixture(scope="package")
def expected(original):
    found = hits(original)
    assert len({target for _, target, _, _ in found}) == 8
    return found


@pytest.fixture
def small(original, tmp_path):
    """A copy that a test may change, with the chains p0_A to p7_A."""
    return Index(shutil.copytree(original.layout.folder, tmp_path / "small.idx"))
