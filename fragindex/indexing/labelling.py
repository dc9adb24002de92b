"""Classifications given to an index."""

import os
from collections.abc import Sequence
from pathlib import Path

from fragindex.errors import InputError
from fragindex.readers.classifications import Classification, read_classification
from fragindex.store.snapshot import Snapshot
from fragindex.store.writer import Writer


def read_classifications(paths: Sequence[str]) -> dict[str, Classification]:
    return {path: read_classification(path) for path in paths}


def apply_labels(writer: Writer, snapshot: Snapshot, classifications: dict[str, Classification]) -> int:
    """Returns how many chains they name. A list that names none is refused, and then none is applied."""
    chains = [
        (row["name"], row["own_name"]) for row in snapshot.rows("SELECT name, own_name FROM copies WHERE name NOT NULL")
    ]
    labels: dict[str, str] = {}
    names: dict[str, str] = {}
    for path, given in classifications.items():
        if given.labels and not any(name in given.labels or own in given.labels for name, own in chains):
            example = f"the index has names such as {min(chains)[0]}" if chains else "the index is empty"
            raise InputError(
                f"{path}: none of its {len(given.labels)} names, such as {next(iter(given.labels))}, is in the index; "
                f"{example}. To cut whole entries into domains, use --boundaries."
            )
        labels |= given.labels
        names |= given.names
    writer.label(labels, names)
    writer.commit()
    with writer.layout.label_files.open("ab") as listing:
        listing.writelines(os.fsencode(Path(path).absolute()) + b"\0" for path in classifications)
    return sum(name in labels or own in labels for name, own in chains)
