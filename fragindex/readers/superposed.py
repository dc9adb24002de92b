"""Writing a chain where a superposition puts it."""

import gzip
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.errors import InputError, UsageError
from fragindex.readers.formats import load
from fragindex.readers.items import Item
from fragindex.readers.names import stem_of
from fragindex.readers.residues import STANDARD
from fragindex.readers.structures import read_structure
from fragindex.readers.traces import Trace

if TYPE_CHECKING:
    import gemmi

_FORMATS = {".pdb": "pdb", ".ent": "pdb", ".cif": "mmcif", ".mmcif": "mmcif"}
_RESIDUE_NAMES = {letter: name for name, letter in STANDARD.items()}
_TOLERANCE = 0.02  # Å; an index may round coordinates


def write_superposed(chain: Chain, item: Item | None, motion: Floats, out: Path) -> bool:
    """Moves the chain by u·x + t, for `motion` = [u|t]. True if `item` still held it, and gave all its atoms."""
    import gemmi

    format = _FORMATS.get(Path(out.name.lower().removesuffix(".gz")).suffix)
    if format is None:
        raise UsageError(f"{out}: the name of a structure file must end in .pdb or .cif")
    if chain.backbone is None:
        raise InputError(f"{chain.name} is a sequence alone, with no coordinates to write")
    complete = None if item is None else _all_atoms(chain, item)
    structure = gemmi.Structure()
    structure.name = "".join(letter if letter.isascii() else "_" for letter in chain.name)
    model = structure.add_model(gemmi.Model(1))
    model.add_chain(gemmi.Chain(_chain_id(chain, format)))
    for residue in complete or _stored_backbone(chain, chain.backbone):
        residue.entity_type, residue.subchain, residue.entity_id = gemmi.EntityType.Polymer, "A", "1"
        model[0].add_residue(residue)
    motion = np.asarray(motion, float)
    model.transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(motion[:, :3].tolist()), gemmi.Vec3(*motion[:, 3])))
    data = _text(structure, format).encode()
    out.write_bytes(gzip.compress(data) if out.suffix.lower() == ".gz" else data)
    return complete is not None


def _chain_id(chain: Chain, format: str) -> str:
    """The PDB format has one column for it."""
    if format == "mmcif":
        return chain.chain or "A"
    return chain.chain if len(chain.chain) == 1 else "A"


def _text(structure: "gemmi.Structure", format: str) -> str:
    import gemmi

    structure.setup_entities()
    if format == "pdb":
        structure.shorten_ccd_codes()
        return structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))
    for number, residue in enumerate(structure[0][0], 1):
        residue.label_seq = number
    return structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, cell=False, symmetry=False)).as_string()


def _all_atoms(chain: Chain, item: Item) -> list["gemmi.Residue"] | None:
    try:
        format, data = load(item)
        if format not in ("pdb", "mmcif"):
            return None
        model = read_structure(data, format, stem_of(item.file_name), side_chains=True)
    except InputError:
        return None
    for whole, sites in zip(model.chains, model.sites, strict=True):
        if whole.chain == chain.chain and (places := _places_in(whole, chain)) is not None:
            return _residues_at(model.trace, sites[places])
    return None


def _places_in(whole: Chain, part: Chain) -> list[int] | None:
    """Where the residues of a chain, or of a domain cut from it, lie in the file's chain."""
    candidates = enumerate(zip(whole.residue_ids, whole.sequence, whole.ca, strict=True))
    places = []
    for residue in zip(part.residue_ids, part.sequence, part.ca, strict=True):
        for place, candidate in candidates:
            if candidate[:2] == residue[:2] and np.abs(candidate[2] - residue[2]).max() < _TOLERANCE:
                places.append(place)
                break
        else:
            return None
    return places


def _residues_at(trace: Trace, sites: Integers) -> list["gemmi.Residue"]:
    residues = [residue for part in trace.structure[0] for residue in part]
    ends = np.cumsum([len(residue) for residue in residues])
    return [residues[place] for place in ends.searchsorted(sites, side="right")]


def _stored_backbone(chain: Chain, backbone: Floats) -> list["gemmi.Residue"]:
    import gemmi

    residues = []
    for place, number in enumerate(chain.author_numbers.tolist()):
        residue = gemmi.Residue()
        residue.name, residue.het_flag = _RESIDUE_NAMES.get(chain.sequence[place], "UNK"), "A"
        residue.seqid = gemmi.SeqId(number, chain.insertions[place : place + 1] or " ")
        for name, position in zip(("N", "CA", "C"), backbone[place], strict=True):
            if np.isfinite(position).all():
                atom = gemmi.Atom()
                atom.name, atom.element, atom.pos = name, gemmi.Element(name[0]), gemmi.Position(*position)
                atom.occ, atom.b_iso = 1, 0 if chain.plddt is None else chain.plddt[place]
                residue.add_atom(atom)
        residues.append(residue)
    return residues
