"""Chains from the objects of gemmi, Biopython and NumPy, and from strings."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers.content import naming
from fragindex.readers.entries import read
from fragindex.readers.fasta import chains_of_records
from fragindex.readers.headers import Header, header_of, resolution_of
from fragindex.readers.items import Item
from fragindex.readers.names import as_description, as_name
from fragindex.readers.structures import coordinate_problem, model_of
from fragindex.readers.traces import nan_if_unsound
from fragindex.readers.usable import Skipped

if TYPE_CHECKING:
    import gemmi

Read = tuple[list[Chain], Skipped]


def chains_of(value: object, name: str) -> list[Chain]:
    """`name` stands for a file's stem. The value is not altered; one without a usable chain is an error."""
    with naming(name):
        chains, skipped = _read(value, as_name(name))
        if not chains:
            raise InputError("; ".join(reason for _, reason in skipped[:3]))
    return chains


def _read(value: Any, name: str) -> Read:
    # By module, so that a library which the caller does not use is never imported.
    kinds = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(value).__mro__}
    if isinstance(value, str):
        return _from_text(value, name)
    if isinstance(value, np.ndarray):
        return [_from_array(value, name)], []
    if kinds & {"Bio.Seq", "Bio.MutableSeq"}:
        return chains_of_records([(name, _letters(value))], name)
    if "Bio.SeqRecord" in kinds:
        return chains_of_records([(_title(value, name), _letters(value.seq))], name)
    if kinds & {"gemmi.Structure", "gemmi.Model", "gemmi.Chain"}:
        structure = _copy_of_gemmi(value)
        model = model_of(structure, header_of(structure), name)
    elif kinds & {"Bio.Structure", "Bio.Model", "Bio.Chain"}:
        model = model_of(_copy_of_biopython(value), _biopython_header(value), name)
    else:
        raise InputError(f"a {type(value).__name__} is not a structure, a sequence or an array of coordinates")
    return model.chains, model.skipped


def _from_text(text: str, name: str) -> Read:
    if ">" not in text:
        if re.search(r"[./]", text):  # in FASTA a dot is a gap, and would turn a file's name into a sequence
            raise InputError(f"{text[:60]!r} is not a sequence of amino acids, nor the path of a file that exists")
        return chains_of_records([(name, text)], name)
    entry = read(Item(name, "", f"{name}.fasta", 0, 0, True, text.encode("utf-8", "replace")))
    return [replace(chain, entry=name) for chain in entry.chains], entry.skipped


def _letters(sequence: Any) -> str:
    return str(sequence) if sequence is not None and sequence.defined else ""


def _title(record: Any, name: str) -> str:
    identifier = name if record.id in (None, "", "<unknown id>") else as_name(record.id)
    description = "" if record.description == "<unknown description>" else record.description
    return f"{identifier} {description.removeprefix(f'{record.id} ') if description != record.id else ''}"


def _from_array(coordinates: Any, name: str) -> Chain:
    if coordinates.dtype.kind not in "fiu" or coordinates.shape[1:] not in ((3,), (3, 3)):
        raise InputError(
            f"coordinates must be numbers of shape (n, 3) for CA or (n, 3, 3) for N, CA and C, "
            f"not {coordinates.dtype} of shape {coordinates.shape}"
        )
    backbone = np.full((len(coordinates), 3, 3), np.nan, np.float32)
    backbone[:, 1 if coordinates.ndim == 2 else slice(None)] = nan_if_unsound(coordinates.astype(float))
    if len(missing := np.flatnonzero(np.isnan(backbone[:, 1, 0]))):
        raise InputError(f"the CA in row {missing[0]} has coordinates that are not numbers (nan) or are out of range")
    if problem := coordinate_problem(backbone[:, 1]):
        raise InputError(problem)
    return Chain(name, "X" * len(backbone), backbone, entry=name)


def _copy_of_gemmi(value: Any) -> "gemmi.Structure":
    import gemmi

    if isinstance(value, gemmi.Structure):
        return value.clone()
    return _structure_of([value] if isinstance(value, gemmi.Chain) else value)


def _structure_of(chains: Iterable["gemmi.Chain"]) -> "gemmi.Structure":
    import gemmi

    structure = gemmi.Structure()
    model = structure.add_model(gemmi.Model(1))
    for chain in chains:
        model.add_chain(chain)
    return structure


def _copy_of_biopython(value: Any) -> "gemmi.Structure":
    import gemmi

    chains = [value] if value.level == "C" else value if value.level == "M" else next(iter(value), [])
    copies = []
    for chain in chains:
        copies.append(copy := gemmi.Chain(str(chain.id).strip()))
        for residue in chain.get_unpacked_list():
            copy.add_residue(_copy_of_residue(residue))
    return _structure_of(copies)


def _copy_of_residue(residue: Any) -> "gemmi.Residue":
    import gemmi

    hetero, number, insertion = residue.id
    copy = gemmi.Residue()
    copy.name, copy.seqid = residue.resname.strip(), gemmi.SeqId(number, insertion or " ")
    copy.het_flag = "H" if hetero.strip() else "A"
    for atom in residue.get_unpacked_list():
        if atom.name in ("N", "CA", "C"):
            site = gemmi.Atom()
            site.name, site.altloc, site.pos = (
                atom.name,
                (atom.altloc or "").strip() or "\0",
                gemmi.Position(*atom.coord),
            )
            site.occ, site.b_iso = atom.occupancy or 0, atom.bfactor or 0
            copy.add_atom(site)
    return copy


def _biopython_header(value: Any) -> Header:
    while value.parent is not None:
        value = value.parent
    fields = getattr(value, "header", None) or {}
    title, method = as_description(fields.get("name")), as_description(fields.get("structure_method"))
    return Header(
        title=title,
        method=None if method in (None, "unknown") else str(method).upper(),
        resolution=resolution_of(fields.get("resolution") or 0),
        provenance=title or "",
    )
