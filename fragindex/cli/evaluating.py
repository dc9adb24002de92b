"""The command that measures accuracy."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import fragindex
from fragindex.accuracy.options import MIN_MEMBERS, QUERIES
from fragindex.cli.arguments import command, output, threads
from fragindex.cli.messages import progress_bar, tell
from fragindex.search.options import MODES

if TYPE_CHECKING:
    from fragindex.accuracy.report import Section


def add_commands(commands: Any) -> None:
    parser = command(commands, "evaluate", evaluate, "Measure how well each method finds the labelled relatives.")
    output(parser, ("html",))
    parser.add_argument(
        "--queries", type=int, default=QUERIES, metavar="N", help=f"chains to search for; 0 for none ({QUERIES})"
    )
    parser.add_argument(
        "--min-members", type=int, default=MIN_MEMBERS, metavar="N", help=f"of a rated superfamily ({MIN_MEMBERS})"
    )
    parser.add_argument("--mode", default="combined", metavar="|".join(MODES), help="of the search (combined)")
    parser.add_argument("--no-store", dest="store", action="store_false", help="do not record the tables")
    threads(parser)


def _show(section: "Section") -> None:
    if sys.stdout.isatty():
        from fragindex.cli.terminal import show_relation

        print(f"{section.title}. {section.note}")
        show_relation(section.rows)
    else:
        from fragindex.store.tables import stream_table

        print(f"# {section.title}. {section.note}", flush=True)
        stream_table(section.rows, sys.stdout.buffer, "tsv")
    print()


def evaluate(options: Namespace) -> None:
    from fragindex.accuracy.report import check_report

    index = fragindex.Index(options.index)
    if options.output:
        check_report(options.output, index.snapshot())
    passed = {name: getattr(options, name) for name in ("queries", "min_members", "mode", "store", "threads")}
    with progress_bar() as progress:
        evaluation = index.evaluate(progress=progress, **passed)
    if options.output:
        evaluation.write(options.output)
    for section in evaluation.sections():
        _show(section)
    if not len(evaluation.table("superfamily_accuracy")):
        tell(f"Fewer than two superfamilies have {options.min_members} members. To rate some, lower --min-members.")
    recorded = f" This is evaluation {evaluation.number}." if evaluation.number else ""
    tell(f"Evaluated {evaluation.summary}.{recorded}" + (f" Wrote {options.output}." if options.output else ""))
