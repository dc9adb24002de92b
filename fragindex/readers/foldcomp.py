"""Foldcomp databases, and the compressed structures that they hold."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from fragindex.errors import InputError
from fragindex.readers.content import LONGEST_LINE, plain_causes
from fragindex.readers.items import Item, Wanted

MAGIC = b"FCMP"
_HEADER = struct.Struct("<4xH6xB3xI4xI48x")  # counts of residues, anchors, side-chain torsions and title bytes
_MISSING = "reading Foldcomp data needs the foldcomp package: pip install 'fragindex[foldcomp]'"


def is_database(item: Item) -> bool:
    """Databases of MMseqs2 and Foldseek have the same side files, so the first bytes decide."""
    try:
        with item.open() as file:
            return file.read(len(MAGIC)) == MAGIC and Path(f"{item.path}.index").is_file()
    except (OSError, InputError):
        return False


def members(database: Item, wanted: Wanted) -> Iterator[Item]:
    """Entries stay compressed, so that workers share the cost of rebuilding their atoms."""
    if find_spec("foldcomp") is None:
        raise InputError(_MISSING)
    with plain_causes(), database.open() as file:
        for name, offset, size in _table_of_contents(database):
            item = Item(database.path, name, f"{database.relative}/{name}", size, database.modified, False)
            if wanted(item):
                file.seek(offset)
                yield replace(item, data=file.read(size))


def decompress(data: bytes) -> bytes:
    """The structure in PDB format."""
    if len(data) < _HEADER.size or len(data) < _announced_size(data):  # the package would crash, or invent atoms
        raise InputError("the Foldcomp data are cut short")
    try:
        import foldcomp
    except ImportError:
        raise InputError(_MISSING) from None
    try:
        return foldcomp.decompress(data)[1].encode()
    except (foldcomp.error, ValueError):
        raise InputError("the Foldcomp data are damaged") from None


def _announced_size(data: bytes) -> int:
    residues, anchors, torsions, title = _HEADER.unpack_from(data)
    return _HEADER.size + 9 * residues + 40 * anchors + torsions + title + 21


def _table_of_contents(database: Item) -> Iterator[tuple[str, int, int]]:
    lookup = Path(f"{database.path}.lookup")
    try:
        names = {key: name for key, name, *_ in _rows(lookup)} if lookup.exists() else {}
        for key, offset, size in _rows(Path(f"{database.path}.index")):
            if not (0 <= int(offset) <= database.size - int(size) and 0 < int(size) < LONGEST_LINE):
                raise InputError("the Foldcomp database is cut short, or its .index file belongs to another")
            yield names.get(key, key), int(offset), int(size)
    except ValueError:
        raise InputError("the .index or .lookup file of this Foldcomp database is damaged") from None


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig") as lines:
        yield from (line.strip().split("\t") for line in lines if line.strip())
