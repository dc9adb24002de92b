"""The members of tar archives, read as streams."""

import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from fragindex.errors import InputError
from fragindex.readers.content import LARGEST, LONGEST_LINE, plain_causes, refuse_oversized, unpacked
from fragindex.readers.items import Item, Wanted, valid_unicode

_SUFFIXES = (".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive, and loses the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def is_archive(item: Item) -> bool:
    return item.path.lower().endswith(_SUFFIXES) and not item.file_name.startswith("._")


def members(archive: Item, wanted: Wanted) -> Iterator[Item]:
    try:
        with plain_causes(), archive.open() as file:
            stream = unpacked(file)
            with tarfile.open(fileobj=stream, mode="r:", tarinfo=_CheckedHeader) as tar:
                yield from _wanted_members(tar, archive, wanted)
            stream.read(LONGEST_LINE)  # the checksum of compressed data lies past the padding
    except tarfile.TarError as error:
        raise InputError(f"the tar archive is damaged or cut short ({error}). Download it again.") from None


def _wanted_members(tar: tarfile.TarFile, archive: Item, wanted: Wanted) -> Iterator[Item]:
    while header := tar.next():
        tar.members.clear()  # type: ignore[attr-defined]  # or memory grows with the count
        if not (header.isfile() or header.issym() or header.islnk()):
            continue
        item = _member(archive, header)
        if header.size > LARGEST >> 4:
            item = _checked_for_size(item, archive)
        if wanted(item):
            stream = None if item.problem else tar.extractfile(header)
            yield item if stream is None else replace(item, data=stream.read())


def _member(archive: Item, header: tarfile.TarInfo) -> Item:
    name = valid_unicode(posixpath.normpath(header.name).lstrip("/"))
    modified = int(header.mtime) * 10**9 if 0 < header.mtime < 1 << 33 else archive.modified
    problem = None if header.isfile() else f"is only a link to {valid_unicode(header.linkname)!r} in the archive"
    return Item(archive.path, name, f"{archive.relative}/{name}", header.size, modified, False, problem=problem)


def _checked_for_size(item: Item, archive: Item) -> Item:
    try:
        refuse_oversized(item.size, archive.size)
    except InputError as error:
        if item.size > max(LARGEST, 100 * archive.size):  # even passing over it would take long
            raise InputError(f"{item.member} {error}") from None
        return replace(item, problem=str(error))
    return item
