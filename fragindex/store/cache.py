"""Files derived from a segment. Each set is checked before use, and made again if it is stale, damaged or missing."""

import json
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fragindex.store.layout import Layout, can_write, checksum, flush

LAYOUT = 1  # of the cached files


def _identity(folder: Path) -> list[int | str]:
    return [LAYOUT, *folder.parts[-2:]]


def _stamp(folder: Path, files: dict[str, tuple[int, int, int]]) -> None:
    """For each file, its size, time and checksum. Several searches may be writing the same stamp."""
    draft = folder / f"{uuid.uuid4().hex}.new"
    draft.write_text(json.dumps({"identity": _identity(folder), "files": files}))
    draft.replace(folder / "stamp.json")


def _is_sound(folder: Path, thorough: bool) -> bool:
    """A file is read through only if its time has changed, as in a copy."""
    try:
        stamp, touched = json.loads((folder / "stamp.json").read_bytes()), False
        files = stamp["files"]
        if stamp["identity"] != _identity(folder) or not files:
            return False
        for name, (size, modified, total) in files.items():
            status = (folder / name).stat()
            changed = status.st_mtime_ns != modified
            if status.st_size != size or ((changed or thorough) and checksum(folder / name) != total):
                return False
            files[name], touched = (size, status.st_mtime_ns, total), touched or changed
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False
    if touched:
        with suppress(OSError):
            _stamp(folder, files)
    return True


def _fill(folder: Path, build: Callable[[Path], None]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        build(folder)
        for path in folder.iterdir():
            flush(path)
        _stamp(folder, {p.name: (p.stat().st_size, p.stat().st_mtime_ns, checksum(p)) for p in folder.iterdir()})
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        error.filename = error.filename or str(folder)  # a full disk names no file
        raise


def cached(layout: Layout, segment: str, name: str, build: Callable[[Path], None], thorough: bool = False) -> Path:
    """The folder that `build` fills. That of a read-only index lies in the user's cache."""
    folder = layout.cache / segment / name
    if _is_sound(folder, thorough):
        return folder
    from filelock import FileLock
    from platformdirs import user_cache_path

    if not can_write(layout.folder, layout.cache, folder.parent, folder):
        folder = user_cache_path("fragindex") / "segments" / segment / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{name}.lock")):
        if not _is_sound(folder, thorough):
            _fill(folder, build)
    return folder
