"""Small input files, made from an ideal helix."""

import io
import math
import tarfile

import gemmi

from fragindex.readers.entries import read
from fragindex.readers.residues import STANDARD
from fragindex.readers.sources import Item

SEQUENCE = "MKVLAHGDEFWY"
NAMES = {letter: name for name, letter in STANDARD.items()}


def residue(name, number, place, *, chain="A", record="ATOM", segment="", b=50.0, alt=" ", occupancy=1.0, shift=0.0):
    """`place` counts along the helix, so that neighbouring places are bonded; `number` may end in an insertion code."""
    number = f"{number} " if str(number)[-1].isdigit() else number
    lines = []
    for atom, turn in (("N", -0.3), ("CA", 0), ("C", 0.3), ("O", 0.4)):
        angle = math.radians(100 * (place + turn))
        x, y, z = 2.3 * math.cos(angle) + shift, 2.3 * math.sin(angle), 1.5 * (place + turn)
        lines.append(
            f"{record:6}    1  {atom:3}{alt}{name:4}{chain}{number:>5}   {x:8.3f}{y:8.3f}{z:8.3f}"
            f"{occupancy:6.2f}{b:6.2f}      {segment:4} {atom[0]}  \n"
        )
    return "".join(lines)


def helix(sequence=SEQUENCE, *, first=1, place=0, numbers=None, **options):
    """Takes letters, or a list of residue names."""
    numbers = numbers or range(first, first + len(sequence))
    return "".join(
        residue(NAMES.get(name, name), number, place + i, **options)
        for i, (name, number) in enumerate(zip(sequence, numbers, strict=True))
    )


def as_mmcif(pdb):
    structure = gemmi.read_pdb_string(pdb)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def item_of(content, name="x.pdb", explicit=True):
    data = content.encode() if isinstance(content, str) else content
    return Item(f"/{name}", "inner", name, len(data), 0, explicit, data)


def entry_of(content, name="x.pdb", explicit=True, boundaries=None):
    return read(item_of(content, name, explicit), boundaries)


def sequences_of(content, name="x.pdb"):
    return {chain.name: chain.sequence for chain in entry_of(content, name).chains}


def write_tar(path, members, mode="w"):
    with tarfile.open(path, mode) as tar:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    return path
