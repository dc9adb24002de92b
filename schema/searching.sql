-- What a search gathers before its queries are named and its hits ranked.

CREATE TABLE asked AS
SELECT * EXCLUDE (run, found, problem), NULL::TEXT AS relative, NULL::TEXT AS format FROM queries LIMIT 0;

CREATE VIEW rival_queries AS
SELECT rowid AS place, query AS own_name, source, relative, format, sequence, hash(sequence, ca) AS shape
FROM asked
WHERE query IN (SELECT query FROM asked GROUP BY query HAVING count(*) > 1);

-- Residues count from zero here, and ends are exclusive.
CREATE TABLE ranges (
    number INTEGER, digest BIGINT, nats DOUBLE, evalue DOUBLE, odds FLOAT, cigar TEXT, qstart INTEGER, qend INTEGER,
    tstart INTEGER, tend INTEGER, score INTEGER, pairs INTEGER, nident INTEGER, gapopen INTEGER
);
