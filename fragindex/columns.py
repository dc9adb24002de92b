"""The columns that a table of hits can have, and the kinds of file that hold one."""

from collections.abc import Collection, Sequence
from pathlib import Path

from fragindex.errors import UsageError
from fragindex.search.options import check_choice

M8 = (
    "query",
    "target",
    "fident",
    "alnlen",
    "mismatch",
    "gapopen",
    "qstart",
    "qend",
    "tstart",
    "tend",
    "evalue",
    "bits",
)
DEFAULT = (*M8, "prob", "range", "qlen", "tlen", "qfirst", "qlast", "tfirst", "tlast", "tlabel", "tdescription")
GEOMETRY = ("qtmscore", "ttmscore", "alntmscore", "rmsd", "lddt", "u", "t")
_OTHERS = "rank score nident pident qcov tcov cigar qaln taln qseq tseq qlabel tlabelname qdescription taxname taxid"
EVERY = (*DEFAULT, *GEOMETRY, *_OTHERS.split(), "stcdistance")
TABLE_FORMATS = ("tsv", "csv", "jsonl", "json", "parquet")
HIT_FORMATS = ("m8", *TABLE_FORMATS)


def chosen_columns(columns: str | Sequence[str] | None, format: str = "tsv") -> list[str]:
    if columns is None:
        return list(M8 if format == "m8" else DEFAULT)
    names = columns.replace(",", " ").split() if isinstance(columns, str) else list(columns)
    for name in names or [""]:
        check_choice("column", name, EVERY)
    if len(set(names)) < len(names):
        raise UsageError(f"The column {max(names, key=names.count)} is asked for twice.")
    return names


def format_of(path: Path, known: Collection[str]) -> str:
    if (format := path.suffix.lower().lstrip(".")) not in known:
        raise UsageError(f"{path}: the suffix chooses the format, so end the name in .{', .'.join(known)}")
    return format
