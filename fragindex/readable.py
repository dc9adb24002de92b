"""An alignment laid out for reading."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

import numpy as np

from fragindex.chain import Chain
from fragindex.cigar import gapped, path_of
from fragindex.hits import Hit

WIDTH = 60  # columns a block
CLOSE = 5.0  # Å


def _marks(query: Chain, target: Chain, hit: Hit) -> Iterator[str]:
    """One for each aligned pair."""
    path = path_of(hit.cigar, hit.qstart, hit.tstart)
    close = np.zeros(len(path), bool)
    if hit.motion:
        motion = np.array(hit.motion)
        placed = target.ca[path[:, 1]] @ motion[:, :3].T + motion[:, 3]
        close = np.linalg.norm(placed - query.ca[path[:, 0]], axis=1) < CLOSE
    for (a, b), near in zip(path, close, strict=True):
        yield "|" if query.sequence[a] == target.sequence[b] != "X" else ":" if near else " "


def _row(name: str, chain: Chain, start: int, cigar: str, gap: str) -> list[str]:
    letters, ids = (gapped(values[start - 1 :], cigar, gap) for values in (chain.sequence, chain.residue_ids))
    lines = []
    for at in range(0, len(letters), WIDTH):
        known = [one for one in ids[at : at + WIDTH] if one != "-"] or [""]
        lines.append(f"{name:6}{known[0]:>6} {''.join(letters[at : at + WIDTH])} {known[-1]}")
    return lines


def _blocks(query: Chain, target: Chain, hit: Hit) -> Iterator[str]:
    ours, theirs = _row("query", query, hit.qstart, hit.cigar, "D"), _row("target", target, hit.tstart, hit.cigar, "I")
    marks = "".join(gapped(_marks(query, target, hit), hit.cigar.replace("D", "I"), "I")).replace("-", " ")
    for n, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        yield f"{a}\n{(' ' * 13 + marks[n * WIDTH : (n + 1) * WIDTH]).rstrip()}\n{b}"


def _scores(hit: Hit, ranges: int) -> str:
    lines = [f"Range {hit.range} of {ranges}"] if ranges > 1 else []
    identity = f"{hit.fident:.0%} identical in {hit.alnlen} columns"
    lines.append(f"bits {hit.bits}, P-value {hit.evalue:.2g}, prob {hit.prob:.2f}, {identity}")
    if hit.rmsd is not None:
        lines.append(
            f"TM-score {hit.qtmscore:.3f} by query, {hit.ttmscore:.3f} by target, {hit.alntmscore:.3f} by alignment"
        )
        lines.append(f"RMSD {hit.rmsd:.2f} Å, lDDT {hit.lddt:.3f}")
    return "\n".join(lines)


def readable(query: Chain, target: Chain, ranges: Sequence[Hit]) -> str:
    sides = (("query", query), ("target", target))
    about = (
        f"{side:7}{c.name}, {len(c)} residues  {shorten(c.description or '', 40, placeholder='…')}" for side, c in sides
    )
    parts = ["\n".join(line.rstrip() for line in about)]
    for hit in ranges:
        parts += [_scores(hit, len(ranges)), *_blocks(query, target, hit)]
    return "\n\n".join([*parts, "| identical" + (f"   : others within {CLOSE:g} Å" if ranges[0].motion else "")])
