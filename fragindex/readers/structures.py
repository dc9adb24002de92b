"""Protein chains from structure files and from gemmi's structures."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers.headers import Header, Molecule
from fragindex.readers.mmcif import parse_mmcif
from fragindex.readers.names import as_description, chain_names
from fragindex.readers.pdb import parse_pdb
from fragindex.readers.polymers import Polymer, polymers_of
from fragindex.readers.predictions import plddt_of
from fragindex.readers.traces import Trace, trace_of
from fragindex.readers.usable import Skipped, length_problem

if TYPE_CHECKING:
    import gemmi

_LINE_NUMBER = re.compile(r"^(?:(?:string|data):\S*|Problem in line \d+:) *")  # wrong once lines are dropped
_PRINTABLE = bytes(byte if ord(" ") < byte <= ord("~") else ord(" ") for byte in range(256))
_NO_NUMBER = np.iinfo(np.int32).min


@dataclass(frozen=True)
class Model:
    """The first model of a structure."""

    trace: Trace
    chains: list[Chain] = field(default_factory=list)
    sites: list[Integers] = field(default_factory=list)  # for each chain, its C-alphas among the trace's atoms
    skipped: Skipped = field(default_factory=list)


def read_structure(data: bytes, format: str, stem: str, side_chains: bool = False) -> Model:
    """Without `side_chains`, atoms other than N, CA and C may be dropped unparsed, which is much faster."""
    try:
        return (_read_mmcif if format == "mmcif" else _read_pdb)(data, stem, side_chains)
    except (RuntimeError, ValueError, IndexError) as error:
        cause = _LINE_NUMBER.sub("", as_description(str(error)) or "")
        raise InputError(
            f"is not valid {'mmCIF' if format == 'mmcif' else 'PDB'}, or is cut short: {cause:.200}"
        ) from None


def model_of(structure: "gemmi.Structure", header: Header, stem: str) -> Model:
    """Alters the structure."""
    del structure[1:]
    structure.remove_empty_chains()
    if not len(structure) or not len(structure[0]):
        raise InputError("has no atoms. Is it cut short?")
    ids, segments = _take_ids(structure[0])
    model = Model(trace := trace_of(structure))
    if not (polymers := polymers_of(trace, ids, segments)):
        model.skipped.append(("", "no protein chain in the file"))
        return model
    if trace.repeats:
        model.skipped.append(("", f"{trace.repeats} residues repeat the chain, number and name of earlier ones"))
    plddt = plddt_of(trace.atoms.b_iso[trace.sites], structure, header, stem)
    for name, polymer in zip(chain_names(stem, [polymer.id for polymer in polymers]), polymers, strict=True):
        if problem := coordinate_problem(trace.backbone[:, 1].take(polymer.rows, axis=0)):
            model.skipped.append((polymer.id or name, problem))
        else:
            model.chains.append(_chain(name, polymer, trace, plddt, header, stem))
            model.sites.append(trace.sites[polymer.rows])
    return model


def _read_mmcif(data: bytes, stem: str, side_chains: bool) -> Model:
    structure, header, skipped = parse_mmcif(data, side_chains)
    model = model_of(structure, header, stem)
    model.skipped.extend(skipped)
    return model


def _read_pdb(data: bytes, stem: str, side_chains: bool) -> Model:
    model = model_of(*parse_pdb(data, side_chains), stem)
    return model_of(*parse_pdb(data, side_chains, repair=True), stem) if model.trace.repeats else model


def _take_ids(model: "gemmi.Model") -> tuple[list[str], list[str]]:
    """Chain and segment ids of each part. Parts are renamed, since gemmi's flat form refuses long names."""
    ids, segments = [], []
    for place, part in enumerate(model):
        ids.append(as_description(part.name) or "")
        segment = part[0].segment
        segments.append("" if segment.isdigit() else segment)  # digits are the line numbers of old files
        if len(part.name) > 4:
            for residue in part:
                residue.subchain = ""
        part.name = str(place)
    return ids, segments


def coordinate_problem(ca: Floats) -> str | None:
    if problem := length_problem(len(ca)):
        return problem
    steps = np.sort(np.square(ca[1:] - ca[:-1]).sum(1))
    step = float(steps[len(steps) // 2]) ** 0.5
    if not step:
        return "has no coordinates: its atoms coincide"
    return None if 1 < step < 30 else f"its C-alphas are {step:.2g} apart, not 3.8. Coordinates must be in Å."


def _chain(name: str, polymer: Polymer, trace: Trace, plddt: Floats | None, header: Header, stem: str) -> Chain:
    rows, atoms = polymer.rows, trace.atoms
    sites = trace.sites[rows]
    numbers = atoms.resnums[sites]
    insertions = atoms.icodes[sites].tobytes().translate(_PRINTABLE).decode()
    molecule = _molecule(header, polymer.id, atoms, sites[0])
    return Chain(
        name,
        trace.letters[rows].tobytes().decode(),
        backbone=trace.backbone.take(rows, axis=0),
        numbers=None if numbers.min() == _NO_NUMBER else numbers,
        insertions="" if insertions.isspace() else insertions,
        plddt=None if plddt is None else plddt[rows],
        entry=stem,
        chain=polymer.id,
        entity=molecule.entity,
        description=molecule.description or header.title,
        organism=molecule.organism,
        taxon=molecule.taxon,
        method=header.method,
        resolution=header.resolution,
    )


def _molecule(header: Header, chain: str, atoms: "gemmi.FlatStructure", site: int) -> Molecule:
    entity = atoms.entity_ids[site].tobytes().rstrip(b"\0").decode("utf-8", "replace") if header.by_entity else ""
    return header.by_entity.get(entity) or header.by_chain.get(chain) or Molecule()
