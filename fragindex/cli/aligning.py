"""The command that aligns two chains."""

from argparse import Namespace
from typing import Any

import fragindex
from fragindex.cli.arguments import command, mode, output
from fragindex.cli.messages import printable
from fragindex.columns import ALIGNMENT_FORMATS, format_of
from fragindex.search.options import MIN_PLDDT


def add_commands(commands: Any) -> None:
    parser = command(commands, "align", align, "Align two structures or sequences, with no index.", index=False)
    parser.add_argument("query", metavar="A", help="FILE[:CHAIN[:FIRST-LAST]]")
    parser.add_argument("target", metavar="B", help="likewise; this one is moved onto the other")
    output(parser, ALIGNMENT_FORMATS, repeatable=True)
    mode(parser)
    parser.add_argument("--model", default="context", help="context (the default), classic, or a model's folder")
    parser.add_argument("--min-plddt", type=float, default=MIN_PLDDT, metavar="N", help="mask less sure stretches (60)")


def align(options: Namespace) -> None:
    from fragindex.store.tables import check_destination

    for path in options.output:
        format_of(path, ALIGNMENT_FORMATS)
        check_destination(path, (options.query, options.target))
    alignment = fragindex.align(
        options.query, options.target, mode=options.mode, model=options.model, min_plddt=options.min_plddt
    )
    for path in options.output:
        alignment.write(path)
    print(printable(str(alignment)))
