"""One N, CA and C for each residue of a gemmi model, as arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fragindex.arrays import Flags, Floats, Integers
from fragindex.errors import InputError
from fragindex.readers.residues import NOT_RESIDUES, STANDARD, letter_of

if TYPE_CHECKING:
    import gemmi

MAX_CA_STEP = 4.3  # Å; a longer step between consecutive C-alphas is a chain break
FARTHEST = 1e5  # Å from the origin
_N, _CA, _C = (int.from_bytes(name, "little") for name in (b"N", b"CA", b"C"))
_NON_POLYMER = 2  # gemmi.EntityType
_STANDARD, _MODIFIED, _UNKNOWN, _NO_RESIDUE = range(4)


@dataclass(frozen=True)
class Trace:
    """The amino acids of a model, in file order."""

    atoms: "gemmi.FlatStructure"
    residues: Integers  # for each atom, a count that goes up with each new residue
    sites: Integers  # each C-alpha's place among `atoms`
    parts: Integers  # the model's chain that holds it; gemmi starts one at each TER or change of id
    letters: Integers
    backbone: Floats
    hetero: Flags  # a HETATM, or no part of a polymer entity
    repeats: int  # C-alphas left out because gemmi folded their residue into an earlier one of the same number


def trace_of(structure: "gemmi.Structure") -> Trace:
    """Takes a structure of one model, whose chain names are short enough for gemmi's flat form."""
    import gemmi

    atoms = gemmi.FlatStructure(structure)
    names, residue_names = _as_integers(atoms.atom_names), _as_integers(atoms.residue_names)
    parts = np.repeat(np.arange(len(structure[0])), [part.count_atom_sites() for part in structure[0]])
    residues = _residue_of_atoms(atoms, parts)
    sites, repeats = _best_conformers(atoms, np.flatnonzero(names == _CA), parts, residues)
    letters, kinds = _identify(residue_names[sites], structure)
    hetero = atoms.het_flags[sites] == ord("H")
    outside = atoms.entity_type[sites] == _NON_POLYMER
    doubtful = outside | (kinds >= _UNKNOWN) | (hetero & (kinds == _STANDARD))
    if doubtful.any():
        kept = _in_polymer(atoms.pos[sites], kinds != _NO_RESIDUE, doubtful)
        sites, letters, hetero = sites[kept], letters[kept], (hetero | outside)[kept]
    backbone = _backbone(atoms, sites, names, residues)
    _refuse_bad_coordinates(backbone, atoms, sites)
    return Trace(atoms, residues, sites, parts[sites], letters, backbone, hetero, repeats)


def _residue_of_atoms(atoms: "gemmi.FlatStructure", parts: Integers | None = None) -> Integers:
    """A count that goes up with each new residue."""
    starts = np.zeros(len(atoms.resnums), bool)
    for column in (atoms.resnums, atoms.icodes, _as_integers(atoms.residue_names), parts):
        if column is not None:
            starts[1:] |= column[1:] != column[:-1]
    return starts.cumsum()


def bonded(ca: Floats) -> Flags:
    """For each residue but the last, whether the next is near enough to follow it."""
    steps = ca[1:] - ca[:-1]
    return np.einsum("ij,ij->i", steps, steps) < MAX_CA_STEP**2


def _as_integers(names: Integers) -> Integers:
    return np.ascontiguousarray(names).view("<u8").ravel()


def _best_conformers(
    atoms: "gemmi.FlatStructure", sites: Integers, parts: Integers, residues: Integers
) -> tuple[Integers, int]:
    """Of the C-alphas that stand for one position, the best occupied, in the place of the first."""
    alternative = atoms.altlocs[sites] != 0
    owners = residues[sites]
    again = owners[1:] == owners[:-1]
    if not (alternative.any() or again.any()):
        return sites, 0
    apart = np.linalg.norm(np.diff(atoms.pos[sites], axis=0), axis=1) > 2
    repeats = int((again & apart & ~alternative[1:] & ~alternative[:-1]).sum())
    # Alternatives may differ in residue name, and gemmi then holds them as separate residues.
    ids = (parts[sites] << 40) + (atoms.resnums[sites].astype(np.int64) << 8) + atoms.icodes[sites]
    mixed = np.isin(owners, owners[alternative])
    _, firsts, positions = np.unique(np.where(mixed, 2 * ids + 1, 2 * owners), return_index=True, return_inverse=True)
    order = np.lexsort((-atoms.occ[sites], firsts[positions]))
    return sites[order[np.diff(positions[order], prepend=-1) != 0]], repeats


def _identify(names: Integers, structure: "gemmi.Structure") -> tuple[Integers, Integers]:
    """Each residue's letter and kind."""
    distinct, places = np.unique(names, return_inverse=True)
    parents = {modified.res_id.name: modified.parent_comp_id for modified in structure.mod_residues}
    known = [_letter_and_kind(name, parents.get(name)) for name in np.char.decode(distinct.view("S8"), "latin-1")]
    table = np.array(known, np.uint8).reshape(-1, 2)[places]
    return table[:, 0], table[:, 1]


def _letter_and_kind(name: str, parent: str | None) -> tuple[int, int]:
    if name in STANDARD:
        return ord(STANDARD[name]), _STANDARD
    if name.upper() in NOT_RESIDUES:
        return ord("X"), _NO_RESIDUE
    letter = letter_of(name)
    if parent and letter in (None, "X"):
        letter = letter_of(parent) or letter
    return ord(letter or "X"), _MODIFIED if letter else _UNKNOWN


def _in_polymer(ca: Floats, possible: Flags, doubtful: Flags) -> Integers:
    """Free amino acids and ligands such as SAM have a CA too; only a bond to a neighbour sets a residue apart."""
    places = np.flatnonzero(possible)
    kept, bonds = ~doubtful[places], bonded(ca[places])
    kept[1:] |= bonds
    kept[:-1] |= bonds
    return places[kept]


def _backbone(atoms: "gemmi.FlatStructure", sites: Integers, names: Integers, residues: Integers) -> Floats:
    positions, altlocs = atoms.pos, atoms.altlocs
    backbone = np.full((len(sites), 3, 3), np.nan, np.float32)
    backbone[:, 1] = positions[sites].clip(-FARTHEST, FARTHEST)
    if len(sites) in (0, len(names)):
        return backbone
    rows = np.full(residues[-1] + 1, -1)
    rows[residues[sites]] = np.arange(len(sites))
    for column, name in ((0, _N), (2, _C)):
        found = np.flatnonzero(names == name)
        found = found[(rows[residues[found]] >= 0) & (np.abs(positions[found]) < FARTHEST).all(axis=1)]
        owners = rows[residues[found]]
        order = np.lexsort((altlocs[found] != altlocs[sites[owners]], owners))  # the C-alpha's own conformer first
        best = order[np.diff(owners[order], prepend=-1) != 0]
        backbone[owners[best], column] = positions[found[best]]
    return backbone


def _refuse_bad_coordinates(backbone: Floats, atoms: "gemmi.FlatStructure", sites: Integers) -> None:
    sound = np.abs(backbone[:, 1]) < FARTHEST
    if not sound.all():
        number = atoms.resnums[sites[sound.all(axis=1).argmin()]]
        raise InputError(f"residue {number} has coordinates that are not numbers (nan) or are out of range")
