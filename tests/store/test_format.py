"""Format 1, held fixed. A change that fails here needs a new format, and a way to open the old one."""

import zlib
from pathlib import Path

import duckdb
import numpy as np
import pytest

from fragindex import Index
from fragindex.encoded import NIBBLES, PLAIN
from fragindex.kernels.codes import pack
from fragindex.store import database
from fragindex.store.rows import chain_rows
from tests.store.made import rows

TABLES = dict(line.split(": ") for line in Path(__file__).with_name("format-1.txt").read_text().splitlines())
BLOBS = {
    "ca": bytes.fromhex("7801fbac9ffd0415d4956687a30206220000d4441561"),
    "n_and_c": bytes.fromhex("7801f3f6f6f6f1f1f106930c0c0c7036440442ca2201a01a241e820914a70a00001d880d7b"),
    "plddt": bytes.fromhex("78011310dad010b0475ddfcccecd970109000045a603bc"),
    "stc": bytes.fromhex("0000803e0000403f"),
}
ENCODING = {
    "encoding": "shape",
    "coding": 1,
    "codes": bytes(range(96)),
    "letters": bytes([0, 1, 2, 3, 4, 26]),
    "parts": bytes.fromhex("000000000600000005000000"),
    "keys": bytes(range(160)),
    "commonness": bytes.fromhex("0000c03f"),
}


def create(path, script, contents):
    """From the frozen tables alone."""
    with duckdb.connect(path) as connection:
        for name, columns in TABLES.items():
            if name.startswith(script):
                quoted = ", ".join('"{}" {}'.format(*column.split(" ", 1)) for column in columns.split(", "))
                connection.execute(f"CREATE TABLE {name.partition('.')[2]} ({quoted})")
        for table, row in contents.items():
            connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({'?,' * len(row)})", [*row.values()])
        if script == "catalogue":
            connection.execute("CREATE VIEW chains AS FROM copies WHERE name IS NOT NULL")


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format")
    (segment := folder / "segments" / "s.duckdb").parent.mkdir()
    bulk = {"backbones": {"digest": 7, "length": 6, **BLOBS}, "encodings": {"digest": 7, **ENCODING}}
    create(segment, "segment", bulk)
    sizes = {"rows": 1, "residues": 6, "checksum": zlib.crc32(segment.read_bytes()), "crowds": b"\1\0\0\0"}
    catalogue = {
        "facts": {"format": 1, "min_plddt": 60, "chains": 1, "sequences": 1},
        "copies": {"name": "x_A", "sequence": "ACDEFG", "numbering": "-1..1 1A 7..8", "digest": 7},
        "segments": {"segment": "s", "has_structure": True, **sizes},
        "places": {"digest": 7, "segment": "s", "row": 0},
    }
    create(folder / "index.duckdb", "catalogue", catalogue)
    return Index(folder)


@pytest.mark.parametrize("script", ["catalogue", "segment", "results"])
def test_the_tables_are_those_of_format_1(script):
    found = database.connect().execute(database.script(script))
    found.execute(
        """SELECT table_name, string_agg(column_name || ' ' || data_type, ', ' ORDER BY column_index)
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_name) GROUP BY table_name"""
    )
    tables = {f"{script}.{table}": columns for table, columns in found.fetchall()}
    assert tables == {name: columns for name, columns in TABLES.items() if name.startswith(script)}


def test_a_chain_of_format_1_is_read_and_written_alike(frozen):
    [chain], backbone = frozen.chains(), np.arange(54).reshape(6, 3, 3) * 1.25 - 20
    backbone[2, 0] = np.nan
    np.testing.assert_array_equal(chain.backbone, backbone)
    assert chain.residue_ids == ["-1", "0", "1", "1A", "7", "8"]
    assert chain.plddt.tolist() == [50, 60.25, 70, 80, 90, 99.5]
    copy, written = chain_rows(chain, b"", np.float32([0.25, 0.75]))
    assert (copy["numbering"], written["stc"]) == ("-1..1 1A 7..8", BLOBS["stc"])
    for name in ("ca", "n_and_c", "plddt"):
        assert zlib.decompress(written[name]) == zlib.decompress(BLOBS[name])


def test_an_encoding_of_format_1_is_mapped(frozen):
    shard = frozen.snapshot().shard(frozen.snapshot().segments[0], "shape")
    encoded = shard.encoded
    assert (encoded.coding, encoded.codes.shape, encoded.keys.shape) == (NIBBLES, (6, 16), (1, 160))
    assert (encoded.parts.tolist(), encoded.commonness.tolist()) == ([[0, 6, 5]], [1.5])
    assert (shard.stc.tolist(), shard.ca(0)[0].tolist()) == ([[0.25, 0.75]], [-16.25, -15, -13.75])


def test_class_bytes_are_packed_as_in_format_1():
    vectors = np.arange(0, 128, 4, dtype=np.uint8)[None]
    assert pack(vectors, PLAIN).tobytes() == vectors.tobytes()
    assert pack(vectors, NIBBLES).tobytes().hex() == "80809191a2a2b3b3c4c4d5d5e6e6f7f7"


def test_unchanged_files_are_stamped_as_in_format_1(small):
    [(source, stamp)] = rows(small, "SELECT source, stamp FROM files LIMIT 1")
    assert stamp == f"{Path(source).stat().st_size} {Path(source).stat().st_mtime_ns} 60 0"
