"""The `fragindex` command: its exit statuses, and its errors as one line each."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

from fragindex import __version__
from fragindex.cli import aligning, clustering, evaluating, indexing, inspecting, searching, training
from fragindex.cli.messages import tell
from fragindex.errors import FragindexError, UsageError

COMMANDS = (indexing, searching, aligning, inspecting, evaluating, clustering, training)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def _hint(word: str, known: Sequence[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in get_close_matches(word.partition("=")[0], known, 1))


def parsers() -> tuple[Parser, dict[str, Parser]]:
    parser = Parser(prog="fragindex", description="Find the relatives of protein structures and sequences.")
    parser.add_argument("--version", action="version", version=f"fragindex {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.add_commands(commands)
    return parser, commands.choices


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser, commands = parsers()
    if not words or words[0].startswith("-"):
        return parser.parse_args(words or ["--help"])
    if words[0] not in commands:
        raise UsageError(
            f"There is no command {words[0]!r}{_hint(words[0], list(commands)) or '.'} See `fragindex --help`."
        )
    command = commands[words[0]]
    options, unknown = command.parse_known_intermixed_args(words[1:])
    if unknown:
        hint = _hint(unknown[0], list(command._option_string_actions)) or "."
        raise UsageError(f"{command.prog} takes no {unknown[0]}{hint} See `{command.prog} --help`.")
    return options


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def run(words: Sequence[str]) -> int:
    logger = logging.getLogger("fragindex")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)
    try:
        options = parse(words)
        from fragindex.store.database import explained

        with explained(getattr(options, "index", "fragindex")):
            status = options.run(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except FragindexError as error:
        tell(f"fragindex: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        tell(f"fragindex: {error.filename}: {error.strerror}" if error.filename else f"fragindex: {error}")
        return 1
    return status


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads fill the cores
    gc.set_threshold(200_000)  # collecting during the large imports would cost a tenth of a second
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
