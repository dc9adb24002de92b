"""Tables and progress bars for a person at a terminal. This is the only module that knows rich."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from fragindex.cli.messages import counted, printable
from fragindex.work import Progress

if TYPE_CHECKING:
    from fragindex.overview import Overview
    from fragindex.results import Results
    from fragindex.store.database import Relation

ROWS, QUERIES, TARGETS = 200, 20, 25  # shown at most


@contextmanager
def bar() -> Iterator[Progress]:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Bars(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bars:
        tasks = {"starting": bars.add_task("starting", total=None)}

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                bars.remove_task(tasks.popitem()[1])
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done)

        yield progress


def _text(value: object) -> Text:
    return Text(
        ""
        if value is None
        else f"{value:.4g}"
        if isinstance(value, float) and abs(value) < 1000
        else printable(str(value))
    )


def _table() -> Table:
    return Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=0)


def show_relation(relation: "Relation") -> None:
    table, console, rows = _table(), Console(), relation.limit(ROWS + 1).fetchall()
    for place, name in enumerate(relation.columns):
        numeric = any(isinstance(row[place], int | float) for row in rows)
        table.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows[:ROWS]:
        table.add_row(*map(_text, row))
    console.print(table)
    if len(rows) > ROWS:
        console.print(f"The first {ROWS} of {len(relation):,} rows. A pipe or -o gets them all.", highlight=False)


def _hit_table(overview: "Overview") -> Table:
    table = _table()
    table.add_column("target", overflow="fold", max_width=22)
    for name in ("E-value", "prob", "TM", "id%", "query", "target"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("", no_wrap=True, ratio=1)
    table.expand, doubtful = True, False
    for row in overview.rows:
        if row.range == 1 and not row.significant and not doubtful:
            table.add_section()
            doubtful = True
        name = row.target + (f" +{row.others}" if row.others else "") if row.range == 1 else ""
        about = " ".join(filter(None, (row.tlabel, row.tdescription))) if row.range == 1 else ""
        score = "" if row.alntmscore is None else f"{row.alntmscore:.2f}"
        figures = f"{row.evalue:.2g}", f"{row.prob:.2f}", score, f"{row.fident * 100:.0f}"
        cells = name, *figures, f"{row.qfirst}-{row.qlast}", f"{row.tfirst}-{row.tlast}", about
        table.add_row(*map(_text, cells), style="dim" if doubtful else None)
    return table


def show_hits(results: "Results", columns: str | None) -> None:
    if columns:
        show_relation(results.relation(columns))
        return
    console = Console()
    for overview in results.overviews(QUERIES, TARGETS):
        console.print(
            Text.assemble(
                (printable(overview.query), "bold"), f"  {overview.length} residues, {counted(overview.found, 'hit')}"
            )
        )
        if overview.rows:
            console.print(_hit_table(overview))
        if overview.hidden:
            console.print(f"and {overview.hidden:,} more. A pipe or -o gets them all.", highlight=False)
        console.print()
    if len(results.queries) > QUERIES:
        console.print(
            f"The first {QUERIES} of {len(results.queries):,} queries. A pipe or -o gets them all.", highlight=False
        )
