"""Where things lie in an index's folder."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

FORMAT = 1


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def catalogue(self) -> Path:
        return self.folder / "index.duckdb"

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def boundaries(self) -> Path:
        return self.folder / "boundaries"

    @property
    def label_files(self) -> Path:
        """Lists their paths, each ended by a zero byte, so that no output replaces one."""
        return self.folder / "label-files"

    @property
    def clusters(self) -> Path:
        return self.folder / "clusters.parquet"

    @property
    def lock(self) -> Path:
        return self.folder / "fragindex.lock"

    @property
    def drafts(self) -> Path:
        return self.folder / "drafts"

    @property
    def segments(self) -> Path:
        return self.folder / "segments"

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    def segment(self, name: str) -> Path:
        return self.segments / f"{name}.duckdb"


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total


def can_write(*paths: Path) -> bool:
    """Those of them that exist. In a folder that a group shares, some may be another's."""
    return all(os.access(path, os.W_OK) for path in paths if path.exists())


def flush(path: Path) -> None:
    """A file, or a folder's list of names, so that it outlasts a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
