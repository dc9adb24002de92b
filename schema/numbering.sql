-- The author's id of each residue of a chain, from its `numbering`.

CREATE MACRO residue_ids(numbering) AS flatten([
    CASE WHEN contains(piece, '..')
        THEN generate_series(split_part(piece, '..', 1)::BIGINT, split_part(piece, '..', 2)::BIGINT)::TEXT[]
        ELSE [piece]
    END
    FOR piece IN string_split(numbering, ' ')
]);
