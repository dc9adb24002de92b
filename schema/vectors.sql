-- What the index stores of a chain, as numbers. The variable `segment_files` lists the segments' paths.

CREATE MACRO stc_distance(one, other) AS list_distance(
    (SELECT stc_of.stc FROM (SELECT name AS stc_name, stc FROM chains) AS stc_of WHERE stc_name = one),
    (SELECT stc_of.stc FROM (SELECT name AS stc_name, stc FROM chains) AS stc_of WHERE stc_name = other)
);

CREATE MACRO blob_bytes(data) AS [('0x' || digits)::INTEGER FOR digits IN regexp_extract_all(hex(data), '..')];

-- The [class, byte] pairs in one residue's row of codes. Coding 0 has a byte for each class. Coding 1 has a nibble:
-- each 16 bytes hold 32 classes, the first 16 in the low halves. Coding 2 has 16 bits for each of the likeliest.
CREATE MACRO class_bytes(coding, bytes) AS CASE coding
    WHEN 0 THEN [[k, bytes[k + 1]] FOR k IN range(len(bytes))]
    WHEN 1 THEN [
        [k, ((bytes[k // 32 * 16 + k % 16 + 1] >> (k // 16 % 2 * 4)) & 15) * 8 + 4] FOR k IN range(2 * len(bytes))
    ]
    WHEN 2 THEN [[bytes[k + 1] * 2 + bytes[k] // 128, bytes[k] % 128] FOR k IN range(1, len(bytes), 2)]
END;

CREATE MACRO vectors(chain_name) AS TABLE
WITH stored AS (
    SELECT name, sequence, residue_ids(numbering) AS ids, encoding, coding, codes, blob_bytes(letters) AS letters
    FROM chains JOIN read_duckdb(getvariable('segment_files'), table_name = 'encodings') USING (digest)
    WHERE name = chain_name
), residues AS (
    SELECT
        name, encoding, position, ids[position] AS residue, sequence[position] AS amino_acid,
        letters[position] > 20 AS masked, octet_length(codes) // len(letters) AS width,
        class_bytes(coding, blob_bytes(codes[(position - 1) * width + 1:position * width])) AS pairs
    FROM stored, generate_series(1, len(letters)) AS places(position)
)
SELECT
    name, encoding, position, residue, amino_acid, masked, pair[1] AS class,
    pair[2] / sum(pair[2]) OVER one AS probability,
    pair[2] / sqrt(sum(pair[2] * pair[2]) OVER one) AS unit
FROM (SELECT * EXCLUDE (pairs), unnest(pairs) AS pair FROM residues)
WHERE pair[2] > 0
WINDOW one AS (PARTITION BY encoding, position)
ORDER BY encoding, position, class;
