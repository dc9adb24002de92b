-- Turns the ranges that a search found into hits. A range names its target by digest, which chains may share.

INSERT INTO queries BY NAME SELECT * EXCLUDE (relative, format) FROM asked WHERE query IS NOT NULL;

INSERT INTO targets BY NAME
SELECT name AS target, source, description, organism, taxon, sequence, numbering, stc, digest
FROM chosen_chains
WHERE digest IN (SELECT digest FROM ranges);

INSERT INTO hits BY NAME
WITH pairs AS (
    SELECT
        ranges.*, query, target, length(queries.sequence) AS qlen, length(targets.sequence) AS tlen,
        qend - qstart + tend - tstart - pairs AS alnlen,
        max(nats) OVER (PARTITION BY number, target) AS best
    FROM ranges JOIN queries USING (number) JOIN targets USING (digest)
)
SELECT
    query, target, evalue, score, nident, alnlen, gapopen, qend, qlen, tend, tlen, cigar,
    dense_rank() OVER (PARTITION BY number ORDER BY best DESC, target) AS rank,
    row_number() OVER (PARTITION BY number, target ORDER BY nats DESC, qstart, tstart) AS range,
    round(nats / ln(2), 1) AS bits,
    round(1 / (1 + exp(-odds::DOUBLE)), 3) AS prob,
    round(nident / alnlen, 3) AS fident,
    pairs - nident AS mismatch,
    qstart + 1 AS qstart,
    tstart + 1 AS tstart
FROM pairs
ORDER BY number, rank, range;

UPDATE queries SET found = coalesce((SELECT max(rank) FROM hits WHERE hits.query = queries.query), 0)
WHERE problem IS NULL;

DROP TABLE ranges;
DROP TABLE asked;
