"""Whatever a user gives as a query, as chains: files, parts of them, names in the index, sequences and objects."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers.entries import read
from fragindex.readers.items import Item, valid_unicode
from fragindex.readers.objects import chains_of
from fragindex.readers.selection import cut, split_selection
from fragindex.readers.sources import walk
from fragindex.store.snapshot import Snapshot

_SEQUENCE = re.compile(r"\s*>.*\n.*|[A-Z*\s-]{12,}|[A-Za-z*\s]{30,}", re.DOTALL)


class Given(NamedTuple):
    """A query, or the reason why something is none."""

    source: str
    relative: str
    format: str
    chain: Chain | None
    problem: str | None = None
    item: Item | None = None


def _chosen(chains: list[Chain], chain_id: str | None, ranges: str | None) -> list[Chain]:
    if chain_id and not (chosen := [chain for chain in chains if chain_id == (chain.chain or chain.name)]):
        listed = ", ".join(chain.chain or chain.name for chain in chains[:20])
        raise InputError(f"there is no protein chain {chain_id}" + (f", only {listed}" if listed else ""))
    chains = chosen if chain_id else chains
    return [cut(chain, ranges) for chain in chains] if ranges else chains


def _from_files(path: str, chain_id: str | None, ranges: str | None, seen: set[str]) -> Iterator[Given]:
    found = False
    for item in walk([path]):
        if (key := f"{item.location}:{chain_id}:{ranges}") in seen:
            found = True
            continue
        seen.add(key)
        source = path if item.explicit and path != "-" else item.location
        try:
            entry = read(item)
            skipped = [(name, reason) for name, reason in entry.skipped if chain_id in (None, name) or not name]
            chains = [] if chain_id and skipped else _chosen(entry.chains, chain_id, ranges) if entry.format else []
        except InputError as error:
            chains, skipped = [], [("", str(error))]
        found |= bool(chains or skipped)
        yield from (Given(item.location, item.relative, entry.format, chain, item=item) for chain in chains)
        yield from (
            Given(valid_unicode(source) + (name and f", chain {name}"), "", "", None, why) for name, why in skipped
        )
    if not found:
        yield Given(valid_unicode(path), "", "", None, "holds no structure or sequence files")


def _indexed(text: str, snapshot: Snapshot | None) -> list[Chain]:
    """NAME, NAME:RANGES, ENTRY, ENTRY:CHAIN or ENTRY:CHAIN:RANGES."""
    if snapshot is None:
        raise InputError("no such file")
    head, _, tail = text.rpartition(":")
    named = snapshot.named([text, head])
    if text in named:
        return [named[text]]
    if head in named and re.match(r"-?\d+\w?[-–]", tail):
        return [cut(named[head], tail)]
    entry, chain_id, ranges = [*text.split(":", 2), "", ""][:3]
    if chains := list(snapshot.chains("lower(entry) = lower(?)", [entry])):
        return _chosen(chains, chain_id or None, ranges or None)
    near = snapshot.nearest_name(text)
    hint = f" Did you mean {near}?" if near else ""
    if not near and re.fullmatch("[A-Za-z]{6,}", text):
        hint = " If it is a sequence, give it as FASTA, with a line such as >name before it."
    raise InputError(f"no such file, and no chain of that name in the index.{hint}")


def _resolved(value: object, snapshot: Snapshot | None, seen: set[str], name: str) -> Iterable[Given]:
    if isinstance(value, Chain):
        chains = [value]
    elif isinstance(value, os.PathLike) or (isinstance(value, str) and not _is_sequence(value, snapshot)):
        path, chain_id, ranges = split_selection(text := os.fspath(value))
        if path == "-" or os.path.lexists(path):
            return _from_files(path, chain_id, ranges, seen)
        try:
            chains = _indexed(valid_unicode(text), snapshot)
        except InputError as error:
            prefix = f"{valid_unicode(text)}: "
            raise InputError(prefix + str(error).removeprefix(prefix)) from None
    else:
        chains = chains_of(value, name)
    return [Given(chain.name, "", "", chain) for chain in chains]


def _is_sequence(text: str, snapshot: Snapshot | None) -> bool:
    return bool(_SEQUENCE.fullmatch(text)) and not os.path.lexists(text) and not (snapshot and snapshot.named([text]))


def gather(queries: object, snapshot: Snapshot | None, stem: str = "query") -> Iterator[Given]:
    """Files are read as they are needed. A list that names something that does not exist is refused at once."""
    seen: set[str] = set()
    if isinstance(queries, Iterator):
        return (given for n, one in enumerate(queries, 1) for given in _resolved(one, snapshot, seen, f"{stem}{n}"))
    listed: Sequence[object] = list(queries) if isinstance(queries, list | tuple | set) else [queries]
    names = [f"{stem}{n}" if len(listed) > 1 else stem for n in range(1, len(listed) + 1)]
    resolved = [_resolved(one, snapshot, seen, name) for one, name in zip(listed, names, strict=True)]
    return (given for some in resolved for given in some)
