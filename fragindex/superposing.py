"""A run's best targets as structure files, moved onto their queries."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fragindex.chain import Chain
from fragindex.errors import InputError, UsageError
from fragindex.hits import Hit
from fragindex.overview import overviews
from fragindex.readers.items import Item
from fragindex.readers.sources import walk
from fragindex.readers.superposed import write_superposed
from fragindex.store.folding import stored_targets
from fragindex.store.run import Run
from fragindex.store.tables import check_destination

Places = list[tuple[Hit, Path]]  # hits on one target, and their files


@dataclass(frozen=True)
class Superposed:
    hit: Hit
    path: Path
    all_atoms: bool  # false for the stored backbone


def check_request(folder: Path, top: int) -> None:
    if top < 1:
        raise UsageError(f"top must be 1 or more, not {top}.")
    if not folder.exists():
        check_destination(folder)
    elif not folder.is_dir() or any(folder.iterdir()):
        raise InputError(f"{folder}: superposed hits need a new or empty folder, so that nothing is overwritten.")


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]|^[.-]", "_", name)[:100]


def _items(path: str, members: set[str]) -> Iterator[tuple[str, Item | None]]:
    """An archive is read once, and no further than its last member that is wanted."""
    left = set(members)
    for item in walk([path], lambda item: item.member in left or not item.member) if os.path.isfile(path) else ():  # noqa: PTH113
        if item.member in left and not (item.problem or item.is_container):
            left.remove(item.member)
            yield item.member, item
        if not left:
            break
    yield from ((member, None) for member in left)


def _places(run: Run, threads: int, folder: Path, top: int) -> dict[str, Places]:
    places: dict[str, Places] = defaultdict(list)
    taken, unplaced = set(), 0
    for overview in overviews(run, threads, len(run.found()), top):
        own = _file_name(overview.query.name)
        while own.lower() in taken:
            own += "_"
        taken.add(own.lower())
        for hit in overview.lines:
            name = f"{hit.rank:03}_{_file_name(hit.target)}{f'_range{hit.range}' if hit.range > 1 else ''}.cif"
            places[hit.target] += [(hit, folder / own / name)] if hit.motion else []
            unplaced += not hit.motion
    if unplaced:
        logging.getLogger("fragindex").info("%d of the hits have no superposition, for want of coordinates.", unplaced)
    return places


def _write(chain: Chain, item: Item | None, hit: Hit, path: Path) -> Superposed:
    path.parent.mkdir(parents=True, exist_ok=True)
    all_atoms = write_superposed(chain, item, np.array(hit.motion), path)
    return Superposed(hit, path if all_atoms else path.rename(path.with_suffix(".backbone.cif")), all_atoms)


def superpose_hits(run: Run, threads: int, folder: Path, top: int) -> list[Superposed]:
    check_request(folder, top)
    places, written = _places(run, threads, folder, top), []
    chains, files = stored_targets(run)
    sources: dict[str, dict[str, list[tuple[Chain, Places]]]] = defaultdict(lambda: defaultdict(list))
    for chain in chains:
        if hits := places.pop(chain.name, None):
            path, member = files[chain.name]
            sources[path][member].append((chain, hits))
    for path, members in sources.items():
        for member, item in _items(path, set(members)):
            written += [_write(chain, item, *place) for chain, hits in members[member] for place in hits]
    if gone := [target for target, hits in places.items() if hits]:
        logging.getLogger("fragindex").info("Not written, as the index no longer has them: %s", ", ".join(gone))
    return sorted(written, key=lambda one: one.path)
