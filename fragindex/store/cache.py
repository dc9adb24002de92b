"""Files derived from a segment. Each set is checked before use, and made again if it is stale, damaged or missing."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from fragindex.store.layout import Layout, checksum

LAYOUT = 1  # of the cached files


def _is_sound(folder: Path, thorough: bool) -> bool:
    """A file is read through only if its time has changed, as in a copy."""
    stamp = folder / "stamp.json"
    try:
        stamps, touched = json.loads(stamp.read_bytes()), False
        for name, (size, modified, total) in stamps["files"].items():
            status = (folder / name).stat()
            changed = status.st_mtime_ns != modified
            if status.st_size != size or ((changed or thorough) and checksum(folder / name) != total):
                return False
            stamps["files"][name], touched = (size, status.st_mtime_ns, total), touched or changed
        if touched:
            with suppress(OSError):
                stamp.with_suffix(".new").write_text(json.dumps(stamps))
                stamp.with_suffix(".new").replace(stamp)
        return bool(stamps["layout"] == LAYOUT)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def cached(layout: Layout, segment: str, name: str, build: Callable[[Path], None], thorough: bool = False) -> Path:
    """The folder that `build` fills. That of a read-only index lies in the user's cache."""
    folder = layout.cache / segment / name
    if not layout.writable and not _is_sound(folder, thorough):
        folder = user_cache_path("fragindex") / "segments" / segment / name
    if _is_sound(folder, thorough):
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{name}.lock")):
        if not _is_sound(folder, thorough):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            files = {p.name: (p.stat().st_size, p.stat().st_mtime_ns, checksum(p)) for p in folder.iterdir()}
            (folder / "stamp.json").write_text(json.dumps({"layout": LAYOUT, "files": files}))
    return folder
