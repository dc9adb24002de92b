"""One N, CA and C for each residue of a gemmi model, as arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fragindex.arrays import Flags, Floats, Integers
from fragindex.chain import MAX_CA_STEP
from fragindex.errors import InputError
from fragindex.readers.residues import NOT_RESIDUES, STANDARD, letter_of

if TYPE_CHECKING:
    import gemmi

_SAME_SITE = 2  # Å; conformers that lack their alt-loc marks lie closer
_FARTHEST = 1e5  # Å from the origin
_N, _CA, _C = (int.from_bytes(name, "little") for name in (b"N", b"CA", b"C"))
_STANDARD_CODES = sorted((int.from_bytes(name.encode(), "little"), ord(letter)) for name, letter in STANDARD.items())
_STANDARD_NAMES = np.array([name for name, _ in _STANDARD_CODES], np.uint64)
_STANDARD_LETTERS = np.array([letter for _, letter in _STANDARD_CODES], np.uint8)
_NON_POLYMER = 2  # gemmi.EntityType
_STANDARD, _MODIFIED, _UNKNOWN, _NO_RESIDUE = range(4)


@dataclass(frozen=True)
class Trace:
    """The amino acids of a model, in file order."""

    structure: "gemmi.Structure"
    atoms: "gemmi.FlatStructure"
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
    parts = np.arange(len(structure[0])).repeat([part.count_atom_sites() for part in structure[0]])
    residues = _residue_of_atoms(parts, atoms.resnums, atoms.icodes, residue_names)
    sites, repeats = _best_conformers(atoms, (names == _CA).nonzero()[0], parts, residues)
    letters, kinds = _identify(residue_names[sites], structure)
    hetero = atoms.het_flags[sites] == ord("H")
    outside = atoms.entity_type[sites] == _NON_POLYMER
    doubtful = outside | (kinds >= _UNKNOWN) | (hetero & (kinds == _STANDARD))
    if doubtful.any():
        kept = _in_polymer(atoms.pos[sites], kinds != _NO_RESIDUE, doubtful)
        sites, letters, hetero = sites[kept], letters[kept], (hetero | outside)[kept]
    backbone = _backbone(atoms, sites, names, residues)
    return Trace(structure, atoms, sites, parts[sites], letters, backbone, hetero, repeats)


def _residue_of_atoms(*columns: Integers) -> Integers:
    starts = np.zeros(len(columns[0]), bool)
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts.cumsum()


def bonded(ca: Floats) -> Flags:
    """For each residue but the last, whether the next is near enough to follow it."""
    steps = ca[1:] - ca[:-1]
    return np.einsum("ij,ij->i", steps, steps) < MAX_CA_STEP**2


def nan_if_unsound(points: Floats) -> Floats:
    sound = np.abs(points) < _FARTHEST
    return points if sound.all() else np.where(sound.all(axis=-1, keepdims=True), points, np.nan)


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
    twins = np.flatnonzero(again & ~alternative[1:] & ~alternative[:-1])
    repeats = int((np.linalg.norm(atoms.pos[sites[twins]] - atoms.pos[sites[twins + 1]], axis=1) > _SAME_SITE).sum())
    # Alternatives may differ in residue name, and gemmi then holds them as separate residues.
    ids = (parts[sites] << 40) + (atoms.resnums[sites].astype(np.int64) << 8) + atoms.icodes[sites]
    mixed = np.isin(owners, owners[alternative])
    _, firsts, positions = np.unique(np.where(mixed, 2 * ids + 1, 2 * owners), return_index=True, return_inverse=True)
    order = np.lexsort((-atoms.occ[sites], firsts[positions]))
    return sites[order[np.diff(positions[order], prepend=-1) != 0]], repeats


def _identify(names: Integers, structure: "gemmi.Structure") -> tuple[Integers, Integers]:
    """Each residue's letter and kind."""
    places = _STANDARD_NAMES.searchsorted(names)
    letters, kinds = _STANDARD_LETTERS.take(places, mode="clip"), np.full(len(names), _STANDARD)
    if others := set(names[_STANDARD_NAMES.take(places, mode="clip") != names].tolist()):
        parents = {modified.res_id.name: modified.parent_comp_id for modified in structure.mod_residues}
        for number in others:
            name, same = number.to_bytes(8, "little").rstrip(b"\0").decode("latin-1"), names == number
            letters[same], kinds[same] = _letter_and_kind(name, parents.get(name))
    return letters, kinds


def _letter_and_kind(name: str, parent: str | None) -> tuple[int, int]:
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
    backbone[:, 1] = _checked(positions[sites], atoms, sites)
    if len(sites) in (0, len(names)):
        return backbone
    rows = np.full(residues[-1] + 1, -1)
    rows[residues[sites]] = np.arange(len(sites))
    for column, name in ((0, _N), (2, _C)):
        found = np.flatnonzero(names == name)
        found = found[rows[residues[found]] >= 0]
        owners = rows[residues[found]]
        if (owners[1:] == owners[:-1]).any():
            order = np.lexsort((altlocs[found] != altlocs[sites[owners]], owners))  # the C-alpha's own conformer first
            best = order[np.diff(owners[order], prepend=-1) != 0]
            found, owners = found[best], owners[best]
        backbone[owners, column] = nan_if_unsound(positions[found])
    return backbone


def _checked(ca: Floats, atoms: "gemmi.FlatStructure", sites: Integers) -> Floats:
    sound = np.abs(ca) < _FARTHEST
    if not sound.all():
        number = atoms.resnums[sites[sound.all(axis=1).argmin()]]
        raise InputError(f"residue {number} has coordinates that are not numbers (nan) or are out of range")
    return ca
