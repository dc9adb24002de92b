-- Turns what a search gathered into a run's tables. A copy of another query has neither a name nor a problem.

INSERT INTO queries BY NAME SELECT * EXCLUDE (relative, format) FROM asked WHERE query NOT NULL OR problem NOT NULL;

INSERT INTO hits BY NAME
SELECT query, ranked.* EXCLUDE (number) FROM ranked JOIN queries USING (number) ORDER BY number, rank, range;

INSERT INTO targets BY NAME
SELECT name AS target, source, description, organism, taxon, sequence, numbering, stc, digest
FROM chains
WHERE name IN (SELECT target FROM hits);

DROP TABLE ranked;
DROP TABLE asked;
