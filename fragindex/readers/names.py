"""Stems of files, and names of chains."""

import re
from collections import Counter

from fragindex.readers.items import valid_unicode

STRUCTURE_SUFFIX = r"\.(?:pdb\d*|ent|brk|pdbqt|cif|mmcif|pdbx|fcz)"
FASTA_SUFFIX = r"\.(?:fasta|fa|faa|fas|fsa|fna|ffn|mfa|mpfa|afa|pep)"
_COMPRESSION = re.compile(r"\.(?:gz|bgz|bz2|xz|zst|z)$", re.I)
_FORMAT = re.compile(rf"(?<=.)(?:{STRUCTURE_SUFFIX}|{FASTA_SUFFIX}|\.txt)$", re.I)
_WWPDB_FILE = re.compile(r"pdb(\d[a-z0-9]{3})\.ent", re.I)
_ASSEMBLY = re.compile(r"\.pdb(\d+)$", re.I)
_ENTRY = r"(?:pdb_\d{4})?\d[a-z0-9]{3}"
_DOMAIN_OR_MODEL = re.compile(
    rf"{_ENTRY}[A-Za-z0-9]\d\d"  # CATH
    rf"|[dg]{_ENTRY}[a-z0-9_.][a-z0-9_]"  # SCOPe
    rf"|e{_ENTRY}[A-Za-z0-9.]{{1,4}}\d+"  # ECOD
    r"|AF-[A-Za-z0-9]+(?:-\d+)?-(?:F\d+|model).*|MGYP\d+"  # AlphaFold DB, ESM Atlas
)


def without_compression(file_name: str) -> str:
    return _COMPRESSION.sub("", file_name)


def stem_of(file_name: str) -> str:
    name = without_compression(file_name)
    if wwpdb := _WWPDB_FILE.fullmatch(name):
        return wwpdb[1]
    return as_name(_FORMAT.sub("", _ASSEMBLY.sub(r"-assembly\1.pdb", name))) or "_"


def as_name(text: str) -> str:
    """Names are fields of tables that are split at white space."""
    text = valid_unicode(text).replace(" ", "_")
    return text if text.isprintable() else "".join(letter if letter.isprintable() else "_" for letter in text)


def as_description(text: str | None) -> str | None:
    words = " ".join((text or "").split())
    return (words if words.isprintable() else "".join(filter(str.isprintable, words))) or None


def chain_names(stem: str, ids: list[str]) -> list[str]:
    if len(ids) == 1 and _DOMAIN_OR_MODEL.fullmatch(stem):
        return [stem]
    return distinct([f"{stem}_{as_name(chain)}" if chain else stem for chain in ids])


def distinct(names: list[str]) -> list[str]:
    """same, same~2, same~3, passing over any that are names already."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    counts: Counter[str] = Counter()
    result = []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}~{counts[name]}" in taken:
            counts[name] += 1
        result.append(name if counts[name] == 1 else f"{name}~{counts[name]}")
    return result
