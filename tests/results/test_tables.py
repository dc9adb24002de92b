import csv
import json

import duckdb
import numpy as np
import pytest
from Bio import SearchIO

from fragindex.cigar import gapped, path_of
from fragindex.columns import DERIVED, EVERY, M8
from fragindex.errors import InputError, UsageError


@pytest.fixture(scope="module")
def results(studied, fuse):
    return studied.search(["1gbt_A", fuse("d1cih__", "d1kyow_")], store=False, threads=1)


@pytest.fixture(scope="module")
def rows(results):
    return [dict(zip(EVERY, row, strict=True)) for row in results.relation(EVERY).fetchall()]


def test_biopython_reads_m8_with_one_row_for_each_pair(results, tmp_path):
    results.write(path := tmp_path / "hits.m8")
    with path.open() as file:
        read = [hsp for query in SearchIO.parse(file, "blast-tab") for hsp in query.hsps]
    best = [hit for hit in results if hit.range == 1]
    assert len(best) < len(results)
    assert [(one.query_id, one.hit_id, one.query_start + 1, one.hit_end) for one in read] == [
        (hit.query, hit.target, hit.qstart, hit.tend) for hit in best
    ]
    assert [one.evalue for one in read] == pytest.approx([hit.evalue for hit in best], rel=1e-3, abs=0)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "json", "parquet"])
def test_other_tables_have_a_header_and_every_range(results, tmp_path, suffix):
    results.write(path := tmp_path / f"it's.{suffix}")
    read = duckdb.connect().sql(f"FROM '{str(path).replace(chr(39), chr(39) * 2)}'")
    assert tuple(read.columns[:12]) == M8
    assert read.select("query, target, range").fetchall() == [(hit.query, hit.target, hit.range) for hit in results]


def test_the_columns_agree_with_one_another(rows):
    for row in rows:
        ours, theirs = row["qaln"], row["taln"]
        assert ours == "".join(gapped(row["qseq"][row["qstart"] - 1 :], row["cigar"], "D"))
        assert theirs.replace("-", "") == row["tseq"][row["tstart"] - 1 : row["tend"]]
        assert len(ours) == len(theirs) == row["alnlen"]
        assert row["nident"] == sum(a == b != "X" for a, b in zip(ours, theirs, strict=True))
        assert row["nident"] + row["mismatch"] + (ours + theirs).count("-") == row["alnlen"]
        assert row["fident"] == pytest.approx(row["nident"] / row["alnlen"], abs=1e-3)
        assert row["tcov"] == pytest.approx(len(theirs.replace("-", "")) / len(row["tseq"]), abs=1e-3)
    assert (rows[0]["target"], rows[0]["qfirst"], rows[0]["qlast"], rows[0]["stcdistance"]) == (
        "1gbt_A",
        "16",
        "245",
        0,
    )


def test_every_column_of_the_view_can_be_chosen(studied):
    stored, detailed = (set(studied.sql(f"FROM {name} LIMIT 0").columns) for name in ("hits", "hit_details"))
    assert detailed - {"run", "qnumber"} == set(EVERY)
    assert detailed - stored - {"qnumber"} == set(DERIVED)


def test_u_and_t_from_a_pipe_put_the_target_on_the_query(studied, cli):
    columns = "query,target,evalue,alntmscore,u,t,cigar,qstart,tstart"
    out = cli("search", studied.layout.folder, "1gbt_A", "--format-output", columns, "-e", "1e-5", "--no-store")[1]
    chains = {chain.name: chain for chain in studied.chains()}
    assert len(out.splitlines()) > 5
    for line in out.splitlines():
        query, target, _, score, u, t, cigar, qstart, tstart = line.split("\t")
        moved = chains[target].ca @ np.array(u.split(","), float).reshape(3, 3).T + np.array(t.split(","), float)
        path = path_of(cigar, int(qstart), int(tstart))
        distances = np.linalg.norm(chains[query].ca[path[:, 0]] - moved[path[:, 1]], axis=1)
        span = (path[-1] - path[0]).min() + 1
        reach = 1.24 * (span - 15) ** (1 / 3) - 1.8
        assert (1 / (1 + (distances / reach) ** 2)).sum() / span == pytest.approx(float(score), abs=2e-3)


def test_a_formula_stays_text_in_a_spreadsheet_and_unchanged_in_json(odd, markup, tmp_path):
    results = odd.search("=cmd_A", store=False, threads=1)
    for suffix, delimiter in (("csv", ","), ("tsv", "\t")):
        results.write(path := tmp_path / f"hits.{suffix}")
        read = list(csv.DictReader(path.read_text().splitlines(), delimiter=delimiter))
        assert len(read) == len(results)
        assert (read[0]["query"], read[0]["tdescription"]) == ("'=cmd_A", f"'{markup}")
    results.write(path := tmp_path / "hits.jsonl")
    assert json.loads(path.read_text().splitlines()[0])["tdescription"] == markup


def test_a3m_rows_stand_under_their_query(results, rows, tmp_path):
    results.write(path := tmp_path / "hits.a3m")
    blocks = [block.splitlines() for block in path.read_text().split("\0")]
    assert [block[0].split()[0] for block in blocks] == [">1gbt_A", ">fused"]
    for row, line in zip(rows, (line for block in blocks for line in block[3::2]), strict=True):
        under = "".join(b for a, b in zip(row["qaln"], row["taln"], strict=True) if a != "-")
        anchored = "".join(letter for letter in line if not letter.islower())
        assert anchored == ("-" * (row["qstart"] - 1) + under).ljust(row["qlen"], "-")
        assert line.replace("-", "").upper() == row["taln"].replace("-", "")


def test_a_query_is_never_overwritten(studied, examples, tmp_path):
    (path := tmp_path / "query.tsv").write_bytes(data := (examples / "1ard.pdb.gz").read_bytes())
    with pytest.raises(InputError, match="is an input"):
        studied.search(path, store=False, threads=1).write(path)
    assert path.read_bytes() == data


def test_columns_are_refused_where_they_mean_nothing(results, tmp_path):
    with pytest.raises(UsageError, match="for a table"):
        results.write(tmp_path / "report.html", "query")
