-- Each query's likeliest superfamily: that of its best labelled hit but itself, or 'none' if no such hit is significant.
-- There are no rows for an index without labels.

CREATE VIEW assignments AS
WITH best AS (
    SELECT run, query, target, evalue, prob, superfamily
    FROM hits JOIN labels ON labels.name = target JOIN lineages USING (label)
    WHERE range = 1 AND is_significant(evalue, query, target)
    QUALIFY row_number() OVER (PARTITION BY run, query ORDER BY rank) = 1
), latest AS (
    FROM superfamily_accuracy
    WHERE method = 'search' AND evaluation = (SELECT max(evaluation) FROM superfamily_accuracy WHERE method = 'search')
)
SELECT
    run,
    query,
    coalesce(superfamily, 'none') AS superfamily,
    superfamilies.description,
    evalue,
    superfamilies.integrity,  -- these three are the STC profiles'
    superfamilies.acc1,
    superfamilies.acc3,
    latest.integrity AS search_integrity,  -- these the full search's, once `fragindex evaluate` has run
    latest.acc1 AS search_acc1,
    latest.acc3 AS search_acc3,
    latest.tested AS search_tested,
    superfamilies.members,
    target,
    prob,
    queries.number AS qnumber
FROM queries
LEFT JOIN best USING (run, query)
LEFT JOIN superfamilies USING (superfamily)
LEFT JOIN latest USING (superfamily)
WHERE problem IS NULL AND EXISTS (FROM lineages)
ORDER BY run, qnumber;
