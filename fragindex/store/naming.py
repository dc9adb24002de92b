"""One name for each chain, whatever the order in which files were read."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from fragindex.store import database
from fragindex.store.rows import Row

PREFERENCE = ("mmcif", "pdb")  # among copies with as many backbone atoms; a sequence alone comes last


class Claim(NamedTuple):
    """A chain that would have a certain name."""

    source: str
    relative: str
    format: str
    sequence: str
    shape: int
    atoms: int = 0


def settle(name: str, claims: Sequence[Claim]) -> list[str | None]:
    """None for a copy of another claim. Different chains get as much of their paths as tells them apart."""
    ranks = [PREFERENCE.index(c.format) if c.format in PREFERENCE else len(PREFERENCE) for c in claims]
    kept: dict[int, Claim] = {}
    seen: set[int | str] = set()
    for n in sorted(range(len(claims)), key=lambda n: (-claims[n].atoms, ranks[n], claims[n])):
        claim = claims[n]
        if claim.shape not in seen and not (claim.format == "fasta" and claim.sequence in seen):
            kept[n] = claim
            seen |= {claim.shape, claim.sequence}
    names = dict.fromkeys(kept, name)
    for level in range(4):
        counts = Counter(names.values())
        for place, (n, claim) in enumerate(kept.items(), 1):
            if counts[names[n]] > 1:
                path = (PurePosixPath(claim.relative).parent, claim.relative, claim.source.lstrip("/"), place)[level]
                names[n] = re.sub(r"[\s\x00-\x1f]", "_", str(PurePosixPath(str(path))) + "/").removeprefix("./") + name
    return [names.get(n) for n in range(len(claims))]


def settle_names(cursor: database.Connection, rivals: str, table: str, column: str) -> None:
    """Set a column of the rows that the view `rivals` lists."""
    rows = database.rows_of(cursor, f"FROM {rivals} ORDER BY own_name, place")
    settled: list[Row] = []
    for name, same in groupby(rows, lambda row: row["own_name"]):
        claims = {row["place"]: Claim(**{f: row[f] for f in Claim._fields if f in row}) for row in same}
        settled += ({"place": p, "name": n} for p, n in zip(claims, settle(name, list(claims.values())), strict=True))
    if settled:
        with database.registered(cursor, "settled", database.columns_of(settled)):
            cursor.execute(f"UPDATE {table} SET {column} = settled.name FROM settled WHERE {table}.rowid = place")
