"""The commands that give hits."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fragindex
from fragindex.cli.arguments import also, command, mode, output, prefilter, scheduler, threads
from fragindex.cli.messages import LISTED, counted, progress_bar, tell, tell_skipped
from fragindex.cli.scheduling import workers
from fragindex.columns import GEOMETRY, HIT_FORMATS, HIT_TABLES, TOP, chosen_columns, format_of
from fragindex.errors import UsageError

if TYPE_CHECKING:
    from fragindex.results import Results

FEW = 5  # queries, whose superfamilies are told when the hits go elsewhere


def _outputs(parser: ArgumentParser) -> None:
    output(parser, HIT_FORMATS, repeatable=True)
    parser.add_argument("--columns", "--format-output", metavar="LIST", help="such as query,target,evalue,alntmscore")
    parser.add_argument(
        "--superposed", type=Path, metavar="FOLDER", help="write the best targets, moved onto the query"
    )
    parser.add_argument("--top", type=int, metavar="N", help=f"targets a query for --superposed ({TOP})")
    threads(parser)


def add_commands(commands: Any) -> None:
    parser = command(commands, "search", search, "Find the relatives of structures or sequences.")
    parser.add_argument(
        "queries", nargs="*", metavar="QUERY", help="FILE[:CHAIN[:FIRST-LAST]], a folder, or an indexed name"
    )
    parser.add_argument("--all", action="store_true", help="take the index's own chains as the queries")
    _outputs(parser)
    mode(parser)
    prefilter(parser)
    also(parser)
    scheduler(parser)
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
    also(parser)
    _outputs(parser)


def _check_outputs(options: Namespace) -> None:
    """Refuses a bad one before any work is done."""
    from fragindex.store.tables import check_destination

    formats = [format_of(path, HIT_FORMATS) for path in options.output] or ["tsv"]
    chosen_columns(options.columns, next((format for format in formats if format in HIT_TABLES), formats[0]))
    for path in options.output:
        check_destination(path, getattr(options, "queries", ()))
    if options.superposed:
        from fragindex.superposing import check_request

        options.top = TOP if options.top is None else options.top
        check_request(options.superposed, options.top)
    elif options.top is not None:
        raise UsageError("--top goes with --superposed. To limit the hits, give --max-hits.")


def _superpose(results: "Results", folder: Path, top: int) -> None:
    written = results.write_superposed(folder, top)
    bare = [one.hit.target for one in written if not one.all_atoms]
    whole = f"{len(written) - len(bare):,} with all atoms"
    tell(f"Wrote {counted(len(written), 'superposed structure')} to {folder}, {whole}.")
    if bare:
        names = ", ".join(list(dict.fromkeys(bare))[:LISTED]) + (" and more" if len(set(bare)) > LISTED else "")
        tell(f"The source has gone or changed, so *.backbone.cif hold the stored backbone of {names}.")


def _deliver(results: "Results", options: Namespace) -> None:
    from fragindex.store.database import explained

    with explained(options.index):
        if options.superposed:
            _superpose(results, options.superposed, options.top)
        _give_hits(results, options)


def _give_hits(results: "Results", options: Namespace) -> None:
    for path in options.output:
        results.write(path, options.columns if format_of(path, HIT_FORMATS) in HIT_TABLES else None)
    if not options.output and sys.stdout.isatty():
        from fragindex.cli.terminal import show_hits

        show_hits(results, options.columns)
        return
    if not options.output:
        results.stream(sys.stdout.buffer, "m8" if options.columns else "tsv", options.columns)
        sys.stdout.flush()
    for query, sentences in results.verdicts(FEW).items() if len(results.queries) <= FEW else ():
        tell("\n".join(f"{query}  {sentence}" for sentence in sentences))


def _tell_outcome(results: "Results", options: Namespace) -> None:
    found = results.queries
    if cut := [query for query, count in found.items() if count > (options.max_hits or count)]:
        which = f"{cut[0]}, which has {found[cut[0]]:,}" if len(cut) == 1 else f"{len(cut):,} queries"
        tell(f"--max-hits {options.max_hits} cut the hits of {which}.")
    if empty := [query for query, count in found.items() if not count]:
        which = empty[0] if len(empty) == 1 else f"{len(empty):,} of {len(found):,} queries"
        tell(f"Nothing has an E-value of {options.evalue:g} or less for {which}.")
    if options.output:
        hits = counted(sum(min(count, options.max_hits or count) for count in found.values()), "hit")
        files, recorded = ", ".join(map(str, options.output)), f" This is run {results.run}." if results.run else ""
        tell(f"Wrote {hits} of {counted(len(found), 'query', 'queries')} to {files}.{recorded}")


def search(options: Namespace) -> None:
    if bool(options.queries) == options.all:
        raise UsageError("Give either a QUERY or --all. See `fragindex search --help`.")
    _check_outputs(options)
    if options.name is not None and not options.store:
        raise UsageError("--name names a recorded run, so it cannot go with --no-store.")
    measure = any(column in GEOMETRY for column in chosen_columns(options.columns))
    names = ("mode", "prefilter", "evalue", "max_hits", "where", "min_plddt", "name", "store")
    index = fragindex.Index(options.index, options.also)
    with workers(options, [options.index, *options.also]) as sharing, progress_bar() as progress:
        results = index.search(
            options.queries or index.chains(options.where),
            measure=measure,
            progress=progress,
            **sharing,
            **{name: getattr(options, name) for name in names},
        )
    skipped = [f"{source}: {problem}" for source, problem in results.skipped]
    tell_skipped(
        skipped,
        len(skipped),
        "the table `queries` lists them all." if options.store else "record the run to list them.",
    )
    _deliver(results, options)
    _tell_outcome(results, options)


def export(options: Namespace) -> None:
    _check_outputs(options)
    results = fragindex.Index(options.index, options.also).results(options.which, threads=options.threads)
    _deliver(results, options)
    if options.output:
        tell(f"Wrote run {results.run} to {', '.join(map(str, options.output))}.")
