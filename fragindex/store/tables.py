"""Writing a relation, or text, as a file."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fragindex.errors import InputError
from fragindex.store import database
from fragindex.store.database import Relation, identifier, literal

_TABS = "FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE ''"
FORMATS = {
    "m8": f"{_TABS}, HEADER false",
    "tsv": f"{_TABS}, HEADER true",
    "csv": "FORMAT csv, HEADER true",
    "jsonl": "FORMAT json",
    "json": "FORMAT json, ARRAY true",
    "parquet": "FORMAT parquet",
}


def _cell(name: str, kind: str, format: str) -> str:
    """A column as delimited text. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    value = identifier(name)
    if name == "evalue" and kind == "DOUBLE":
        return f"printf('%.3e', {value})"
    if kind in ("DOUBLE[]", "FLOAT[]"):
        return f"array_to_string({value}, ',')"
    if kind not in ("VARCHAR", "JSON", "BLOB") and not kind.endswith(("]", ")")):
        return value
    text = f"{value}::TEXT" if format == "csv" else rf"regexp_replace({value}::TEXT, '[\t\r\n]', ' ', 'g')"
    opening = r'^[\s"]*[=+@-]' + ("" if format == "csv" else '|^"')  # an unclosed quote would swallow the next rows
    risky = rf"""regexp_matches({text}, '{opening}') AND NOT regexp_full_match({text}, '-[\d.]+[A-Za-z]?')"""
    return f"CASE WHEN {risky} THEN '''' || {text} ELSE {text} END"


def _copy(relation: Relation, path: Path, format: str) -> None:
    if format in ("m8", "tsv", "csv"):
        columns = zip(relation.columns, map(str, relation.types), strict=True)
        relation = relation.project(", ".join(f"{_cell(n, kind, format)} AS {identifier(n)}" for n, kind in columns))
    relation.query("written", f"COPY written TO {literal(path)} ({FORMATS[format]}, USE_TMP_FILE false)")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the path's place only when it is whole. A link keeps pointing where it did."""
    check_destination(path)
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(pieces: Iterable[str], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pieces)


def write_table(relation: Relation, path: Path, format: str) -> None:
    with replacing(path) as draft, database.explained(path):
        _copy(relation, draft, format)


def stream_table(relation: Relation, stream: IO[bytes], format: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_table(relation, path := Path(folder, "table"), format)
        with path.open("rb") as file:
            shutil.copyfileobj(file, stream)


def check_destination(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: there is no permission to write this.")
    if path.exists() and any(os.path.exists(one) and path.samefile(one) for one in inputs):  # noqa: PTH110
        raise InputError(f"{path}: this is an input, and would be overwritten. Choose another name.")
