-- Common questions about runs. docs/sql.md explains each.

CREATE MACRO latest_run() AS (SELECT max(run) FROM runs);

CREATE MACRO run_number(which) AS (SELECT max(run) FROM runs WHERE which::TEXT IN (run::TEXT, runs.name));

CREATE VIEW significant_hits AS
SELECT
    hit_details.*,
    ours.superfamily AS qsuperfamily,
    theirs.superfamily AS tsuperfamily,
    ours.fold AS qfold,
    theirs.fold AS tfold
FROM hit_details
LEFT JOIN lineages AS ours ON ours.label = qlabel
LEFT JOIN lineages AS theirs ON theirs.label = tlabel
WHERE is_significant(evalue, query, target);

CREATE VIEW best_hits AS
FROM significant_hits
SEMI JOIN (SELECT run, query, min(rank) AS rank FROM significant_hits GROUP BY ALL) USING (run, query, rank)
WHERE range = 1;

CREATE VIEW reciprocal_best_hits AS
SELECT there.run, there.query, there.target, there.evalue, back.run AS back_run, back.evalue AS back_evalue
FROM best_hits AS there
JOIN best_hits AS back ON back.query = there.target AND back.target = there.query;

CREATE VIEW cross_fold_hits AS FROM significant_hits WHERE qfold != tfold;

CREATE VIEW hits_by_superfamily AS
WITH counted AS (
    SELECT
        run, tsuperfamily AS superfamily, count(DISTINCT query) AS queries, count(DISTINCT target) AS targets,
        count(*) AS hits, min(evalue) AS evalue
    FROM significant_hits
    WHERE range = 1
    GROUP BY ALL
)
SELECT counted.*, description FROM counted LEFT JOIN superfamilies USING (superfamily)
ORDER BY run, queries DESC, hits DESC, superfamily;

CREATE VIEW hits_by_organism AS
SELECT
    run, upper(taxname) AS organism, min(taxid) AS taxon, count(DISTINCT query) AS queries,
    count(DISTINCT target) AS targets, count(*) AS hits, min(evalue) AS evalue
FROM significant_hits
WHERE range = 1
GROUP BY ALL
ORDER BY run, queries DESC, hits DESC, organism;

CREATE VIEW queries_without_hits AS
SELECT run, coalesce(query, source) AS query, length(sequence) AS length, description, best_evalue, problem
FROM queries
ANTI JOIN significant_hits USING (run, query)
LEFT JOIN (SELECT run, query, min(evalue) AS best_evalue FROM hits WHERE target != query GROUP BY ALL) USING (run, query)
ORDER BY run, number;

CREATE MACRO compare_runs(one, other) AS TABLE
SELECT query, target, a.evalue AS evalue_a, b.evalue AS evalue_b, a.rank AS rank_a, b.rank AS rank_b
FROM (FROM hits WHERE range = 1 AND run = coalesce(run_number(one), error('there is no run ' || one))) AS a
FULL JOIN (FROM hits WHERE range = 1 AND run = coalesce(run_number(other), error('there is no run ' || other))) AS b
USING (query, target);

CREATE VIEW run_summaries AS
SELECT
    run, name, date_trunc('second', started) AS started, mode, evalue,
    (SELECT count(query) FROM queries WHERE queries.run = runs.run) AS queries,
    (SELECT count(*) FROM hits WHERE hits.run = runs.run AND range = 1) AS hits
FROM runs
ORDER BY run;
