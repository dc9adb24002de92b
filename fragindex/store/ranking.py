"""From the ranges that a search found to the columns of `hits`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fragindex.arrays import Flags, Integers

Columns = dict[str, Any]


def rows_in(columns: Columns) -> Iterator[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return (dict(zip(columns, values, strict=True)) for values in rows)


def stacked(pieces: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in (pieces[0] if pieces else ())}


def _matches(digests: Integers, known: Integers) -> tuple[Integers, Integers]:
    """Every pair of places that hold one digest. Chains that are stored alike share theirs."""
    order = np.argsort(known, kind="stable")
    firsts, ends = (np.searchsorted(known, digests, side, order) for side in ("left", "right"))
    rows = np.repeat(np.arange(len(digests)), ends - firsts)
    return rows, order[ends[rows] - (ends - firsts).cumsum()[rows] + np.arange(len(rows))]


def _changes(*keys: Integers) -> Flags:
    return np.any([np.diff(key, prepend=-1) != 0 for key in keys], axis=0)


def _latest(flags: Flags) -> Integers:
    """For each place, the last one so far that is flagged."""
    return np.flatnonzero(flags)[flags.cumsum() - 1]


def _figures(ranges: Columns) -> Columns:
    alnlen = ranges["qend"] - ranges["qstart"] + ranges["tend"] - ranges["tstart"] - ranges["pairs"]
    return {name: ranges[name] for name in ("number", "evalue", "score", "nident", "gapopen", "qend", "tend")} | {
        "bits": (ranges["nats"].astype(float) / np.log(2)).round(1),
        "prob": (0.5 + np.tanh(ranges["odds"].astype(float) / 2) / 2).round(3),
        "fident": (ranges["nident"] / alnlen).round(3),
        "alnlen": alnlen,
        "mismatch": ranges["pairs"] - ranges["nident"],
        "qstart": ranges["qstart"] + 1,
        "tstart": ranges["tstart"] + 1,
        "cigar": ranges["cigar"],
    }


def ranked(ranges: Columns, qlens: dict[int, int], targets: Sequence[tuple[str, int, int]]) -> Columns:
    """By query, then best target first, then a target's best range first. Ties go by name.

    `ranges` count residues from zero and name a target by its digest. `targets` are names, digests and lengths.
    """
    names, digests, lengths = zip(*sorted(targets), strict=True)
    rows, target = _matches(ranges["digest"], np.array(digests))
    order = np.lexsort(
        (ranges["tstart"][rows], ranges["qstart"][rows], -ranges["nats"][rows], target, ranges["number"][rows])
    )
    rows, target = rows[order], target[order]
    number = ranges["number"][rows]
    best = _latest(_changes(number, target))
    order = np.lexsort((-ranges["nats"][rows[best]], number))  # stable, and so by name and range after these
    rows, target, place = rows[order], target[order], (np.arange(len(rows)) - best)[order] + 1
    pairs = (place == 1).cumsum()
    return _figures({name: column[rows] for name, column in ranges.items()}) | {
        "target": np.array(names, object)[target],
        "rank": pairs - pairs[_latest(_changes(number))] + 1,
        "range": place,
        "qlen": np.array([qlens[one] for one in number.tolist()]),
        "tlen": np.array(lengths)[target],
    }
