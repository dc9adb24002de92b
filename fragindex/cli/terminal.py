"""Tables and progress bars for a person at a terminal. This is the only module that knows rich."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from fragindex.cli.messages import printable
from fragindex.hits import SIGNIFICANT
from fragindex.work import Progress

if TYPE_CHECKING:
    from fragindex.overview import Overview
    from fragindex.results import Results
    from fragindex.store.database import Relation

ROWS, RECORDS, QUERIES, TARGETS = 200, 10, 20, 25  # shown at most
NARROWEST = 12  # characters; a column is not wrapped to fewer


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
    """As text, so that nothing in it is taken for markup."""
    if isinstance(value, float) and abs(value) < 1000:
        return Text(f"{value:.4g}")
    return Text("" if value is None else printable(str(value)))


def _table() -> Table:
    return Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=0)


def _more(console: Console, what: str) -> None:
    console.print(Text(f"{what}. A pipe or -o gets them all."))


def _records(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    """One value a line, for rows that are too wide for the terminal."""
    table = Table(box=box.HORIZONTALS, show_edge=False, show_header=False, pad_edge=False)
    table.add_column(style="bold")
    table.add_column(overflow="fold")
    for row in rows:
        for name, value in zip(names, row, strict=True):
            table.add_row(_text(name), _text(value))
        table.add_section()
    return table


def _grid(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    table = _table()
    for place, name in enumerate(names):
        numeric = any(isinstance(row[place], int | float) for row in rows)
        table.add_column(_text(name), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric)
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def show_relation(relation: "Relation") -> None:
    console, names, rows = Console(), relation.columns, relation.limit(ROWS + 1).fetchall()
    widths = (max(len(_text(value)) for value in column) for column in zip(names, *rows, strict=True))
    fits = sum(min(width, NARROWEST) + 1 for width in widths) <= console.width + 1 or not rows
    most = ROWS if fits else RECORDS
    console.print((_grid if fits else _records)(names, rows[:most]))
    if len(rows) > most:
        _more(console, f"The first {most} of {len(relation):,} rows")


def _hit_table(overview: "Overview", width: int) -> Table:
    """Figures are never cut and a long name wraps, so the description takes what is left."""
    from fragindex.overview import HEADINGS

    table, rows = _table(), [line.cells() for line in overview.lines]
    widths = [max(len(cell) for cell in column) for column in zip(HEADINGS, *rows, strict=True)]
    room = width - sum(widths[1:-1]) - len(widths) + 1
    name_width = min(widths[0], max(room - min(widths[-1], 14), 10))
    table.add_column(HEADINGS[0], overflow="fold", width=name_width)
    for name in HEADINGS[1:-1]:
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column(HEADINGS[-1], no_wrap=True, max_width=max(room - name_width, 1))
    doubtful = False
    for line, cells in zip(overview.lines, rows, strict=True):
        if line.range == 1 and not line.significant and not doubtful:
            table.add_section()
            doubtful = True
        table.add_row(*map(_text, cells), style=None if line.significant else "dim")
    return table


def _show_query(console: Console, overview: "Overview", sentences: Sequence[str]) -> None:
    console.print(Text.assemble((printable(overview.query.name), "bold"), f"  {overview.summary}"))
    for sentence in sentences:
        console.print(_text(sentence))
    if overview.lines:
        if not overview.lines[0].significant:
            console.print(Text(f"No hit is significant, at an E-value of {SIGNIFICANT} or less."))
        console.print(_hit_table(overview, console.width))
    if overview.hidden:
        _more(console, f"And {overview.hidden:,} more")
    console.print()


def show_hits(results: "Results", columns: str | None) -> None:
    if columns:
        show_relation(results.relation(columns))
        return
    console, verdicts = Console(), results.verdicts(QUERIES)
    for overview in results.overviews(QUERIES, TARGETS):
        _show_query(console, overview, verdicts.get(overview.query.name, ()))
    if len(results.queries) > QUERIES:
        _more(console, f"The first {QUERIES} of {len(results.queries):,} queries")
