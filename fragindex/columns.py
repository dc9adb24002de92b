"""The columns that a table of hits can have, and the kinds of file that hold one."""

from collections.abc import Collection, Sequence
from pathlib import Path

from fragindex.errors import UsageError
from fragindex.search.options import check_choice


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


M8 = _names("query target fident alnlen mismatch gapopen qstart qend tstart tend evalue bits")
DEFAULT = M8 + _names("prob range qlen tlen qfirst qlast tfirst tlast tlabel tdescription")
GEOMETRY = _names("qtmscore ttmscore alntmscore rmsd lddt u t")
GEOMETRY_DIGITS = (4,) * 5 + (6,) * 9 + (3,) * 3  # kept of each figure: the scores, u and t
DERIVED = _names(  # those that `hit_details` adds to `hits`
    "pident qcov tcov qaln taln qseq tseq qfirst qlast tfirst tlast qlabel tlabel tlabelname "
    "qdescription tdescription qheader theader taxname taxid stcdistance"
)
EVERY = tuple(dict.fromkeys(DEFAULT + GEOMETRY + DERIVED + _names("rank score nident cigar")))
TABLE_FORMATS = ("tsv", "csv", "jsonl", "json", "parquet")
HIT_TABLES = ("m8", *TABLE_FORMATS)
HIT_FORMATS = (*HIT_TABLES, "a3m", "html")
ALIGNMENT_FORMATS = ("fasta", "fa", "pdb", "cif", "html")
TOP = 10  # targets a query that are written superposed


def chosen_columns(columns: str | Sequence[str] | None, format: str = "tsv") -> list[str]:
    if columns is None:
        return list(M8 if format == "m8" else DEFAULT)
    if format not in HIT_TABLES:
        raise UsageError(f"Columns can be chosen for a table, not for .{format}.")
    names = list(_names(columns) if isinstance(columns, str) else columns)
    for name in names or [""]:
        check_choice("column", name, EVERY)
    if len(set(names)) < len(names):
        raise UsageError(f"The column {max(names, key=names.count)} is asked for twice.")
    return names


def format_of(path: Path, known: Collection[str]) -> str:
    if (format := path.suffix.lower().lstrip(".")) not in known:
        raise UsageError(f"{path}: the suffix chooses the format, so end the name in .{', .'.join(known)}")
    return format
