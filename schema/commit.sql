-- Applies a writer's waiting rows to a copy of the catalogue.

BEGIN;

UPDATE files SET source = new.target, path = new.path FROM memory.moved AS new WHERE files.source = new.source;
UPDATE skipped SET source = new.target FROM memory.moved AS new WHERE skipped.source = new.source;
UPDATE copies SET source = new.target, relative = new.relative FROM memory.moved AS new WHERE copies.source = new.source;

-- A file that can no longer be read, as in the middle of a download, keeps the chains that it gave before.
CREATE TEMP TABLE seen AS SELECT source FROM memory.files UNION SELECT source FROM memory.gone;
CREATE TEMP TABLE replaced AS
FROM seen EXCEPT SELECT source FROM memory.files ANTI JOIN memory.copies USING (source) WHERE stamp IS NULL;

-- A removed chain takes its nameless copies with it. Indexing their files again brings it back.
CREATE TEMP TABLE removed AS
SELECT other.rowid AS place, other.source
FROM copies AS named
SEMI JOIN memory.dropped USING (name)
JOIN copies AS other ON other.own_name = named.own_name
WHERE other.name = named.name
    OR other.name IS NULL AND (other.shape = named.shape OR other.format = 'fasta' AND other.sequence = named.sequence);

UPDATE files SET stamp = NULL
WHERE source IN (SELECT unnest([source, path]) FROM files WHERE source IN (SELECT source FROM removed));

CREATE TEMP TABLE touched AS
SELECT own_name FROM copies WHERE source IN (FROM replaced) OR rowid IN (SELECT place FROM removed)
UNION SELECT own_name FROM copies WHERE source IN (SELECT target FROM memory.moved)
UNION SELECT own_name FROM memory.copies;

DELETE FROM copies WHERE source IN (FROM replaced) OR rowid IN (SELECT place FROM removed);
DELETE FROM files WHERE source IN (FROM seen);
DELETE FROM skipped WHERE source IN (FROM seen);
INSERT INTO files FROM memory.files;
INSERT INTO skipped FROM memory.skipped;
UPDATE copies SET name = own_name WHERE own_name IN (FROM touched);
INSERT INTO copies SELECT * REPLACE (own_name AS name) FROM memory.copies;

DELETE FROM given_labels
WHERE name IN (SELECT name FROM memory.given_labels) OR split_part(name, ' ', 1) IN (SELECT name FROM memory.given_labels);
INSERT INTO given_labels FROM memory.given_labels;
DELETE FROM label_names WHERE label IN (SELECT label FROM memory.label_names);
INSERT INTO label_names FROM memory.label_names;
UPDATE facts SET min_plddt = new.min_plddt FROM memory.facts AS new;

COMMIT;

CREATE TEMP VIEW rival_claims AS
SELECT rowid AS place, own_name, source, relative, format, sequence, shape, atoms
FROM copies
WHERE own_name IN (SELECT own_name FROM copies SEMI JOIN touched USING (own_name) GROUP BY ALL HAVING count(*) > 1);

CREATE TEMP VIEW segment_use AS
SELECT segment, has_structure, rows, residues, count(used.digest) AS in_use
FROM segments JOIN places USING (segment) LEFT JOIN (SELECT DISTINCT digest FROM copies) AS used USING (digest)
GROUP BY ALL;
