"""The command that clusters an index."""

import sys
from argparse import Namespace
from typing import Any

import fragindex
from fragindex.cli.arguments import also, command, mode, output, prefilter, scheduler, threads
from fragindex.cli.messages import counted, progress_bar, tell, tell_skipped
from fragindex.cli.scheduling import workers
from fragindex.clustering.options import COVERAGE, EVALUE
from fragindex.columns import TABLE_FORMATS, format_of


def add_commands(commands: Any) -> None:
    parser = command(commands, "cluster", cluster, "Group an index's chains around representatives.")
    output(parser, TABLE_FORMATS)
    parser.add_argument(
        "-e", "--evalue", type=float, default=EVALUE, metavar="E", help=f"of a link, at most ({EVALUE})"
    )
    parser.add_argument(
        "-c", "--coverage", type=float, default=COVERAGE, metavar="C", help=f"of both chains, at least ({COVERAGE})"
    )
    parser.add_argument("--tmscore", type=float, default=0.0, metavar="T", help="of the alignment, at least (0)")
    mode(parser)
    prefilter(parser)
    also(parser)
    scheduler(parser)
    parser.add_argument("--where", metavar="SQL", help="cluster only the chains that meet this condition")
    parser.add_argument("--no-store", dest="store", action="store_false", help="do not record the clusters")
    threads(parser)


def cluster(options: Namespace) -> None:
    from fragindex.store.tables import check_destination

    index = fragindex.Index(options.index, options.also)
    if options.output:
        format_of(options.output, TABLE_FORMATS)
        check_destination(options.output)
        index.snapshot().refuse_to_overwrite(options.output)
    names = ("evalue", "coverage", "tmscore", "mode", "prefilter", "where", "store")
    with workers(options, [options.index, *options.also]) as sharing, progress_bar() as progress:
        clusters = index.cluster(progress=progress, **sharing, **{name: getattr(options, name) for name in names})
    skipped = [f"the search for {name}: {problem}" for name, problem in clusters.skipped]
    tell_skipped(skipped, len(skipped), "each is a cluster of its own, unless another chain found it.")
    if options.output:
        clusters.write(options.output)
    else:
        clusters.stream(sys.stdout.buffer)
        sys.stdout.flush()
    sizes = clusters.sizes
    tell(
        f"Made {counted(len(sizes), 'cluster')} of {counted(sum(sizes), 'chain')}: "
        f"the largest has {sizes[0]:,}, and {sizes.count(1):,} have one."
    )
