-- A significant hit is one that is no chance, and not the query itself.

CREATE MACRO is_significant(evalue, query, target) AS evalue <= 0.01 AND target != query;
