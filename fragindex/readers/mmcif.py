"""The mmCIF format, and its ModelCIF flavour."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from fragindex.errors import InputError
from fragindex.readers.headers import Header, Molecule, header_of, resolution_of, taxon_of
from fragindex.readers.names import as_description
from fragindex.readers.usable import Skipped

if TYPE_CHECKING:
    import gemmi

_SOURCES = (  # category, entity, organism, taxon
    ("_entity_src_gen.", "entity_id", "?pdbx_gene_src_scientific_name", "?pdbx_gene_src_ncbi_taxonomy_id"),
    ("_entity_src_nat.", "entity_id", "?pdbx_organism_scientific", "?pdbx_ncbi_taxonomy_id"),
    ("_pdbx_entity_src_syn.", "entity_id", "?organism_scientific", "?ncbi_taxonomy_id"),
    ("_ma_target_ref_db_details.", "target_entity_id", "?organism_scientific", "?ncbi_taxonomy_id"),
)
_PROVENANCE = ("_entry.id", "_ma_qa_metric.type", "_ma_qa_metric.name", "_ma_model_list.model_group_name")
_REQUIRED = {"id": "0", "type_symbol": "X", "label_alt_id": ".", "label_asym_id": "."}  # or gemmi finds no atoms
_USUAL_COLUMNS = re.compile(
    rb"\n_atom_site.group_PDB\s+_atom_site.id\s+_atom_site.type_symbol\s+_atom_site.label_atom_id\s"
)
_BEYOND_BACKBONE = re.compile(  # a line is a whole row only if another row starts after it
    rb"""\n(?:ATOM|HETATM) ++\d++ ++[A-Za-z]++ ++(?!["']?(?:N|CA|C|\?|\.)["'\s]).++(?=\n(?:ATOM|HETATM) )"""
)
_NEEDED = ("Cartn_x", "Cartn_y", "Cartn_z", "atom_id", "comp_id", "seq_id")


def parse_mmcif(data: bytes, side_chains: bool) -> tuple["gemmi.Structure", Header, Skipped]:
    import gemmi

    if not data.isascii():
        data = data.decode("utf-8", "replace").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if re.match(rb"(?:\s|#.*+)*+loop_", data):
        data = b"data_unnamed " + data
    if not side_chains and _USUAL_COLUMNS.search(data):
        data = _BEYOND_BACKBONE.sub(b"", data)  # gemmi takes 700 bytes an atom: too much for a capsid
    document = gemmi.cif.read_string(data, check_level=0)
    blocks = [block for block in document if len(block.find_mmcif_category("_atom_site."))]
    if not blocks:
        raise InputError("has no atoms: there is no _atom_site table. Is it cut short, or a file of other data?")
    _complete_atom_table(blocks[0])
    structure = gemmi.make_structure_from_block(blocks[0])
    others = [(f"data_{block.name}", "only the first data block with atoms is read") for block in blocks[1:]]
    return structure, _header(structure, blocks[0]), others


def _complete_atom_table(block: "gemmi.cif.Block") -> None:
    table = block.find_mmcif_category("_atom_site.")
    columns = {tag.lower().removeprefix("_atom_site.") for tag in table.tags}
    for name in _NEEDED:
        if not columns & {name.lower(), f"label_{name}", f"auth_{name}"}:
            raise InputError(f"the _atom_site table has no {name} column")
    for name, value in _REQUIRED.items():
        if name not in columns:
            table.ensure_loop()
            table.loop.add_columns([f"_atom_site.{name}"], value)


def _header(structure: "gemmi.Structure", block: "gemmi.cif.Block") -> Header:
    import gemmi

    descriptions = _rows(block, "_entity.", "id", "?pdbx_description")
    sources: dict[str | None, tuple[str | None, int | None]] = {}
    for source in _SOURCES:
        for entity, organism, taxon in _rows(block, *source):
            if organism or taxon:
                sources.setdefault(entity, (organism, taxon_of(taxon)))
    by_entity = {
        entity: Molecule(entity, text, *sources.get(entity, (None, None))) for entity, text in descriptions if entity
    }
    header = header_of(structure)
    methods = [method for (method,) in _rows(block, "_exptl.", "method") if method]
    microscopy = [gemmi.cif.as_number(value) for value in block.find_values("_em_3d_reconstruction.resolution")]
    return replace(
        header,
        by_entity=by_entity,
        method="; ".join(methods) or None,
        resolution=header.resolution or resolution_of(microscopy[0] if microscopy else 0),
        provenance="\n".join([header.provenance, *(value for tag in _PROVENANCE for value in block.find_values(tag))]),
    )


def _rows(block: "gemmi.cif.Block", category: str, *columns: str) -> list[list[str | None]]:
    return [
        [as_description(row.str(column)) if row.has(column) else None for column in range(len(columns))]
        for row in block.find(category, list(columns))
    ]
