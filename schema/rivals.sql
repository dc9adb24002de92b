-- The queries that share a name.

CREATE VIEW rival_queries AS
SELECT rowid AS place, query AS own_name, source, relative, format, sequence, hash(sequence, ca) AS shape
FROM asked
WHERE query IN (SELECT query FROM asked GROUP BY query HAVING count(*) > 1);
