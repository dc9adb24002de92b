import json
import re
import shutil
import subprocess
import sys

import pytest

import fragindex


@pytest.fixture
def terminal(cli, monkeypatch):
    """Runs a command as at a terminal of 80 columns, and gives the lines that it shows."""

    def command(*words):
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        status, out, _ = cli(*words)
        assert status == 0
        return re.sub(r"\x1b\[[\d;]*m", "", out).splitlines()

    return command


@pytest.fixture
def folder(example_index):
    return example_index.layout.folder


def test_a_line_parts_significant_hits_from_doubtful_ones(terminal, folder):
    lines = terminal("search", folder, "1gbt_A", "--no-store", "-e", "100")
    first, second = (n for n, line in enumerate(lines) if line.startswith("──"))
    sure, doubtful = (
        [float(line.split()[1]) for line in part if line[:1].isalnum()]
        for part in (lines[first:second], lines[second : second + 3])
    )
    assert max(sure) <= 0.01 < min(doubtful)
    assert max(map(len, lines)) <= 80


def test_a_long_name_wraps_and_no_figure_is_cut(terminal, examples, tmp_path):
    stem = "[red]" + "long_" * 14
    index = fragindex.Index(tmp_path / "x.idx")
    index.add([shutil.copy(examples / "1gbt.cif.gz", tmp_path / f"{stem}{n}.cif.gz") for n in range(3)], threads=1)
    lines = terminal("search", index.layout.folder, examples / "1gbt.cif.gz", "--no-store")
    assert re.match(r"\[red\]long\S+ +\S+e-\d+ [\d.]+ 1.00 100 16-245 16-245 BETA-TRYPSIN", lines[3])
    assert "+2" in "".join(lines)
    assert max(map(len, lines)) <= 80


def test_wide_rows_are_shown_one_value_a_line(terminal, folder):
    assert terminal("sql", folder, "SELECT name, length FROM chains WHERE name = '1gbt_A'")[-1].split() == [
        "1gbt_A",
        "223",
    ]
    assert ["length", "223"] in [line.split() for line in terminal("sql", folder, "FROM chains WHERE name = '1gbt_A'")]


def test_a_pipe_gets_plain_tsv_and_no_progress(cli, folder):
    status, out, err = cli("search", folder, "1gbt_A", "--no-store")
    assert (status, err) == (0, "")
    assert [line.split("\t")[:2] for line in out.splitlines()[:2]] == [["query", "target"], ["1gbt_A", "1gbt_A"]]


def test_the_superfamily_is_told_beside_a_pipe_and_at_the_terminal(cli, terminal, index, tmp_path):
    (labels := tmp_path / "labels.tsv").write_text("4zhl_U\t2.40.10.10\n")
    index.add(labels=labels)
    words, sentence = ("search", index.layout.folder, "1gbt_A"), "Superfamily: 2.40.10.10, from 4zhl_U"
    _, out, err = cli(*words)
    assert sentence in err
    assert sentence not in out
    assert terminal(*words)[1].startswith(sentence)


def test_runs_are_named_listed_exported_and_deleted(cli, index, tmp_path):
    folder, first, again = index.layout.folder, tmp_path / "first.m8", tmp_path / "again.m8"
    assert "This is run 1" in cli("search", folder, "1gbt_A", "--name", "trypsin", "-o", first)[2]
    cli("search", folder, "d1cih__", "--no-store")
    cli("search", folder, "d1cih__")
    assert [line.split("\t")[:2] for line in cli("runs", folder)[1].splitlines()[1:]] == [["1", "trypsin"], ["2", ""]]
    err = cli(
        "export",
        folder,
        "trypsin",
        "-o",
        again,
        "-o",
        tmp_path / "r.html",
        "--superposed",
        tmp_path / "top",
        "--top",
        2,
    )[2]
    assert again.read_text() == first.read_text()
    assert "2 with all atoms" in err
    assert "4zhl_U" in (tmp_path / "r.html").read_text()
    assert cli("runs", folder, "--delete", "trypsin")[0] == 0
    assert "there is no run trypsin" in cli("export", folder, "trypsin")[2]


def test_sql_writes_a_file(cli, folder, tmp_path):
    cli("sql", folder, "SELECT name, length FROM chains WHERE name = '1gbt_A'", "-o", path := tmp_path / "answer.json")
    assert json.loads(path.read_text()) == [{"name": "1gbt_A", "length": 223}]


def test_align_prints_scores_and_says_what_it_wrote(cli, examples, tmp_path):
    outputs = "-o", tmp_path / "moved.pdb", "-o", tmp_path / "pair.fasta"
    status, out, err = cli("align", examples / "1gbt.cif.gz", examples / "4zhl.cif.gz", *outputs)
    assert (status, "TM-score" in out) == (0, True)
    assert "1gbt_A and 4zhl_U align best" in err
    assert "with all its atoms" in err
    assert (tmp_path / "pair.fasta").read_text().count(">") == 2


def test_an_empty_result_says_why(cli, folder, examples, tmp_path):
    status, _, err = cli("search", folder, "1gbt_A", "--where", "name = 'd1cih__'", "-e", "1e-9", "--no-store")
    assert (status, "Nothing has an E-value of 1e-09 or less" in err) == (0, True)
    (water := tmp_path / "water.pdb").write_text(
        "HETATM    1  O   HOH A   1       1.000   1.000   1.000  1.00  0.00           O\n"
    )
    for query, cause in ((water, "protein"), (f"{examples}/1gbt.cif.gz:A:16-18", "residues")):
        status, _, err = cli("search", folder, query, "--no-store")
        assert (status, cause in err, err.count("\n")) == (1, True, 1)


@pytest.mark.parametrize(
    ("words", "status", "hint"),
    [
        ("search 1gbt_A --colums query", 2, "did you mean --columns"),
        ("search 1gbt_A --columns query,alntmscor", 2, "Did you mean alntmscore"),
        ("search 1gbt_A -o hits.xlsx", 2, ".m8"),
        ("search 1gbt_A -o report.html --columns query", 2, "for a table"),
        ("search 1gbt_A --top 3", 2, "--max-hits"),
        ("search 1gbt_A --superposed top --top 0", 2, "1 or more"),
        ("search 1gbt_A --name x --no-store", 2, "--no-store"),
        ("search 1gbt_A -o absent/hits.m8", 1, "folder does not exist"),
        ("search 1gbt_a2", 1, "Did you mean 1gbt_A"),
        ("sql", 2, "Give a query"),
    ],
)
def test_a_mistake_gets_one_line_with_the_way_out(cli, folder, tmp_path, monkeypatch, words, status, hint):
    monkeypatch.chdir(tmp_path)
    command, *rest = words.split()
    got, out, err = cli(command, folder, *rest)
    assert (got, out, hint in err, err.count("\n")) == (status, "", True, 1)


def test_a_closed_pipe_ends_quietly(folder):
    command = [sys.executable, "-m", "fragindex", "sql", folder, "FROM range(100000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_ctrl_c_ends_quietly_and_leaves_no_half_written_file(cli, folder, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fragindex.a3m.anchored", interrupted)
    assert cli("search", folder, "1gbt_A", "--no-store", "-o", tmp_path / "hits.a3m") == (130, "", "")
    assert list(tmp_path.iterdir()) == []


def test_a_plain_search_loads_neither_rich_nor_the_report(folder, tmp_path):
    words = ["search", str(folder), "1gbt_A", "--no-store", "-o", str(tmp_path / "hits.m8")]
    program = f"import sys; from fragindex.cli.main import run; assert not run({words!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"rich", "fragindex.report", "fragindex.kernels.geometry"} & set(loaded)
