"""A worker's job: read some files and encode their chains into rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.models.loading import kept_model
from fragindex.readers.boundaries import Boundaries
from fragindex.readers.entries import Entry, read
from fragindex.readers.items import Item, valid_unicode
from fragindex.store.rows import Batch, chain_rows, encoding_row
from fragindex.work import batches

if TYPE_CHECKING:
    from fragindex.arrays import Bytes
    from fragindex.models.model import Model

ENCODED_AT_ONCE = 20_000  # residues


@dataclass(frozen=True)
class Job:
    item: Item
    stamp: str
    boundaries: Boundaries = field(default_factory=dict)
    entry: Entry | None = None  # some of the item's chains, if it has been read already
    last: bool = True  # of the item's jobs


def load_kernels() -> None:
    """Gets a new worker through its slowest imports before it is given any files."""
    import fragindex.models.context  # noqa: F401


def _chains(job: Job, batch: Batch) -> Iterator[tuple[Item, str, Chain]]:
    item, stamp = job.item, job.stamp
    try:
        entry = job.entry or read(item, job.boundaries)
    except InputError as error:
        entry, stamp = Entry("", "", [], [("", str(error))]), ""
    if job.last:
        path, member = valid_unicode(item.path), valid_unicode(item.member)
        batch.files.append({"source": item.location, "path": path, "member": member, "stamp": stamp or None})
    batch.skipped += ({"source": item.location, "chain": chain or None, "reason": why} for chain, why in entry.skipped)
    return ((item, entry.format, chain) for chain in entry.chains)


def _encode(model: "Model", chains: Sequence[tuple[int, Chain, "Bytes"]], batch: Batch) -> None:
    from fragindex.kernels.codes import packed

    for structure in (True, False):
        if some := [one for one in chains if (one[1].backbone is not None) == structure]:
            digests, own, letters = zip(*some, strict=True)
            for encoding, packing in model.stored(structure).items():
                for digest, encoded in zip(digests, model.encode(own, letters, encoding), strict=True):
                    batch.encodings.append(
                        encoding_row(digest, encoding, packed(encoded, packing.coding, packing.kept))
                    )


def encode_jobs(folder: Path, index_id: str, min_plddt: float, jobs: Sequence[Job]) -> Batch:
    batch, digests = Batch(), set()
    chains = (found for job in jobs for found in _chains(job, batch))
    for some in batches(chains, lambda found: len(found[2]), ENCODED_AT_ONCE):
        model, new = kept_model(folder, index_id), []
        for item, format, chain in some:
            try:
                letters = model.letters(chain, min_plddt)
            except InputError as error:
                batch.skipped.append(
                    {"source": item.location, "chain": chain.chain or chain.name, "reason": str(error)}
                )
                continue
            copy, backbone = chain_rows(chain, letters.tobytes(), model.stc.profile(letters))
            batch.copies.append(copy | {"source": item.location, "relative": item.relative, "format": format})
            if copy["digest"] not in digests:  # an entry's two formats lie side by side
                digests.add(copy["digest"])
                batch.backbones.append(backbone)
                new.append((copy["digest"], chain, letters))
        _encode(model, new, batch)
    batch.whole = jobs[-1].last
    return batch
