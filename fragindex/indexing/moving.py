"""Knowing a source again after it has been moved or renamed."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fragindex.errors import InputError
from fragindex.readers.boundaries import Boundaries
from fragindex.readers.entries import read
from fragindex.readers.items import Item, valid_unicode
from fragindex.readers.sources import walk
from fragindex.store.rows import Row, shape_of
from fragindex.store.snapshot import Snapshot

SAMPLE = 24  # of a source's first files


def root_of(source: str) -> str:
    """How the locations of a source's files begin."""
    path = Path(source)
    return valid_unicode(str(path.resolve() if ".." in path.parts else path.absolute()))


def _above(location: str) -> Iterator[str]:
    """Itself, and the folders and the archive that it lies in."""
    while location:
        yield location
        location = location.rpartition("/")[0]


def _has_gone(place: str) -> bool:
    """A place within an archive that is still there has not, and nor has one that may not be looked at."""
    try:
        os.lstat(place)
    except OSError as error:
        return isinstance(error, FileNotFoundError) and Path(place).is_absolute()
    return False


class Moves:
    """Names, sizes and times can agree by chance, as among predictions of one sequence, so the chains are compared."""

    def __init__(self, snapshot: Snapshot, known: Sequence[str], boundaries: Boundaries) -> None:
        self.snapshot, self.boundaries = snapshot, boundaries
        self.places: set[str] = set()
        self.namesakes: dict[str, list[str]] = {}
        for location in known:
            self.namesakes.setdefault(location.rpartition("/")[2], []).append(location)
            for place in _above(location):
                if place in self.places:
                    break
                self.places.add(place)

    def _lost_roots(self, item: Item, root: str) -> dict[str, str]:
        """Known files with the item's path within a source that no longer exists, and those sources."""
        inner = item.location.removeprefix(root)
        alike = {old: old.removesuffix(inner) for old in self.namesakes.get(item.file_name, ()) if old.endswith(inner)}
        return {old: origin for old, origin in alike.items() if origin in self.places and _has_gone(origin)}

    def _holders(self, item: Item) -> set[str]:
        """The known files, or if it is a member the known members, that hold a chain of the item."""
        shapes = []
        with suppress(InputError):
            shapes = [shape_of(chain) for chain in read(item, self.boundaries).chains]
        return self.snapshot.holders(shapes, item.member)

    def _origin(self, source: str, root: str) -> str | None:
        votes: Counter[str] = Counter()
        for item in islice(walk([source]), SAMPLE):
            if lost := self._lost_roots(item, root):
                votes.update(lost[old] for old in self._holders(item) & lost.keys())
        return min(votes, key=lambda origin: (-votes[origin], origin), default=None)

    def of(self, source: str) -> list[Row]:
        """Rows of `moved`, if this is a new place, and most of the files of a source that has gone are now here."""
        root = root_of(source)
        if root in self.places or not (Path(source).is_file() or Path(source).is_dir()):
            return []
        if (origin := self._origin(source, root)) is None:
            return []
        rows = [_moved(row, origin, root) for row in self.snapshot.files_under(origin)]
        paths = {row["path"] for row in rows}
        if 2 * sum(map(os.path.lexists, paths)) <= len(paths):
            return []
        self.places.remove(origin)
        self.places.add(root)
        return rows


def _moved(file: Row, origin: str, root: str) -> Row:
    inner = file["source"].removeprefix(origin)
    path = root + file["path"].removeprefix(origin)
    return {"source": file["source"], "target": root + inner, "path": path, "relative": Path(root).name + inner}
