"""A trained model's folder, which appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fragindex.errors import InputError
from fragindex.models.classic import ENCODINGS
from fragindex.store.layout import Layout

FILES = {"model.json", "stc.npz", "torsions.npz"} | {
    f"{part}-{name}.npz" for part in ("classes", "judges") for name in ENCODINGS
}


def _check_replaceable(folder: Path) -> None:
    if Layout(folder.parent).catalogue.exists():
        raise InputError(f"{folder}: this lies inside an index, whose model cannot change. Choose another folder.")
    if folder.exists() and not (folder.is_dir() and {path.name for path in folder.iterdir()} in (set(), FILES)):
        raise InputError(f"{folder}: this exists, and is not just a trained model. Choose a new folder.")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder, which takes the place of `folder` if all goes well."""
    _check_replaceable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as beside:
        (new := Path(beside, "new")).mkdir()
        yield new
        _check_replaceable(folder)
        if folder.exists():
            folder.rename(Path(beside, "old"))
        new.rename(folder)
