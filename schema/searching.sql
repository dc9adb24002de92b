-- What a search gathers before its queries are named.

CREATE TABLE asked AS SELECT * EXCLUDE (run), NULL::TEXT AS relative, NULL::TEXT AS format FROM queries LIMIT 0;

CREATE TABLE ranked AS SELECT 0 AS number, * EXCLUDE (run, query) FROM hits LIMIT 0;
