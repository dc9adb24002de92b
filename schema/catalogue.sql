-- index.duckdb: what an index holds. A writer changes a copy and renames it into place.

CREATE TABLE facts (
    format INTEGER NOT NULL,
    id UUID NOT NULL,
    min_plddt DOUBLE NOT NULL,
    chains BIGINT NOT NULL,
    sequences BIGINT NOT NULL  -- distinct ones: the size that E-values refer to
);

-- Every file or archive member that was read, so that an update can pass over it.
CREATE TABLE files (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    member TEXT NOT NULL,
    stamp TEXT  -- its size, its time and the options that it was read with; NULL if it must be read again
);

CREATE TABLE skipped (
    source TEXT NOT NULL,
    chain TEXT,  -- NULL for the whole file
    reason TEXT NOT NULL
);

-- Every chain as it was read. Of the copies of one chain, as in two formats of an entry, just one has a name.
CREATE TABLE copies (
    name TEXT,
    entry TEXT NOT NULL,
    chain TEXT NOT NULL,
    description TEXT,
    sequence TEXT NOT NULL,
    length INTEGER NOT NULL,
    entity TEXT,
    organism TEXT,
    taxon BIGINT,
    method TEXT,
    resolution DOUBLE,
    plddt DOUBLE,  -- the mean, for predictions
    has_structure BOOLEAN NOT NULL,
    numbering TEXT NOT NULL,  -- the author's residue ids, in runs: '1..82 82A 83..120'
    stc FLOAT[] NOT NULL,
    source TEXT NOT NULL,
    digest BIGINT NOT NULL,  -- of all that a segment holds of it
    own_name TEXT NOT NULL,  -- before any path is added to tell it from another
    relative TEXT NOT NULL,  -- the path within the source
    format TEXT NOT NULL,
    shape BIGINT NOT NULL,  -- a digest of the sequence and the C-alphas
    kin BIGINT NOT NULL,  -- a digest of the sequence, or `shape` if the sequence is a mere placeholder
    atoms INTEGER NOT NULL  -- N, CA and C: the copy with the most gets the name
);

CREATE TABLE segments (
    segment TEXT NOT NULL,
    has_structure BOOLEAN NOT NULL,
    rows INTEGER NOT NULL,
    residues BIGINT NOT NULL,
    checksum BIGINT NOT NULL,  -- CRC-32 of the file
    crowds BLOB  -- int32 for each row: how many rows in use have its sequence; 0 if it is not in use
);

CREATE TABLE places (digest BIGINT NOT NULL, segment TEXT NOT NULL, row INTEGER NOT NULL);

-- Classifications as they were given, whether or not a chain has that name yet. A merge pins a label, or '' for
-- none, to a name and its `kin`, parted by a space, if the indexes had different chains of that name.
CREATE TABLE given_labels (name TEXT NOT NULL, label TEXT NOT NULL);
CREATE TABLE label_names (label TEXT NOT NULL, description TEXT NOT NULL);

-- These two follow from the labels of the chains that are there, and every commit works them out again.
CREATE TABLE lineages (label TEXT NOT NULL, superfamily TEXT NOT NULL, fold TEXT NOT NULL);

CREATE TABLE superfamilies (
    superfamily TEXT NOT NULL,
    description TEXT,
    members INTEGER NOT NULL,
    -- By STC profiles. NULL unless this superfamily and another have 25 members or more:
    tested INTEGER,  -- the members that the figures rest on; fewer than all in a very large index
    integrity DOUBLE,
    acc1 DOUBLE,
    acc3 DOUBLE
);

CREATE VIEW chains AS
SELECT * EXCLUDE (own_name, relative, format, shape, kin, atoms) FROM copies WHERE name IS NOT NULL;

-- A label that was given for a chain's own name holds after a path is added to that name.
CREATE VIEW labels AS
SELECT name, label, label_names.description
FROM (
    SELECT copies.name, nullif(coalesce(exact.label, pinned.label, own.label), '') AS label
    FROM copies
    LEFT JOIN given_labels AS exact ON exact.name = copies.name AND copies.name != copies.own_name
    LEFT JOIN given_labels AS pinned ON pinned.name = copies.own_name || ' ' || copies.kin
    LEFT JOIN given_labels AS own ON own.name = copies.own_name
)
LEFT JOIN label_names USING (label)
WHERE name IS NOT NULL AND label IS NOT NULL;
