import inspect
import re
from pathlib import Path

import pytest

import fragindex
from fragindex.cli.main import parsers
from fragindex.columns import ALIGNMENT_FORMATS, EVERY, HIT_FORMATS
from fragindex.store import database

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md")}
COMMANDS = parsers()[1]


def missing(words, text):
    return [word for word in words if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_and_its_options_are_documented(command):
    text = "".join(page for page in PAGES.values() if f"fragindex {command}" in page)
    options = set(COMMANDS[command]._option_string_actions) - {"-h", "--help"}
    spellings = [action.option_strings for action in COMMANDS[command]._actions if options & set(action.option_strings)]
    assert text
    assert [names for names in spellings if missing(names, text) == names] == []


def test_every_column_and_format_is_documented():
    assert missing([f"`{name}`" for name in EVERY] + [f".{name}" for name in HIT_FORMATS], PAGES["results.md"]) == []
    assert missing([f".{name}" for name in ALIGNMENT_FORMATS], PAGES["search.md"]) == []


def test_every_view_is_documented():
    scripts = "".join(database.script(name) for name in ("results", "columns", "assignments", "domains", "analytics"))
    names = set(re.findall(r"CREATE (?:TABLE|VIEW|MACRO) (\w+)", scripts)) - {"results_format", "gapped"}
    assert missing(names, PAGES["sql.md"]) == []


def test_the_python_interface_is_documented():
    kinds = fragindex.Index, fragindex.Results, fragindex.Alignment, fragindex.Hit
    members = {name for kind in kinds for name in vars(kind) if name[0] != "_"} - {"snapshot", "searcher", "items"}
    functions = fragindex.Index.add, fragindex.Index.search, fragindex.align
    options = {name for function in functions for name in inspect.signature(function).parameters} - {"self"}
    assert missing({*fragindex.__all__, *members, *options, *fragindex.Hit.names()}, PAGES["python.md"]) == []


def test_the_python_example_runs(examples, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(examples.parent)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", PAGES["python.md"], re.DOTALL)[1], {})
    assert capsys.readouterr().out.count("4zhl_U") >= 2
    assert (tmp_path / "report.html").exists()
