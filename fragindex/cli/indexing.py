"""The commands that change an index."""

import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fragindex
from fragindex.cli.arguments import command, scheduler, threads
from fragindex.cli.messages import counted, progress_bar, tell, tell_skipped
from fragindex.cli.scheduling import workers
from fragindex.errors import UsageError

if TYPE_CHECKING:
    from fragindex.indexing.update import Summary


def add_commands(commands: Any) -> None:
    parser = command(commands, "index", index, "Make an index, or bring it up to date.")
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="PDB, mmCIF or FASTA files, folders, tar archives")
    parser.add_argument("--list", action="append", default=[], metavar="FILE", help="more sources, one path a line")
    parser.add_argument("--labels", action="append", default=[], metavar="FILE", help="a classification, or its names")
    parser.add_argument("--boundaries", metavar="FILE", help="cut whole entries into these domains")
    parser.add_argument("--model", help="context (the default), classic, or a trained model's folder")
    parser.add_argument("--min-plddt", type=float, metavar="N", help="mask less sure stretches of predictions (60)")
    parser.add_argument("--prune", action="store_true", help="drop the entries that have left these sources")
    threads(parser)
    scheduler(parser)

    parser = command(commands, "remove", remove, "Drop chains from an index.")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--where", metavar="SQL", help="a condition on the table `chains`")

    parser = command(commands, "merge", merge, "Take other indexes' chains into an index, which may be new.")
    parser.add_argument("others", nargs="+", metavar="OTHER")


def index(options: Namespace) -> None:
    from fragindex.readers.sources import read_list

    begun, sources = time.monotonic(), [*options.sources, *(path for file in options.list for path in read_list(file))]
    passed = {name: getattr(options, name) for name in ("labels", "boundaries", "model", "min_plddt", "prune")}
    with (
        workers(options, [str(Path(options.index).parent), *options.sources[:100]]) as sharing,
        progress_bar() as progress,
    ):
        summary = fragindex.Index(options.index).add(sources, progress=progress, **sharing, **passed)
    tell_skipped(summary.reasons, summary.skipped, "the table `skipped` lists them all.")
    done = ", ".join(_deeds(summary, bool(sources)))
    tell(
        f"{done[0].upper()}{done[1:]} in {time.monotonic() - begun:.1f} s. "
        f"The index holds {counted(summary.total, 'chain')}."
    )


def _deeds(summary: "Summary", read: bool) -> Iterator[str]:
    if read:
        yield f"read {counted(summary.chains, 'chain')} from {counted(summary.files, 'file')}"
    if summary.files and summary.cut is not None:
        yield f"found boundaries for {counted(summary.cut, 'file')}"
    if summary.moved:
        yield f"followed {counted(summary.moved, 'moved file')}"
    if summary.unchanged:
        yield f"passed over {counted(summary.unchanged, 'unchanged file')}"
    if summary.pruned:
        yield f"dropped {counted(summary.pruned, 'file')}"
    if summary.skipped:
        yield f"skipped {summary.skipped:,}"
    if summary.labelled is not None:
        yield f"labelled {counted(summary.labelled, 'chain')}"


def remove(options: Namespace) -> None:
    if not options.names and options.where is None:
        raise UsageError("Name the chains to remove, or give --where.")
    tell(f"Removed {counted(fragindex.Index(options.index).remove(options.names, where=options.where), 'chain')}.")


def merge(options: Namespace) -> None:
    tell(f"The index holds {counted(fragindex.Index(options.index).merge(options.others), 'chain')}.")
