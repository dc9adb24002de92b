-- Every column that a table of hits can have.

-- One row of an alignment: `residues` from its first aligned one on, with gaps where the CIGAR has `gap`.
CREATE MACRO gapped(residues, cigar, gap) AS list_reduce(
    [[step] FOR step IN regexp_extract_all(cigar, '\d+[MID]')],
    lambda done, step: CASE WHEN step[1][-1] = gap
        THEN [done[1] || repeat('-', step[1][:-2]::INTEGER), done[2]]
        ELSE [done[1] || done[2][:step[1][:-2]::INTEGER], done[2][step[1][:-2]::INTEGER + 1:]]
    END,
    ['', residues]
)[1];

CREATE VIEW hit_details AS
SELECT
    hits.*,
    round(100 * fident, 1) AS pident,
    round((qend - qstart + 1) / qlen, 3) AS qcov,
    round((tend - tstart + 1) / tlen, 3) AS tcov,
    gapped(queries.sequence[qstart:qend], cigar, 'D') AS qaln,
    gapped(targets.sequence[tstart:tend], cigar, 'I') AS taln,
    queries.sequence AS qseq,
    targets.sequence AS tseq,
    residue_ids(queries.numbering)[qstart] AS qfirst,
    residue_ids(queries.numbering)[qend] AS qlast,
    residue_ids(targets.numbering)[tstart] AS tfirst,
    residue_ids(targets.numbering)[tend] AS tlast,
    ours.label AS qlabel,
    theirs.label AS tlabel,
    theirs.description AS tlabelname,
    queries.description AS qdescription,
    targets.description AS tdescription,
    concat_ws(' ', query, queries.description) AS qheader,
    concat_ws(' ', target, targets.description) AS theader,
    targets.organism AS taxname,
    targets.taxon AS taxid,
    round(list_distance(queries.stc, targets.stc)::DOUBLE, 4) AS stcdistance,
    queries.number AS qnumber
FROM hits
JOIN queries USING (run, query)
JOIN targets USING (run, target)
LEFT JOIN labels AS ours ON ours.name = query
LEFT JOIN labels AS theirs ON theirs.name = target;
