from concurrent.futures import ThreadPoolExecutor

import pytest

from fragindex import Index


@pytest.fixture(scope="module")
def mixed(example_index, examples, tmp_path_factory):
    """Structures and sequences alone, which lie in separate shares."""
    folder = tmp_path_factory.mktemp("mixed")
    records = (f">s{n}\n{chain.sequence[2:]}\n" for n, chain in enumerate(example_index.chains("name LIKE 'd1%'")))
    (folder / "some.fa").write_text("".join(records))
    index = Index(folder / "x.idx")
    index.add([*examples.glob("d*"), folder / "some.fa"], model="classic", threads=1)
    return index


@pytest.mark.parametrize("mode", ["combined", "structure"])
def test_evalues_count_only_the_shares_that_a_query_is_compared_with(mixed, hits_of, mode):
    queries, options = list(mixed.chains()), {"mode": mode, "prefilter": "none"}
    with ThreadPoolExecutor(1) as executor:
        assert hits_of(mixed, queries, executor=executor, **options) == hits_of(mixed, queries, **options) != []


def test_a_sequence_has_no_tm_score_and_is_named_and_listed(mixed):
    clusters = mixed.cluster(tmscore=0.5, store=False, threads=1)
    alone = {chain.name for chain in mixed.chains("NOT has_structure")}
    assert {name for name, _ in clusters.skipped} == alone <= {some[0] for some in clusters if len(some) == 1}
    assert clusters.sizes[0] > 1
