import gzip
import shutil

import numpy as np
import pytest

import fragindex
from fragindex.chain import Chain

# The receptors get labels of different folds, so that some hits cross folds.
LABELS = {
    "3.40.50.720": "1a5z 1b8p 1ceq 1emd 1hyg 1i10 1ldm",
    "2.40.10.10": "1A0J 1AU8 1CHO 1DAN 1DSU 1EAI 1FIW",
    "1.10.760.10": "d1cih d1kyow d1lfma d1m60a d2pcbb",
    "1.20.1070.10": "6wqa_A",
    "1.20.9999.10": "7cfn_R",
}


@pytest.fixture(scope="session")
def studied(example_index, tmp_path_factory):
    """A labelled index with two runs of all its chains. Tests may not record more."""
    folder = tmp_path_factory.mktemp("studied") / "it's [one]*.idx"
    index = fragindex.Index(shutil.copytree(example_index.layout.folder, folder))
    chains, table = list(index.chains()), folder.parent / "labels.tsv"
    rows = (
        (c.name, label) for c in chains for label, names in LABELS.items() if c.name.startswith(tuple(names.split()))
    )
    table.write_text("".join(f"{name}\t{label}\n" for name, label in rows))
    index.add(labels=table)
    index.search(chains, name="strict", evalue=1e-6, max_hits=3, threads=1)
    index.search(chains, name="default", threads=1)
    return index


@pytest.fixture(scope="session")
def fuse(example_index):
    """Indexed chains, end to end and far apart."""

    def fused(*names):
        stored = example_index.snapshot().named(names)
        backbones = [stored[name].backbone + np.float32(120 * n) for n, name in enumerate(names)]
        return Chain("fused", "".join(stored[name].sequence for name in names), np.concatenate(backbones))

    return fused


@pytest.fixture(scope="session")
def markup():
    return "=1+1 </script><img src=x onerror=alert(1)><!-- [bold] \"q\" 'a' &amp; é"


@pytest.fixture(scope="session")
def odd(examples, markup, tmp_path_factory):
    """Copies of one chain under awkward names, and two others, all with an awkward description."""
    folder = tmp_path_factory.mktemp("odd") / "files"
    folder.mkdir()
    names = {"d1cih__": ["=cmd", '"><img src=x onerror=alert(1)>', "plain"], "d2pcbb_": ["..[red]'x"], "1ard": ["zinc"]}
    for source, stems in names.items():
        lines = gzip.decompress((examples / f"{source}.pdb.gz").read_bytes()).decode().splitlines()
        atoms = "".join(f"{line[:21]}A{line[22:66]}\n" for line in lines if line.startswith("ATOM"))
        for stem in stems:
            (folder / f"{stem}.pdb").write_text(f"TITLE     {markup}\n{atoms}")
    index = fragindex.Index(folder.parent / "<b>odd.idx")
    index.add(folder, threads=1)
    return index
