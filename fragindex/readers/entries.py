"""An item, read into chains."""

from dataclasses import dataclass

from fragindex.chain import Chain
from fragindex.readers.boundaries import Boundaries, cut_into_domains, entry_id
from fragindex.readers.fasta import read_fasta
from fragindex.readers.formats import load
from fragindex.readers.items import Item
from fragindex.readers.names import stem_of
from fragindex.readers.structures import read_structure
from fragindex.readers.usable import Skipped


@dataclass(frozen=True)
class Entry:
    stem: str
    format: str  # "pdb", "mmcif", "fasta", or "" for a file that is not input
    chains: list[Chain]
    skipped: Skipped


def read(item: Item, boundaries: Boundaries | None = None) -> Entry:
    """Raises InputError with the cause alone, for the caller to put the item's location in front."""
    stem = stem_of(item.file_name)
    format, data = load(item)
    if not format:
        return Entry(stem, format, [], [])
    if format == "fasta":
        return Entry(stem, format, *read_fasta(data, stem))
    model = read_structure(data, format, stem)
    chains, skipped = cut_into_domains(model.chains, boundaries.get(entry_id(item), []) if boundaries else [])
    return Entry(stem, format, chains, model.skipped + skipped)
