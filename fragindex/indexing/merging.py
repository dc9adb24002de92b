"""Taking other indexes into one."""

import filecmp
import logging
from collections.abc import Sequence
from pathlib import Path

from fragindex.errors import InputError
from fragindex.models.loading import model_digest
from fragindex.store.layout import Layout
from fragindex.store.snapshot import Snapshot
from fragindex.store.writer import Writer

_log = logging.getLogger("fragindex")


def common_model(layout: Layout, others: Sequence[Snapshot]) -> Path:
    model = (Snapshot(layout) if layout.catalogue.exists() else others[0]).layout.model
    for other in others:
        if model_digest(other.layout.model) != model_digest(model):
            raise InputError(f"{other.layout.folder}: this has another model. Index its sources instead.")
    return model


def _take_boundaries(writer: Writer, other: Layout) -> None:
    """Without them, the next update would put whole chains in the place of the domains."""
    if not other.boundaries.exists():
        return
    if not writer.layout.boundaries.exists():
        writer.keep_boundaries(other.boundaries)
    elif not filecmp.cmp(other.boundaries, writer.layout.boundaries, shallow=False):
        _log.warning(
            "%s was cut at other boundaries. Later updates use those of %s.", other.folder, writer.layout.folder
        )


def merge(writer: Writer, others: Sequence[Snapshot]) -> None:
    """As in an update, a file that is already known gives way to the later one of its path."""
    stamps = writer.before.stamps()
    others = [other for other in others if not other.layout.folder.samefile(writer.layout.folder)]
    for other in others:
        theirs = other.stamps()
        if count := sum(stamps.get(source, stamp) != stamp for source, stamp in theirs.items()):
            _log.warning("Known files that %s replaces with other versions: %d.", other.layout.folder, count)
        stamps |= theirs
        if (theirs_least := other.facts["min_plddt"]) != (least := writer.before.facts["min_plddt"]):
            message = "%s was masked below a pLDDT of %g, and stays so. Queries and later updates use %g."
            _log.warning(message, other.layout.folder, theirs_least, least)
        _take_boundaries(writer, other.layout)
        writer.absorb(other)
        writer.commit(tidy=other is others[-1])
