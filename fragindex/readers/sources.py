"""Files, folders, archives and pipes, walked into items."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fragindex.errors import InputError
from fragindex.readers import archives, foldcomp
from fragindex.readers.content import cause_of, naming, plain_causes, read_bounded, read_lines
from fragindex.readers.items import Item, Wanted, valid_unicode

__all__ = ["Item", "item_at", "read_list", "walk"]

STANDARD_INPUT = "-"
_OF_AN_INDEX = {"index.duckdb", "segments"}

Members = Callable[[Item, Wanted], Iterator[Item]]


def always(item: Item) -> bool:
    return True


def walk(sources: Iterable[str | Path], wanted: Wanted = always) -> Iterator[Item]:
    """Sources in the order given, folders in sorted order, archives in their own.

    An archive that is not wanted is not opened. One that is wanted follows its members: as a container if it was read
    through, and with a problem if not.
    """
    paths = [_existing(os.fspath(source)) for source in sources]
    visited: set[tuple[int, int]] = set()
    return (item for path in paths for item in _walk_source(path, wanted, visited))


def item_at(path: str, member: str = "") -> Item | None:
    """The item that an earlier walk found here, unless it has gone or was a pipe."""
    if path == STANDARD_INPUT or not os.path.isfile(path):  # noqa: PTH113  (Path raises for a forbidden folder)
        return None
    items = walk([path], lambda item: item.member in ("", member))
    return next((item for item in items if item.member == member and not (item.problem or item.is_container)), None)


def read_list(path: str | Path) -> list[Path]:
    """One path a line; a relative one starts at the working directory, else at the list's folder."""
    with naming(path):
        lines = [line.strip() for line in read_lines(path, errors="surrogateescape")]
        paths = [_listed(line, Path(path).parent) for line in lines if line.strip('",;') and not line.startswith("#")]
        if not paths:
            raise InputError("lists no paths")
    return paths


def _listed(line: str, folder: Path) -> Path:
    unquoted = line.rstrip(",;\t").strip("\"'")
    spellings = [Path(os.path.expanduser(text)) for text in (line, unquoted)]  # noqa: PTH111  (Path raises for ~nobody)
    places = [place for spelling in spellings for place in (spelling, folder / spelling)]
    return next(filter(os.path.lexists, places), spellings[-1])


def _existing(source: str) -> str:
    if source == STANDARD_INPUT:
        return source
    try:
        os.stat(source)  # noqa: PTH116  (Path reads "" as the working directory)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{valid_unicode(source)}: no such file or folder") from None
    except OSError as error:
        raise InputError(f"{valid_unicode(source)}: {cause_of(error)}") from None
    # Links keep their own names, but ".." after a link must lead where the shell's would.
    return str(Path(source).resolve() if ".." in Path(source).parts else Path(source).absolute())


def _walk_source(path: str, wanted: Wanted, visited: set[tuple[int, int]]) -> Iterator[Item]:
    if path == STANDARD_INPUT:
        yield from _piped(Item(path, "", "stdin", 0, time.time_ns(), True), wanted)
        return
    relative = valid_unicode(Path(path).name)
    try:
        status = Path(path).stat()
    except OSError as error:
        yield from filter(wanted, [_unreadable(path, relative, error)])
        return
    item = Item(path, "", relative, status.st_size, status.st_mtime_ns, True)
    if stat.S_ISDIR(status.st_mode):
        yield from _walk_folder(path, relative, status, wanted, visited)
    elif stat.S_ISREG(status.st_mode):
        yield from _walk_file(item, wanted, has_index=True)
    else:
        yield from _piped(replace(item, modified=time.time_ns()), wanted)


def _walk_folder(
    path: str, relative: str, status: os.stat_result, wanted: Wanted, visited: set[tuple[int, int]]
) -> Iterator[Item]:
    if (status.st_dev, status.st_ino) in visited:
        return
    visited.add((status.st_dev, status.st_ino))
    try:
        with os.scandir(path) as listing:
            entries = {entry.name: entry for entry in listing}
    except OSError as error:
        yield from filter(wanted, [_unreadable(path, relative, error)])
        return
    if entries.keys() >= _OF_AN_INDEX:
        return
    for name in sorted(entries):
        entry, inner = entries.pop(name), f"{relative}/{valid_unicode(name)}"
        try:
            status = entry.stat()
        except OSError as error:
            yield from filter(wanted, [_unreadable(entry.path, inner, error)])
            continue
        if stat.S_ISREG(status.st_mode):
            item = Item(entry.path, "", inner, status.st_size, status.st_mtime_ns, False)
            yield from _walk_file(item, wanted, has_index=f"{name}.index" in entries)
        elif stat.S_ISDIR(status.st_mode) and name != ".git" and not _leads_up(entry):
            yield from _walk_folder(entry.path, inner, status, wanted, visited)


def _leads_up(entry: os.DirEntry[str]) -> bool:
    """A link to a folder above the source would bring in everything beside the source."""
    return entry.is_symlink() and Path(entry.path).parent.resolve().is_relative_to(Path(entry.path).resolve())


def _walk_file(item: Item, wanted: Wanted, has_index: bool) -> Iterator[Item]:
    if not wanted(item):
        return
    if archives.is_archive(item):
        yield from _walk_container(item, archives.members, wanted)
    elif has_index and foldcomp.is_database(item):
        yield from _walk_container(item, foldcomp.members, wanted)
    else:
        yield item


def _walk_container(container: Item, members: Members, wanted: Wanted) -> Iterator[Item]:
    try:
        yield from members(container, wanted)
    except InputError as error:
        yield replace(container, problem=str(error))
    else:
        yield replace(container, data=b"")


def _piped(item: Item, wanted: Wanted) -> Iterator[Item]:
    """A pipe can be read only once, and only by this process."""
    if not wanted(item):
        return
    try:
        with plain_causes():
            if item.path == STANDARD_INPUT:
                data = read_bounded(sys.stdin.buffer)
            else:
                with item.open() as pipe:
                    data = read_bounded(pipe)
    except InputError as error:
        yield replace(item, problem=str(error))
    else:
        yield replace(item, size=len(data), data=data, problem=None if data else "the input is empty")


def _unreadable(path: str, relative: str, error: OSError) -> Item:
    dangling = isinstance(error, FileNotFoundError) and Path(path).is_symlink()
    problem = "is a symbolic link to nothing" if dangling else cause_of(error)
    return Item(path, "", relative, 0, 0, False, problem=problem)
