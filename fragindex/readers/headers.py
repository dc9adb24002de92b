"""What a structure file says about itself, in the same form for every format."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fragindex.readers.names import as_description

if TYPE_CHECKING:
    import gemmi


@dataclass(frozen=True)
class Molecule:
    entity: str | None = None
    description: str | None = None
    organism: str | None = None
    taxon: int | None = None


@dataclass(frozen=True)
class Header:
    by_entity: dict[str, Molecule] = field(default_factory=dict)
    by_chain: dict[str, Molecule] = field(default_factory=dict)
    title: str | None = None
    method: str | None = None
    resolution: float | None = None
    provenance: str = ""  # the text that would name a prediction program


def header_of(structure: "gemmi.Structure") -> Header:
    """As much as gemmi keeps."""
    info = dict(structure.info.items())
    title = as_description(info.get("_struct.title"))
    provenance = "\n".join([title or "", *(software.name for software in structure.meta.software)])
    method = as_description(info.get("_exptl.method"))
    return Header(title=title, method=method, resolution=resolution_of(structure.resolution), provenance=provenance)


def resolution_of(value: float) -> float | None:
    return round(value, 2) if 0 < value < 1000 else None


def taxon_of(text: str | None) -> int | None:
    """A chimera lists several; the first is taken."""
    number = re.match(r"\s*([0-9]{1,9})\b", text or "")
    return int(number[1]) if number else None
