-- Lists the superfamilies of `lineages` in a copy of the catalogue. Their statistics are filled in afterwards.

INSERT INTO superfamilies BY NAME
SELECT superfamily, any_value(label_names.description) AS description, count(*) AS members
FROM labels JOIN lineages USING (label) LEFT JOIN label_names ON label_names.label = superfamily
GROUP BY superfamily
ORDER BY superfamily;

-- Each superfamily's members in a shuffled order, which does not depend on the order of indexing.
CREATE TEMP VIEW drawn_members AS
SELECT name, superfamily, members, row_number() OVER (PARTITION BY superfamily ORDER BY md5_number(name)) AS draw
FROM labels JOIN lineages USING (label) JOIN superfamilies USING (superfamily);
