-- segments/*.duckdb: the bulk of some chains. A segment never changes once the catalogue lists it.
-- Arrays are little-endian; docs/storage.md gives their layouts.

CREATE TABLE backbones (
    digest BIGINT NOT NULL,
    length INTEGER NOT NULL,
    ca BLOB NOT NULL USING COMPRESSION uncompressed,
    n_and_c BLOB NOT NULL USING COMPRESSION uncompressed,
    plddt BLOB NOT NULL USING COMPRESSION uncompressed,
    stc BLOB NOT NULL USING COMPRESSION uncompressed
);

-- For each encoding, a row for each row of `backbones`, in the same order.
CREATE TABLE encodings (
    digest BIGINT NOT NULL,
    encoding TEXT NOT NULL,
    coding TINYINT NOT NULL,
    codes BLOB NOT NULL USING COMPRESSION uncompressed,
    letters BLOB NOT NULL USING COMPRESSION uncompressed,
    parts BLOB NOT NULL USING COMPRESSION uncompressed,
    keys BLOB NOT NULL USING COMPRESSION uncompressed,
    commonness BLOB NOT NULL USING COMPRESSION uncompressed
);
