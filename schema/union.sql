-- Several catalogues as one. Each view every_TABLE has the rows of all of them, numbered by `part` and `origin`.

CREATE VIEW facts AS SELECT * EXCLUDE (part, origin) FROM every_facts WHERE part = 0;
CREATE VIEW files AS SELECT * EXCLUDE (part, origin) FROM every_files;
CREATE VIEW skipped AS SELECT * EXCLUDE (part, origin) FROM every_skipped;
CREATE VIEW lineages AS SELECT DISTINCT * EXCLUDE (part, origin) FROM every_lineages;

-- What several parts hold is searched in the first of them. A copy of an index has the same segments.
CREATE VIEW segment_homes AS SELECT segment, min(part) AS part FROM every_segments GROUP BY segment;

CREATE VIEW segments AS
SELECT * EXCLUDE (part, origin) FROM every_segments SEMI JOIN segment_homes USING (segment, part) ORDER BY segment;

CREATE TABLE spare_places AS
SELECT part, origin FROM every_places QUALIFY row_number() OVER (PARTITION BY digest ORDER BY part) > 1;

CREATE VIEW places AS SELECT * EXCLUDE (part, origin) FROM every_places ANTI JOIN spare_places USING (part, origin);

-- A file that several parts know counts as the last of them has it.
CREATE TABLE old_sources AS
FROM (SELECT DISTINCT part, source FROM every_copies) QUALIFY part < max(part) OVER (PARTITION BY source);

CREATE VIEW kept_copies AS FROM every_copies ANTI JOIN old_sources USING (part, source);

-- The later part's label holds. But where one name stands for other sequences in other parts, each keeps its own.
CREATE TABLE pinned_labels AS
SELECT own_name || ' ' || kin AS name, max(coalesce(label, '')) AS label
FROM kept_copies LEFT JOIN every_labels USING (part, name)
WHERE own_name IN (
    SELECT own_name FROM kept_copies WHERE own_name IN (SELECT name FROM every_given_labels)
    GROUP BY own_name HAVING min(part) < max(part) AND min(kin) < max(kin)
)
GROUP BY ALL;

CREATE VIEW given_labels AS
SELECT name, arg_max(label, part) AS label FROM every_given_labels ANTI JOIN pinned_labels USING (name) GROUP BY name
UNION ALL FROM pinned_labels;

CREATE VIEW label_names AS SELECT label, arg_max(description, part) AS description FROM every_label_names GROUP BY label;

CREATE VIEW superfamilies AS
SELECT * EXCLUDE (part, origin) FROM every_superfamilies
QUALIFY row_number() OVER (PARTITION BY superfamily ORDER BY members DESC, part) = 1;

-- Chains that have one name in several parts are named anew.
CREATE TABLE claims AS
SELECT part, origin, name, own_name, source, relative, format, sequence, shape, atoms
FROM kept_copies
WHERE own_name IN (SELECT own_name FROM every_copies GROUP BY own_name HAVING min(part) < max(part))
ORDER BY part, origin;

CREATE VIEW rival_claims AS SELECT rowid AS place, * FROM claims;

CREATE VIEW copies AS
SELECT * EXCLUDE (part, origin, settled, rival) REPLACE (if(rival, settled, name) AS name)
FROM kept_copies LEFT JOIN (SELECT part, origin, name AS settled, true AS rival FROM claims) USING (part, origin);
