"""The PDB format, as the wwPDB, refinement, simulation and prediction programs write it."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fragindex.errors import InputError
from fragindex.readers.headers import Header, Molecule, header_of, taxon_of
from fragindex.readers.names import as_description
from fragindex.readers.residues import FORCE_FIELD

if TYPE_CHECKING:
    import gemmi

_BEFORE_CHARGE = 78  # columns; old files have a line number where gemmi insists on a charge
_ATOM = re.compile(rb"^(?:ATOM|HETATM).*", re.M)
_END = re.compile(rb"\n(?:(ENDMDL|MODEL)|END)(?![A-Z_]).*")
_SHIFTED = re.compile(rb"\n(ATOM  |HETATM)\d(\d{5}.{23}\..{7}\..{7}\.)")  # by a serial number of six digits
_OVERFLOW = re.compile(rb"\n(?:ATOM..|HETATM).{6} CA .{14,37}\*.*")
_WIDE_CHARACTER = re.compile(rb"\n(?:ATOM|HETATM).{0,49}[\x80-\xff].*")
_FULL_LINE = 81  # bytes, as the wwPDB and AlphaFold DB pad them
_WORTH_FILTERING = 500  # lines
_BACKBONE_NAMES = np.frombuffer(b" N   CA  C  N   CA  C      N  CA   C  N   C ", "<u4")  # however they are justified
_ATOM_RECORDS, _ANISOU = np.frombuffer(b"ATOMHETA", "<u4"), int.from_bytes(b"ANIS", "little")
_FOUR_LETTERS = re.compile(rb"(?<=\n)((?:ATOM..|HETATM).{11})(\w{4})")
_OLD_LAYOUT = re.compile(r".{72}\d\w{3}[ \w]{3}\d\s*")
_FIELD = re.compile(r"(?:^|;) *([A-Z_]+): *(.*?) *(?=; *[A-Z_]+:|;? *$)")
_NOT_ASCII = bytes(min(byte, 128) for byte in range(256)).replace(b"\x80", b"?").replace(b"\0", b" ")


def parse_pdb(data: bytes, side_chains: bool, repair: bool = False) -> tuple["gemmi.Structure", Header]:
    """`repair` asks for the slow way, which keeps residues of one name and number apart."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        data = data.replace("\ufeff".encode(), b"").replace("\u00a0".encode(), b" ")  # from joining and from pasting
    first_atom = _ATOM.match(data) or re.search(rb"\n(?:ATOM|HETATM)", data)
    start = first_atom.start() if first_atom else len(data)
    head, atoms = data[:start], _first_frame(b"\n" + data[start:].lstrip(b"\n"))
    if _SHIFTED.match(atoms, atoms.rfind(b"\nATOM")):
        atoms = _SHIFTED.sub(rb"\n\1\2", atoms)
    _check_columns(atoms)
    if not side_chains:
        atoms = _without_side_chains(atoms)
    structure = _parse(head + atoms if head else atoms[1:])
    if repair or (len(structure) and _is_garbled(structure[0])):
        structure = _parse(head + _with_ter_records(_FOUR_LETTERS.sub(_in_three_letters, atoms)))
    return structure, _header(structure, head.decode("utf-8", "replace")) if head else Header()


def _parse(data: bytes) -> "gemmi.Structure":
    import gemmi

    plain = data if data.isascii() and b"\0" not in data else data.translate(_NOT_ASCII)
    return gemmi.read_pdb_string(plain, max_line_length=_BEFORE_CHARGE, split_chain_on_ter=True)


def _first_frame(atoms: bytes) -> bytes:
    """END separates the frames of a trajectory, but also different molecules whose files were joined."""
    kept, start = [], 0
    for end in _END.finditer(atoms):
        kept.append(atoms[start : end.start()])
        first, following = _ATOM.search(atoms), None if end[1] else _ATOM.search(atoms, end.end())
        if not (first and following) or first[0][12:27] == following[0][12:27]:
            return b"\nTER".join(kept) + b"\n"
        start = following.start() - 1
    return b"\nTER".join([*kept, atoms[start:]])


