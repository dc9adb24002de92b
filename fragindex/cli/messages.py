"""What goes to standard error."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fragindex.work import Progress, silent

LISTED = 10


def printable(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def tell_skipped(reasons: Sequence[str], count: int, listing: str) -> None:
    for reason in reasons[:LISTED]:
        tell(f"Skipped {reason}")
    if count > LISTED:
        tell(f"Skipped {count - LISTED:,} more; {listing}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from fragindex.cli.terminal import bar

    with bar() as progress:
        yield progress
