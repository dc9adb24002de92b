"""The page that shows hits. Each query and target is a block of JSON, which the page parses when it is looked at."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from fragindex.arrays import Floats
from fragindex.chain import Chain
from fragindex.hits import SIGNIFICANT
from fragindex.overview import Line, Overview
from fragindex.report.page import asset, shell, table
from fragindex.store.rows import numbering_of


def _block(kind: str, name: str, value: object, about: str = "") -> str:
    text = json.dumps(value, separators=(",", ":")).replace("<", r"\u003c")
    key = escape(json.dumps(name))  # as JSON, since HTML would alter the control characters of a name
    return f'<script type="application/json" data-{kind}="{key}" data-about="{escape(about)}">{text}</script>\n'


def _chain(chain: Chain, ca: Floats) -> dict[str, Any]:
    """C-alphas are the first, then 16-bit steps, in tenths of an Å."""
    points = np.rint(ca * 10).astype(np.int64)
    steps = base64.b64encode(np.diff(points, axis=0).clip(-32768, 32767).astype("<i2").tobytes()).decode()
    return {"sequence": chain.sequence, "numbering": numbering_of(chain), "first": points[:1].tolist(), "steps": steps}


def _query(overview: Overview, sentences: Sequence[str]) -> str:
    query, names = overview.query, Line.names()[1:]
    rows = [[getattr(line, name) for name in names] for line in overview.lines]
    facts = {"description": query.description, "verdicts": sentences, "hidden": overview.hidden, "rows": rows}
    return _block("query", query.name, _chain(query, query.ca) | facts, overview.summary)


def hits_page(
    title: str,
    notes: Sequence[str],
    skipped: Sequence[tuple[str, str]],
    overviews: Iterable[Overview],
    verdicts: Mapping[str, list[str]],
    targets: Iterable[tuple[Chain, Floats]],
) -> Iterator[str]:
    scripts = [asset(name) for name in ("3Dmol-min.js", "chains.js", "viewer.js", "hits.js")]
    head, foot = shell(title, scripts, asset("hits.css"))
    yield head + asset("hits.html")
    yield _block("settings", "", {"significant": SIGNIFICANT, "columns": Line.names()[1:]})
    if skipped:
        yield f"<section><h2>Not searched</h2>{table(('input', 'cause'), skipped)}</section>"
    yield from (_query(overview, verdicts.get(overview.query.name, [])) for overview in overviews)
    yield from (_block("target", chain.name, _chain(chain, ca)) for chain, ca in targets)
    licence = f"<details><summary>Drawn with 3Dmol.js</summary><pre>{escape(asset('3Dmol-LICENSE'))}</pre></details>"
    yield f'<footer class="note"><p>{escape(" ".join(notes))}</p>{licence}</footer>{foot}'