def _check_columns(atoms: bytes) -> None:
    """gemmi reads as zero whatever is not a number."""
    suspects = [_ATOM.search(atoms), _OVERFLOW.search(atoms) if b"*" in atoms else None]
    if not atoms.isascii() and (odd := _WIDE_CHARACTER.search(atoms)):
        raise InputError(f"has a character that is not ASCII in an atom's line: {odd[0][1:55]!r}")
    for line in (suspect[0].strip() for suspect in suspects if suspect):
        try:
            for start in (30, 38, 46):
                float(line[start : start + 8])
        except ValueError:
            shown = line[:54].decode("ascii", "replace")
            raise InputError(f"has coordinates that are not numbers in columns 31-54: {shown!r}") from None


def _without_side_chains(atoms: bytes) -> bytes:
    """Lines of one width are the rows of an array, and dropping them costs far less than parsing them."""
    count = len(atoms) // _FULL_LINE
    if count < _WORTH_FILTERING or atoms[: count * _FULL_LINE + 1 : _FULL_LINE] != b"\n" * (count + 1):
        return atoms
    lines = np.frombuffer(atoms, np.uint8, count * _FULL_LINE).reshape(count, _FULL_LINE)
    records, names = (lines[:, column : column + 4].copy().view("<u4")[:, 0] for column in (1, 13))
    dropped = (np.isin(records, _ATOM_RECORDS) & ~np.isin(names, _BACKBONE_NAMES)) | (records == _ANISOU)
    dropped[0] = False  # so that a file without protein still has an atom
    return lines[~dropped].tobytes() + atoms[count * _FULL_LINE :]


def _is_garbled(model: "gemmi.Model") -> bool:
    """Whether gemmi may have run molecules together, or taken a fourth letter of a residue name for a chain id."""
    ids = {part.name for part in model}
    if len(ids) > 1 and any(len(name) != 1 for name in ids):
        return True
    return any(len(part) and part[0].segment != part[len(part) - 1].segment for part in model)


def _in_three_letters(atom: re.Match[bytes]) -> bytes:
    parent = FORCE_FIELD.get(atom[2].decode())
    return atom[1] + parent.encode() + b" " if parent else atom[0]


def _with_ter_records(atoms: bytes) -> bytes:
    """Puts TER where the segment changes or a residue's id comes again."""
    lines, previous, segment = [], b"", b""
    seen: set[bytes] = set()
    for line in atoms.split(b"\n"):
        if line.startswith((b"ATOM", b"HETATM")) and line[17:27] != previous:
            previous = line[17:27]
            if seen and (line[72:76].strip() != segment or (previous in seen and line[16:17] == b" ")):
                lines.append(b"TER")
                seen.clear()
            seen.add(previous)
            segment = line[72:76].strip()
        lines.append(line)
    return b"\n".join(lines)


def _header(structure: "gemmi.Structure", head: str) -> Header:
    width = 72 if _OLD_LAYOUT.fullmatch(head.partition("\n")[0]) else 80
    text = {record: _record(head, record, width) for record in ("TITLE ", "COMPND", "SOURCE", "EXPDTA")}
    compounds, sources = _molecules(text["COMPND"]), _molecules(text["SOURCE"])
    by_chain = {}
    for entity, compound in compounds.items():
        source = sources.get(entity, {})
        organism, taxon = source.get("ORGANISM_SCIENTIFIC") or None, taxon_of(source.get("ORGANISM_TAXID"))
        for chain in compound.get("CHAIN", "").split(","):
            by_chain[chain.strip()] = Molecule(entity, compound.get("MOLECULE") or None, organism, taxon)
    title = text["TITLE "] or ("" if compounds else text["COMPND"])
    method = re.sub(r", \d+ STRUCTURES", "", text["EXPDTA"])
    header = header_of(structure)
    return replace(header, by_chain=by_chain, title=title or None, method=method or None, provenance=head)


def _record(head: str, name: str, width: int) -> str:
    """Continuation lines as one; a word that was broken at a hyphen is joined again."""
    lines = [line[4 : width - 6].strip() for line in re.findall(f"\n{name}(.*)", "\n" + head)]
    return as_description("".join(line if line.endswith("-") else line + " " for line in lines)) or ""


def _molecules(text: str) -> dict[str, dict[str, str]]:
    molecules: dict[str, dict[str, str]] = {}
    fields: dict[str, str] = {}
    for key, value in _FIELD.findall(text):
        if key == "MOL_ID":
            fields = molecules.setdefault(value, {})
        fields.setdefault(key, value)
    return molecules
