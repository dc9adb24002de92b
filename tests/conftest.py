import shutil
from pathlib import Path

import pytest

import fragindex
from fragindex.cli.main import run

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples" / "structures"


@pytest.fixture(scope="session")
def entries():
    folder = ROOT.parent / "shared" / "data" / "entries"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def example_index(examples, tmp_path_factory):
    """Shared by all tests: search it with store=False, or take `index`."""
    made = fragindex.Index(tmp_path_factory.mktemp("examples") / "examples.idx")
    made.add(examples, threads=1)
    return made


@pytest.fixture
def index(example_index, tmp_path):
    """A copy that a test may change."""
    return fragindex.Index(shutil.copytree(example_index.layout.folder, tmp_path / "copy.idx"))


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, and gives its status, output and messages."""

    def command(*words):
        capfd.readouterr()
        status = run([str(word) for word in words])
        return status, *capfd.readouterr()

    return command
