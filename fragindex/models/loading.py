"""A model is a folder of arrays, with a `model.json` that names its kind. Loading one runs none of its contents."""

import hashlib
import json
import zlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile, ZipFile

from fragindex.errors import InputError

if TYPE_CHECKING:
    from fragindex.models.model import Model

SHIPPED = Path(__file__).parent / "shipped"
KINDS = ("context", "classic")


def model_folder(name: str | Path) -> Path:
    """Of a shipped model, or the given one."""
    folder = SHIPPED / name if name in KINDS else Path(name)
    if not (folder / "model.json").is_file():
        raise InputError(f"{name}: not a model. Give {', '.join(KINDS)}, or a folder that `fragindex train` wrote.")
    return folder


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".npz", ".json"))


def model_digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in model_files(folder))).hexdigest()


def model_faults(folder: Path) -> list[str]:
    try:
        load_model(folder)
        for path in folder.glob("*.npz"):
            with ZipFile(path) as arrays:
                if name := arrays.testzip():
                    return [f"{path}: {name} is damaged."]
    except InputError as error:
        return [str(error)]
    except (BadZipFile, zlib.error) as error:
        return [f"{path}: this is damaged ({error})."]
    return []


def model_kind(folder: Path) -> str:
    try:
        return str(json.loads((folder / "model.json").read_bytes())["kind"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: this model is damaged ({error}).") from error


def load_model(folder: Path) -> "Model":
    kind = model_kind(folder)
    try:
        if kind == "context":
            from fragindex.models.context import ContextModel

            return ContextModel(folder)
        if kind == "classic":
            from fragindex.models.classic import ClassicModel

            return ClassicModel(folder)
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(f"{folder}: this model is damaged ({error}).") from error
    raise InputError(f"{folder}: this version of fragindex knows no model of the kind {kind!r}.")


@lru_cache(maxsize=1)
def kept_model(folder: Path, index_id: str) -> "Model":
    """For a worker, which may outlive an index and meet another in its place."""
    return load_model(folder)
