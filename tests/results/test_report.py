import logging

import numpy as np
import pytest

import fragindex
from fragindex.report import search
from fragindex.report.page import page, table
from tests.results.browser import CHROMIUM, Browser

CELLS = "[...document.querySelectorAll('#hits tbody tr')].map((row) => row.cells[%d].textContent)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def show(browser, tmp_path):
    def shown(results):
        results.write(path := tmp_path / "report.html")
        browser.open(path)
        return browser

    yield shown
    assert browser.complaints == []


def enter(browser, id, text):
    browser.run(f"byId({id!r}).value = {text!r}; byId({id!r}).dispatchEvent(new Event('input'))")


def test_the_shell_escapes_its_title_and_tables(markup):
    assert "<img" not in page(markup, table([markup], [[markup]]))


def test_markup_in_names_and_descriptions_stays_text(show, odd, markup):
    results = odd.search(list(odd.chains()), evalue=1e-3, store=False, threads=1)
    browser = show(results)
    assert browser.run("[...byId('queries').options].map((one) => one.value)") == list(results.queries)
    enter(browser, "query-filter", "<img")
    assert browser.run("byId('query-name').textContent") == '"><img_src=x_onerror=alert(1)>_A'
    assert browser.run(CELLS % 8) == [markup] * 2
    assert browser.run("document.images.length + document.querySelectorAll('h1 b').length") == 0
    enter(browser, "filter", "PLAIN")
    assert browser.run(CELLS % 0) == ['"><img_src=x_onerror=alert(1)>_A +2']


def test_the_table_sorts_and_the_map_chooses_a_hit(show, studied, fuse):
    results = studied.search(fuse("d1cih__", "1gbt_A"), store=False, threads=1)
    browser = show(results)
    assert "1.10.760.10" in browser.run("byId('verdicts').textContent")
    browser.run("document.querySelectorAll('#hits th')[4].click()")
    identities = list(map(int, browser.run(CELLS % 4)))
    assert identities == sorted(identities, reverse=True) != []
    enter(browser, "filter", "urokinase")
    browser.run("document.querySelector('#map .hit').dispatchEvent(new Event('click', {bubbles: true}))")
    assert browser.run("byId('target-name').textContent") == "4zhl_U"


def test_the_page_draws_what_the_alignment_says(show, examples):
    alignment = fragindex.align(examples / "1gbt.cif.gz", examples / "4zhl.cif.gz")
    browser, hit = show(alignment), alignment.ranges[0]
    rows = [line.split() for line in browser.run("byId('alignment').textContent").splitlines() if line[:6] == "target"]
    assert "".join(row[2] for row in rows) == alignment.rows(hit)[1]
    assert rows[-1][3] == alignment.target.residue_ids[hit.tend - 1]
    browser.settle()
    assert browser.run("byId('no-viewer').textContent") == ""
    drawn = browser.run("viewer.selectedAtoms({atom: 'CA'}).map((atom) => [atom.x, atom.y, atom.z])")
    motion = np.array(hit.motion)
    assert np.allclose(drawn, [*alignment.query.ca, *alignment.target.ca @ motion[:, :3].T + motion[:, 3]], atol=0.15)


def test_a_query_without_hits_and_one_that_was_skipped_are_explained(show, odd, examples, tmp_path):
    (empty := tmp_path / "empty.pdb").touch()
    browser = show(odd.search([examples / "1gbt.cif.gz", empty], evalue=1e-9, store=False, threads=1))
    text = browser.run("document.body.innerText")
    assert "Nothing is under the cut-off" in text
    assert "empty.pdb" in text


def test_a_report_says_what_it_leaves_out(studied, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(search, "QUERIES", 4)
    monkeypatch.setattr(search, "ROWS", 8)
    monkeypatch.setattr(logging.getLogger("fragindex"), "propagate", True)
    with caplog.at_level(logging.INFO, "fragindex"):
        studied.results("default").write(path := tmp_path / "report.html")
    text = path.read_text()
    assert text.count("data-query=") == 4
    assert all("first 4 of 40 queries and each query" in one for one in (text, caplog.text))
