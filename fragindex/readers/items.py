"""One file, archive member or database entry that is waiting to be read."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from fragindex.errors import InputError


@dataclass(frozen=True)
class Item:
    path: str  # absolute; the archive for a member; "-" for standard input
    member: str  # the name inside an archive or Foldcomp database
    relative: str  # POSIX path that begins with the source's own last component
    size: int
    modified: int  # ns
    explicit: bool  # the user named this very file
    data: bytes | None = field(default=None, repr=False)  # None: read `path`
    problem: str | None = None  # a cause found while walking

    @property
    def location(self) -> str:
        return valid_unicode(f"{self.path}/{self.member}" if self.member else self.path)

    @property
    def file_name(self) -> str:
        return self.relative.rpartition("/")[2]

    @property
    def is_container(self) -> bool:
        """Marks the end of an archive or database that was read through."""
        return self.data == b"" and not self.member and self.problem is None

    def open(self) -> IO[bytes]:
        if self.problem is not None:
            raise InputError(self.problem)
        return Path(self.path).open("rb") if self.data is None else io.BytesIO(self.data)


Wanted = Callable[[Item], bool]


def valid_unicode(name: str) -> str:
    """Spells the bytes of a file name that are not UTF-8 as \\xe9, which keeps different names different."""
    return name if name.isascii() else name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
