"""Arguments that several commands take."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fragindex.search.options import MODES, PREFILTERS


def command(
    commands: Any, name: str, run: Callable[[Namespace], int | None], about: str, index: bool = True
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=about, description=about)
    parser.set_defaults(run=run)
    if index:
        parser.add_argument("index", metavar="INDEX", help="the index's folder")
    return parser


def threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="cores to use (all)")


def scheduler(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask scheduler's workers")


def also(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--also", action="append", default=[], metavar="INDEX", help="take in this index; may be repeated"
    )


def prefilter(parser: ArgumentParser) -> None:
    parser.add_argument("--prefilter", metavar="|".join(PREFILTERS), help="how candidates are picked (profile)")


def output(parser: ArgumentParser, formats: tuple[str, ...], repeatable: bool = False) -> None:
    about = f"write a file: .{', .'.join(formats)}{'; may be repeated' if repeatable else ''}"
    more: dict[str, Any] = {"action": "append", "default": []} if repeatable else {}
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=about, **more)


def mode(parser: ArgumentParser) -> None:
    parser.add_argument("--mode", default="combined", metavar="|".join(MODES), help="what is compared (combined)")
