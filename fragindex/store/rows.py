"""A chain as rows of the catalogue and of a segment, and back again."""

import hashlib
import re
import zlib
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from fragindex.arrays import Floats, Integers
from fragindex.chain import Chain
from fragindex.encoded import Encoded

Row = dict[str, Any]
METADATA = ("entry", "chain", "description", "sequence", "entity", "organism", "taxon", "method", "resolution")
FEWEST_LETTERS = 4  # a sequence with fewer kinds, like the glycines of a designed backbone, is a placeholder


@dataclass
class Batch:
    """Rows for the tables of these names. Whatever the index held of a source in `files` is replaced."""

    files: list[Row] = field(default_factory=list)
    copies: list[Row] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)
    backbones: list[Row] = field(default_factory=list)
    encodings: list[Row] = field(default_factory=list)
    whole: bool = True  # false if the last file's other chains are still to come


def _pack(values: Integers) -> bytes:
    """With the numbers' like bytes side by side, which deflate well."""
    zigzag = (values << 1 ^ values >> 31).astype("<i4")
    return zlib.compress(zigzag.reshape(-1).view(np.uint8).reshape(-1, 4).T.tobytes(), 1)


def _unpack(blob: bytes) -> Integers:
    zigzag = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(4, -1).T.copy().view("<i4").reshape(-1)
    return zigzag >> 1 ^ -(zigzag & 1)


def _thousandths(values: Floats) -> Integers:
    return np.rint(np.multiply(values, 1000, dtype=np.float64)).astype(np.int32)


def pack_ca(chain: Chain) -> bytes:
    if chain.backbone is None:
        return b""
    steps = _thousandths(chain.backbone[:, 1])
    steps[1:] -= steps[:-1].copy()
    return _pack(steps)


def unpack_ca(blob: bytes) -> Floats:
    return (_unpack(blob).reshape(-1, 3).cumsum(0) / 1000 if blob else np.empty((0, 3))).astype(np.float32)


def _pack_arms(backbone: Floats | None) -> bytes:
    """N and C from their C-alpha; zero if missing."""
    if backbone is None or (missing := np.isnan(backbone[:, ::2])).all():
        return b""
    ca = backbone[:, 1:2]
    return _pack(_thousandths(np.where(missing, ca, backbone[:, ::2])) - _thousandths(ca))


def _unpack_backbone(ca: Floats, blob: bytes) -> Floats:
    backbone = np.full((len(ca), 3, 3), np.nan, np.float32)
    backbone[:, 1] = ca
    if blob:
        arms = _unpack(blob).reshape(-1, 2, 3)
        backbone[:, ::2] = np.where(arms.any(2, keepdims=True), (arms + _thousandths(ca)[:, None]) / 1000, np.nan)
    return backbone


def numbering_of(chain: Chain) -> str:
    """Residue ids, with each run of plain numbers as FIRST..LAST."""
    numbers = chain.author_numbers
    breaks = numbers[1:] - numbers[:-1] != 1
    if chain.insertions:
        coded = np.array([code != " " for code in chain.insertions])
        breaks |= coded[1:] | coded[:-1]
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(numbers)]
    return " ".join(
        f"{numbers[a]}..{numbers[b - 1]}" if b - a > 1 else f"{numbers[a]}{chain.insertions[a:b].strip()}"
        for a, b in pairwise(edges)
    )


def _numbers(numbering: str) -> tuple[Integers, str]:
    numbers: list[int] = []
    codes = ""
    for first, last, code in re.findall(r"(-?\d+)(?:\.\.(-?\d+))?(\S?)", numbering):
        run = range(int(first), int(last or first) + 1)
        numbers += run
        codes += code or " " * len(run)
    return np.array(numbers, np.int32), codes if codes.strip() else ""


def _digest(*pieces: bytes) -> int:
    return int.from_bytes(hashlib.sha256(b"|".join(pieces)).digest()[:8], "little", signed=True)


def shape_of(chain: Chain, ca: bytes | None = None) -> int:
    """What the copies of one chain share. `ca` saves packing its C-alphas again."""
    return _digest(chain.sequence.encode(), pack_ca(chain) if ca is None else ca)


def chain_rows(chain: Chain, letters: bytes, stc: Floats) -> tuple[Row, Row]:
    """For `copies` and for `backbones`. `letters` are those that may be aligned."""
    sequence, ca, arms = chain.sequence.encode(), pack_ca(chain), _pack_arms(chain.backbone)
    plddt = b"" if chain.plddt is None else _pack(np.rint(chain.plddt * 100).astype(np.int32))
    digest, shape = _digest(sequence, ca, arms, plddt, letters), shape_of(chain, ca)
    copy = {name: getattr(chain, name) for name in METADATA} | {
        "own_name": chain.name,
        "length": len(chain),
        "plddt": None if chain.plddt is None else round(float(chain.plddt.mean()), 2),
        "has_structure": chain.backbone is not None,
        "numbering": numbering_of(chain),
        "stc": stc,
        "digest": digest,
        "shape": shape,
        "atoms": 0 if chain.backbone is None else int(np.isfinite(chain.backbone[..., 0]).sum()),
        "kin": _digest(sequence) if len(set(chain.sequence)) >= FEWEST_LETTERS else shape,
    }
    return copy, {
        "digest": digest,
        "length": len(chain),
        "ca": ca,
        "n_and_c": arms,
        "plddt": plddt,
        "stc": stc.tobytes(),
    }


def encoding_row(digest: int, encoding: str, encoded: Encoded) -> Row:
    arrays = {name: getattr(encoded, name).tobytes() for name in ("codes", "letters", "parts", "keys", "commonness")}
    return {"digest": digest, "encoding": encoding, "coding": encoded.coding, **arrays}


def chain_of(name: str, row: Row) -> Chain:
    """From whichever columns of `copies` and `backbones` the row has."""
    numbers, insertions = _numbers(row["numbering"])
    return Chain(
        name,
        backbone=_unpack_backbone(unpack_ca(row["ca"]), row.get("n_and_c", b"")) if row["ca"] else None,
        numbers=numbers,
        insertions=insertions,
        plddt=(_unpack(row["plddt"]) / 100).astype(np.float32) if row.get("plddt") else None,
        **{name: row[name] for name in METADATA if name in row},
    )


def query_row(number: int, chain: Chain, stc: Floats) -> Row:
    facts = {"query": chain.name, "description": chain.description, "sequence": chain.sequence}
    return {"number": number, **facts, "numbering": numbering_of(chain), "stc": stc, "ca": pack_ca(chain)}
