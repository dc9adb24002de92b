-- Each query cut into the regions that its significant hits cover: the best range, then the best that lies mostly
-- outside those taken, and so on. A range may share a third of its own length, or of theirs, with each of them.

CREATE VIEW domain_hits AS
WITH RECURSIVE significant AS (
    SELECT run, query, target, rank, range, evalue, bits, prob, qstart, qend
    FROM hits
    WHERE is_significant(evalue, query, target)
), taken AS (
    SELECT run, query, NULL::TEXT AS target, NULL::INTEGER AS range, []::INTEGER[][] AS spans FROM queries
    UNION ALL
    SELECT run, query, significant.target, significant.range, list_append(spans, [qstart, qend])
    FROM taken JOIN significant USING (run, query)
    WHERE [
        span FOR span IN spans
        IF 3 * (least(qend, span[2]) - greatest(qstart, span[1])) > least(qend - qstart, span[2] - span[1])
    ] = []
    QUALIFY row_number() OVER (PARTITION BY run, query ORDER BY bits DESC, rank, significant.range) = 1
)
FROM significant SEMI JOIN taken USING (run, query, target, range);

CREATE VIEW domains AS
SELECT
    run,
    query,
    row_number() OVER (PARTITION BY run, query ORDER BY qstart) AS domain,
    residue_ids(numbering)[qstart] AS qfirst,
    residue_ids(numbering)[qend] AS qlast,
    superfamily,
    superfamilies.description,
    target,
    evalue,
    prob,
    qstart,
    qend
FROM domain_hits
JOIN queries USING (run, query)
LEFT JOIN labels ON labels.name = target
LEFT JOIN lineages USING (label)
LEFT JOIN superfamilies USING (superfamily)
ORDER BY run, number, qstart;
