"""Domain boundaries of CATH, SCOPe and ECOD, and cutting chains at them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers import listings
from fragindex.readers.content import naming
from fragindex.readers.items import Item
from fragindex.readers.names import as_name, stem_of
from fragindex.readers.selection import parse_range, places_of
from fragindex.readers.usable import Skipped, length_problem

_ENTRY = re.compile(r"(?:pdb_0000|pdb)?(\d[a-z0-9]{3})(?:[_.-].*)?")


class Domain(NamedTuple):
    name: str
    region: str  # as SCOPe writes it: A:1-87,A:146-243, or A: for a whole chain, or - for a blank chain id


Boundaries = Mapping[str, list[Domain]]  # by lower-case entry id


def read_boundaries(path: str | Path) -> Boundaries:
    boundaries: dict[str, list[Domain]] = {}
    with naming(path):
        for row in listings.rows(path):
            if row.region is None:
                continue
            domains, domain = boundaries.setdefault(_normal(row.entry), []), Domain(as_name(row.name), row.region)
            if domain not in domains:
                domains.append(domain)
        if not boundaries:
            raise InputError("holds no boundaries. Use cath-domain-boundaries.txt, cath-b, dir.cla or an ECOD list.")
    return boundaries


def entry_id(item: Item) -> str:
    """The key of the item's domains: 1abc for 1ABC.cif, pdb1abc.ent.gz, pdb_00001abc.cif and 1abc_final.pdb."""
    return _normal(stem_of(item.file_name))


def cut_into_domains(chains: list[Chain], domains: list[Domain]) -> tuple[list[Chain], Skipped]:
    """Listed chains give way to their domains. A chain of which no domain can be cut stays whole."""
    if not domains:
        return chains, []
    pieces: dict[str, list[Chain]] = {}
    skipped: Skipped = []
    for domain in domains:
        try:
            for chain, piece in list(_cut(chains, domain)):
                pieces.setdefault(chain.name, []).append(piece)
        except InputError as error:
            skipped.append((domain.name, f"domain {domain.region} cannot be cut: {error}"))
    return [piece for chain in chains for piece in pieces.get(chain.name, [chain])], skipped


def _normal(entry: str) -> str:
    wwpdb = _ENTRY.fullmatch(entry.lower())
    return wwpdb[1] if wwpdb else entry.lower()


def _cut(chains: list[Chain], domain: Domain) -> Iterator[tuple[Chain, Chain]]:
    """A domain that spans chains gives a piece of each, named as the chains of a domain's own file are."""
    ranges: dict[str, list[str]] = {}
    for segment in domain.region.split(","):
        chain_id, _, text = segment.strip().rpartition(":")
        ranges.setdefault(chain_id, []).extend([] if text in ("", "-") else [text])
    for chain_id, texts in ranges.items():
        chain = _chain_called(chain_id, chains)
        places = places_of(chain, list(map(parse_range, texts)), exact=True) if texts else np.arange(len(chain))
        if problem := length_problem(len(places)):
            raise InputError(problem)
        yield chain, chain.take(places, domain.name if len(ranges) == 1 else f"{domain.name}_{chain_id}")


def _chain_called(chain_id: str, chains: list[Chain]) -> Chain:
    if len(chains) == 1 and not (chain_id and chains[0].chain):  # blank ids became A, or 0 in CATH
        return chains[0]
    for chain in chains:
        if chain.chain == chain_id:
            return chain
    raise InputError(f"the file has no protein chain {chain_id}".rstrip())
