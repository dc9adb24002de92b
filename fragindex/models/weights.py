"""The language model's published weights: where they are found, how they are fetched, and reading them."""

import hashlib
import io
import json
import mmap
import os
from pathlib import Path
from typing import Any

import numpy as np

from fragindex.arrays import Floats
from fragindex.errors import FragindexError
from fragindex.work import Progress

REPOSITORY, REVISION = "facebook/esm2_t12_35M_UR50D", "6fbf070e65b0b7291e7bbcd451118c216cff79d8"
FILE, MEGABYTES = "model.safetensors", 136
SHA256 = "e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0"
VARIABLE = "FRAGINDEX_WEIGHTS"
ADVICE = (
    f"Save https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE} ({MEGABYTES} MB) in a folder, and set "
    f"{VARIABLE} to that folder. An index made with --model classic searches sequences without any weights."
)


def _hub_cache() -> Path:
    """Where the hub's client keeps its files. Importing it to ask would take longer than a search."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.path.expandvars(os.environ.get("HF_HUB_CACHE") or Path(home, "hub"))).expanduser()


def _download(progress: Progress) -> Path:
    try:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"file": io.StringIO(), "disable": False})

            def display(self, *_: Any, **__: Any) -> None:
                progress("megabytes of ESM-2", min(round(self.n / 1e6), MEGABYTES), MEGABYTES)

        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, cache_dir=_hub_cache(), tqdm_class=Bar))
    except Exception as error:  # the client passes on the errors of whichever transport it has
        raise FragindexError(
            f"A sequence alone needs the ESM-2 weights, which could not be fetched ({type(error).__name__}). {ADVICE}"
        ) from error


def find_weights(progress: Progress) -> Path:
    """In the user's folder if one is named; otherwise in the hub's cache, fetched if need be."""
    if folder := os.environ.get(VARIABLE):
        if not (path := Path(folder).expanduser() / FILE).is_file():
            raise FragindexError(f"{VARIABLE} is {folder}, which holds no {FILE}. {ADVICE}")
        return path
    path = _hub_cache() / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION / FILE
    return path if path.is_file() else _download(progress)


def read_weights(path: Path) -> dict[str, Floats]:
    """Read-only views of the file, which has to be the very one that the head was trained on."""
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
    except OSError as error:
        raise FragindexError(f"{path}: {error.strerror}.") from error
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise FragindexError(f"{path}: this is damaged, or is not {REPOSITORY}, as its SHA-256 differs. {ADVICE}")
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.ndarray(entry["shape"], np.float32, data, start + entry["data_offsets"][0])
        for name, entry in json.loads(data[8:start]).items()
        if entry.get("dtype") == "F32"
    }
