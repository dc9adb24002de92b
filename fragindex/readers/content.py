"""The bytes and the text of a file, unpacked within limits."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from fragindex.errors import InputError

LARGEST = 1 << 30  # bytes unpacked; the largest wwPDB entry has a quarter of it
LONGEST_LINE = 1 << 22  # bytes; the longest chain fits eighty times
_BOMB_SIZE, _BOMB_RATIO = 1 << 26, 100  # coordinates and sequences shrink about five times
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@contextmanager
def plain_causes() -> Iterator[None]:
    """Turns the failures of reading and unpacking into one-line causes."""
    try:
        yield
    except EOFError:
        raise InputError("the compressed data are cut short (truncated). Download the file again.") from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(cause_of(error)) from None


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Puts the file's name in front of a cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read ({error.strerror.lower()})"
    return f"the compressed data are damaged ({error}). Download the file again."


def unpacked(stream: IO[bytes]) -> IO[bytes]:
    """Goes by the first bytes, since browsers unpack downloads without renaming them."""
    magic = stream.read(6)
    stream.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(stream)
    if magic == b"\xfd7zXZ\x00":
        return lzma.LZMAFile(stream)
    return stream


def refuse_oversized(size: int, packed: int) -> None:
    if size > max(_BOMB_SIZE, _BOMB_RATIO * packed):
        raise InputError(f"unpacks to over {_BOMB_RATIO} times its size: too large, refused as a decompression bomb")
    if size > LARGEST:
        raise InputError(f"too large: over the limit of {LARGEST >> 30} GiB for one file. Split it.")


def read_bounded(stream: IO[bytes], packed: int = LARGEST) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(LONGEST_LINE):
        if len(chunk) == LONGEST_LINE and b"\n" not in chunk and b"\r" not in chunk:
            raise InputError(f"has a line that is too long (over {LONGEST_LINE >> 20} MiB)")
        content.write(chunk)
        refuse_oversized(content.tell(), packed)
    return content.getvalue()


def read_unpacked(stream: IO[bytes]) -> bytes:
    packed = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    content = unpacked(stream)
    return content.read() if content is stream and packed < LONGEST_LINE else read_bounded(content, packed)


def refuse_utf16(data: bytes) -> None:
    if data.startswith(_UTF16_MARKS):
        raise InputError("is UTF-16 text. Save it as UTF-8.")


def text_stream(data: bytes, errors: str = "strict") -> IO[str]:
    refuse_utf16(data)
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors)


def read_lines(path: str | Path, errors: str = "strict") -> list[str]:
    """The lines of a list or table, which may be compressed or a pipe."""
    with plain_causes(), Path(path).open("rb") as file:
        data = read_unpacked(file if file.seekable() else io.BytesIO(read_bounded(file)))
    if b"\0" in data and not data.startswith(_UTF16_MARKS):
        raise InputError("is not UTF-8 text. Save it as plain text or CSV, in UTF-8.")
    try:
        return text_stream(data, errors).read().split("\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
