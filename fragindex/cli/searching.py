"""The commands that give hits."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import fragindex
from fragindex.cli.arguments import command, output, threads
from fragindex.cli.messages import counted, progress_bar, tell, tell_skipped
from fragindex.columns import GEOMETRY, HIT_FORMATS, chosen_columns, format_of
from fragindex.search.options import MODES, PREFILTERS

if TYPE_CHECKING:
    from fragindex.results import Results


def _outputs(parser: ArgumentParser) -> None:
    output(parser, HIT_FORMATS)
    parser.add_argument("--columns", "--format-output", metavar="LIST", help="such as query,target,evalue,alntmscore")
    threads(parser)


def add_commands(commands: Any) -> None:
    parser = command(commands, "search", search, "Find the relatives of structures or sequences.")
    parser.add_argument(
        "queries", nargs="+", metavar="QUERY", help="FILE[:CHAIN[:FIRST-LAST]], a folder, or an indexed name"
    )
    _outputs(parser)
    parser.add_argument("--mode", default="combined", metavar="|".join(MODES), help="what is compared (combined)")
    parser.add_argument("--prefilter", metavar="|".join(PREFILTERS), help="how candidates are picked (profile)")
    parser.add_argument(
        "-e", "--evalue", type=float, default=10.0, metavar="E", help="report hits up to this E-value (10)"
    )
    parser.add_argument("--max-hits", type=int, metavar="N", help="targets a query (all)")
    parser.add_argument("--where", metavar="SQL", help="search only the chains that meet this condition")
    parser.add_argument("--min-plddt", type=float, metavar="N", help="mask less sure stretches of predicted queries")
    parser.add_argument("--name", help="record the run under this name")
    parser.add_argument("--no-store", dest="store", action="store_false", help="do not record the run")

    parser = command(commands, "export", export, "Write a recorded run's hits again.")
    parser.add_argument("which", nargs="?", metavar="RUN", help="its number or name (the latest)")
    _outputs(parser)


def _checked_columns(options: Namespace) -> list[str]:
    """Refuses a bad output before any work is done."""
    from fragindex.store.tables import check_destination

    format = format_of(options.output, HIT_FORMATS) if options.output else "tsv"
    if options.output:
        check_destination(options.output, getattr(options, "queries", ()))
    return chosen_columns(options.columns, format)


def _deliver(results: "Results", options: Namespace) -> None:
    if options.output:
        results.write(options.output, options.columns)
    elif sys.stdout.isatty():
        from fragindex.cli.terminal import show_hits

        show_hits(results, options.columns)
    else:
        results.stream(sys.stdout.buffer, "tsv", options.columns)


def search(options: Namespace) -> None:
    measure = any(column in GEOMETRY for column in _checked_columns(options))
    names = ("mode", "prefilter", "evalue", "max_hits", "where", "min_plddt", "name", "store", "threads")
    with progress_bar() as progress:
        results = fragindex.Index(options.index).search(
            options.queries, measure=measure, progress=progress, **{name: getattr(options, name) for name in names}
        )
    skipped, found = [f"{source}: {problem}" for source, problem in results.skipped], results.queries
    tell_skipped(skipped, len(skipped), "the table `queries` lists them all.")
    _deliver(results, options)
    if cut := [query for query, count in found.items() if count > (options.max_hits or count)]:
        which = f"{cut[0]}, which has {found[cut[0]]:,}" if len(cut) == 1 else f"{len(cut):,} queries"
        tell(f"--max-hits {options.max_hits} cut the hits of {which}.")
    if empty := [query for query, count in found.items() if not count]:
        which = empty[0] if len(empty) == 1 else f"{len(empty):,} of {len(found):,} queries"
        tell(f"Nothing has an E-value of {options.evalue:g} or less for {which}.")
    if options.output:
        hits = sum(min(count, options.max_hits or count) for count in found.values())
        recorded = f" This is run {results.run}." if results.run else ""
        tell(
            f"Wrote {counted(hits, 'hit')} of {counted(len(found), 'query', 'queries')} to {options.output}.{recorded}"
        )


def export(options: Namespace) -> None:
    _checked_columns(options)
    _deliver(fragindex.Index(options.index).results(options.which, threads=options.threads), options)
