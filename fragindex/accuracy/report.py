"""What an evaluation returns: its tables, and one page with them and the curves."""

import os
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from fragindex.accuracy.charts import Axis, Points, chart
from fragindex.columns import format_of
from fragindex.report.page import page, table
from fragindex.search.options import check_choice
from fragindex.store.database import Relation
from fragindex.store.evaluations import Figures
from fragindex.store.history import EVALUATIONS
from fragindex.store.snapshot import Snapshot
from fragindex.store.tables import check_destination, replacing

_SECTIONS = {
    "shown_superfamilies": ("Large superfamilies", "How far each stands apart, and how often its members are placed."),
    "shown_accuracy": ("Ranking of relatives", "ROC AUC, relatives' mean percentile rank, and overall accuracy."),
    "shown_sensitivity": ("Sensitivity of the search", "The share of a query's relatives above its first false hit."),
    "shown_recall": ("Recall of the prefilters", "The share of a query's relatives within this share of the index."),
    "shown_calibration": ("Calibration", "Hits to other folds for each query. Honest E-values equal these."),
}
_DECADES = (0.001, 0.01, 0.1, 1, 10)


class Section(NamedTuple):
    title: str
    note: str
    rows: Relation


def check_report(path: Path, snapshot: Snapshot) -> None:
    format_of(path, ("html",))
    check_destination(path)
    snapshot.refuse_to_overwrite(path)


class Evaluation:
    def __init__(self, figures: Figures, number: int | None) -> None:
        self._figures = figures
        self.number = number  # in the index's record, if it was recorded

    def __repr__(self) -> str:
        return f"<Evaluation: {self.summary}>"

    def table(self, name: str = "accuracy") -> Relation:
        """As a DuckDB relation. docs/evaluation.md lists the tables."""
        check_choice("table", name, EVALUATIONS.tables)
        return self._figures.relation(name)

    @property
    def summary(self) -> str:
        facts = self.table("evaluations").project("labelled", "compared", "queries", "mode")
        [(labelled, compared, queries, mode)] = facts.fetchall()
        profiles = f"; profiles of {compared:,} compared" if compared < labelled else ""
        return f"{labelled:,} labelled chains{profiles}" + (f"; {queries:,} searched in {mode} mode" if queries else "")

    def sections(self) -> list[Section]:
        """The tables that have rows, rounded for reading. The long one is first, as a terminal shows the end."""
        every = (Section(*words, self._figures.relation(view)) for view, words in _SECTIONS.items())
        return [section for section in every if len(section.rows)]

    def _charts(self) -> Iterator[tuple[str, Axis, Axis, dict[str, Points]]]:
        points = self.table("curves").project("level", "method", "false_rate", "true_rate").fetchall()
        for level in ("superfamily", "fold"):
            if lines := _lines([row[1:] for row in points if row[0] == level]):
                yield f"ROC, {level} level", Axis("false positive rate"), Axis("true positive rate"), lines
        if rows := self.table("prefilter_recall").project("prefilter", "share", "superfamily").fetchall():
            across = Axis("share of the index", (0, 0.05, 0.1, 0.15, 0.2))
            yield "Prefilters", across, Axis("share of the superfamily"), _lines(rows)
        if rows := self.table("calibration").project("evalue", "false_hits").fetchall():
            axes = Axis("E-value", _DECADES, True), Axis("false hits a query", _DECADES, True)
            yield "E-values", *axes, {"search": [row for row in rows if row[1]]}

    def write(self, path: str | os.PathLike[str]) -> None:
        """One HTML file."""
        check_report(path := Path(path), self._figures.snapshot)
        boxes = [
            (len(part.rows), _box(part.title, part.note, table(part.rows.columns, part.rows.fetchall())))
            for part in self.sections()
        ]
        charts = [_box(drawn[0], "", chart(*drawn)) for drawn in self._charts()]
        short, long = ([box for rows, box in boxes if (rows > 12) == side] for side in (False, True))
        body = f'<p class="note">{escape(self.summary)}</p><div class="columns">{"".join(charts + short)}</div>'
        title = f"Accuracy on {self._figures.snapshot.layout.folder.name}"
        with replacing(path) as draft:
            draft.write_text(page(title, body + "".join(long)), "utf-8")


def _lines(rows: list[tuple[str, float, float | None]]) -> dict[str, Points]:
    names = dict.fromkeys(row[0] for row in rows)
    return {name: [(x, y) for own, x, y in rows if own == name and y is not None] for name in names}


def _box(title: str, note: str, html: str) -> str:
    return f'<section><h2>{escape(title)}</h2><p class="note">{escape(note)}</p>{html}</section>'
