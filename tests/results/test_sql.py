import re
from pathlib import Path

import duckdb
import numpy as np
import pytest

from fragindex.errors import FragindexError
from fragindex.hits import SIGNIFICANT
from fragindex.kernels.codes import pack, unpack
from fragindex.store import database
from fragindex.store.analytics import shell_script

COOKBOOK = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs" / "sql.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def shell(studied):
    script = shell_script(studied.snapshot())
    with duckdb.connect() as connection:
        yield connection.execute(script)


@pytest.fixture(scope="module")
def significant(studied):
    return [hit for hit in studied.results("default") if hit.evalue <= SIGNIFICANT and hit.query != hit.target]


@pytest.mark.parametrize("recipe", COOKBOOK, ids=range(len(COOKBOOK)))
def test_each_recipe_has_an_answer_and_plain_duckdb_gives_as_many_rows(studied, shell, recipe):
    assert len(studied.sql(recipe).fetchall()) == len(shell.sql(recipe).fetchall()) > 0


def test_best_hits_pass_over_the_query_itself(shell, significant):
    best = {hit.query: hit.target for hit in reversed(significant)}
    assert dict(shell.sql("SELECT query, target FROM best_hits WHERE run = 2").fetchall()) == best
    both = shell.sql("SELECT query, target FROM reciprocal_best_hits WHERE run = 2 AND back_run = 2").fetchall()
    assert dict(both) == {query: target for query, target in best.items() if best.get(target) == query}


def test_queries_without_hits_are_the_rest(studied, shell, significant):
    lonely = {query for (query,) in shell.sql("SELECT query FROM queries_without_hits WHERE run = 2").fetchall()}
    assert lonely == set(studied.results("default").queries) - {hit.query for hit in significant}


def test_hits_are_counted_by_superfamily_and_across_folds(shell, significant):
    counts = dict(shell.sql("SELECT superfamily, hits FROM hits_by_superfamily WHERE run = 2").fetchall())
    assert counts["1.10.760.10"] == sum(hit.tlabel == "1.10.760.10" and hit.range == 1 for hit in significant)
    crossing = shell.sql("SELECT query, target FROM cross_fold_hits").fetchall()
    assert ("6wqa_A", "7cfn_R") in crossing
    assert ("d1cih__", "d1kyow_") not in crossing


def test_stc_distance_is_euclidean(shell):
    (a,), (b,) = shell.sql("SELECT stc FROM chains WHERE name IN ('1gbt_A', '6wqa_A')").fetchall()
    distance = shell.sql("SELECT stc_distance('1gbt_A', '6wqa_A')").fetchall()[0][0]
    assert distance == pytest.approx(np.linalg.norm(np.subtract(a, b)), rel=1e-5)


def test_vectors_are_those_that_the_aligner_reads(studied):
    snapshot = studied.snapshot()
    segment, row = studied.sql(
        "SELECT segment, row FROM chains JOIN places USING (digest) WHERE name = '1gbt_A'"
    ).fetchall()[0]
    shard = snapshot.any_shard(next(one for one in snapshot.segments if one.segment == segment))
    rows = studied.sql("FROM vectors('1gbt_A') WHERE encoding = ?", [shard.encoding]).fetchnumpy()
    encoded, classes = shard.encoded, rows["class"].max() + 1
    stored = unpack(encoded.codes[encoded.starts[row] : encoded.starts[row + 1]], encoded.coding, classes).astype(float)
    assert np.allclose(rows["probability"].reshape(stored.shape), stored / stored.sum(1, keepdims=True))
    assert np.allclose(rows["unit"].reshape(stored.shape), stored / np.linalg.norm(stored, axis=1, keepdims=True))


@pytest.mark.parametrize("coding", [0, 1, 2])
def test_sql_reads_every_coding(shell, coding):
    codes = pack(np.random.default_rng(0).integers(1, 128, (1, 320), np.uint8), coding, 12)
    pairs = shell.execute("SELECT class_bytes(?, blob_bytes(?))", [coding, codes.tobytes()]).fetchall()[0][0]
    assert dict(pairs) == {n: byte for n, byte in enumerate(unpack(codes, coding, 320)[0].tolist()) if byte}


def test_the_shell_script_works_before_any_search(odd):
    with duckdb.connect() as connection:
        connection.execute(shell_script(odd.snapshot()))
        assert connection.sql("SELECT (SELECT count(*) FROM chains), count(*) FROM best_hits").fetchall()[0] == (5, 0)


def test_every_view_and_the_evaluations_are_listed(studied):
    names = {name for (name,) in studied.sql("SHOW TABLES").fetchall()}
    assert names >= {"chains", "hits", "best_hits", "domains", "assignments", "evaluations", "superfamily_accuracy"}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM hits", "cannot change"),
        ("SELECT 1; DROP TABLE copies", "cannot change"),
        ("COPY chains TO 'chains.csv'", "cannot change"),
        ("FROM best_hit", 'Did you mean "best_hits"'),
        ("SELEC 1", "syntax error"),
        ("FROM compare_runs('default', 'other')", "there is no run other"),
    ],
)
def test_a_bad_query_gets_one_line(studied, query, cause):
    with pytest.raises(FragindexError, match=cause) as raised:
        studied.sql(query)
    assert "\n" not in str(raised.value)


def test_the_views_draw_the_line_where_python_does():
    assert re.findall(r"evalue <= ([\d.]+)", database.script("significance")) == [str(SIGNIFICANT)]
