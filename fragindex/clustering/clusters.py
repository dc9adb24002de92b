"""A whole clustering, and what it returns."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fragindex.clustering.cover import representatives
from fragindex.clustering.linking import Linker
from fragindex.clustering.options import Thresholds
from fragindex.columns import TABLE_FORMATS, format_of
from fragindex.search.batch import Searching
from fragindex.search.options import SearchOptions
from fragindex.store.clusters import PAIRS, Membership, Nodes
from fragindex.store.database import Relation
from fragindex.store.tables import stream_table, write_table
from fragindex.work import Progress


class Clusters:
    """Largest first. In each, the representative comes first and the other members follow by name."""

    def __init__(self, membership: Membership, skipped: list[tuple[str, str]]) -> None:
        self._membership, self.skipped = membership, skipped

    def relation(self) -> Relation:
        """The rows of the table `clusters`, as a DuckDB relation."""
        return self._membership.relation()

    def write(self, path: str | os.PathLike[str]) -> None:
        """A .tsv is Foldseek's table of two columns with no header. The other formats have every column."""
        format = format_of(path := Path(path), TABLE_FORMATS)
        self._membership.snapshot.refuse_to_overwrite(path)
        if format == "tsv":
            write_table(self._membership.relation(PAIRS), path, "m8")
        else:
            write_table(self.relation(), path, format)

    def stream(self, file: IO[bytes]) -> None:
        """Write Foldseek's table to an open binary file."""
        stream_table(self._membership.relation(PAIRS), file, "m8")

    @property
    def sizes(self) -> list[int]:
        return self._membership.sizes()

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[list[str]]:
        """Each cluster's names."""
        return self._membership.groups()

    def __repr__(self) -> str:
        return f"<Clusters: {len(self)} of {sum(self.sizes)} chains>"


def cluster_all(
    searcher: Searching, options: SearchOptions, thresholds: Thresholds, store: bool, threads: int, progress: Progress
) -> Clusters:
    nodes = Nodes(searcher.snapshot.hold(), searcher.selection.names)
    linker = Linker(searcher, nodes, options, thresholds)
    centres = representatives(linker.run(threads, progress), nodes.lengths)
    settings = {name: getattr(options, name) for name in ("evalue", "mode", "condition")} | vars(thresholds)
    membership = Membership(nodes, centres, settings)
    if store:
        membership.record()
    return Clusters(membership, linker.skipped)
