"""Results as a notebook shows them."""

from collections.abc import Iterable, Mapping
from html import escape

from fragindex.overview import HEADINGS, Overview
from fragindex.report.page import table

QUERIES, TARGETS = 5, 10  # shown at most


def results_html(overviews: Iterable[Overview], verdicts: Mapping[str, list[str]], queries: int) -> str:
    parts = []
    for overview in overviews:
        name = overview.query.name
        sentences = "".join(f"<br>{escape(sentence)}" for sentence in verdicts.get(name, ()))
        parts.append(f"<p><b>{escape(name)}</b>: {overview.summary}{sentences}</p>")
        parts += [table(HEADINGS, (line.cells() for line in overview.lines))] if overview.lines else []
        parts += [f"<p>and {overview.hidden:,} more</p>"] if overview.hidden else []
    parts += [f"<p>The first {QUERIES} of {queries:,} queries.</p>"] if queries > QUERIES else []
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
