-- clusters.parquet: the latest clustering, a row for each chain.

CREATE TABLE clusters (
    representative TEXT NOT NULL,
    member TEXT NOT NULL,
    size INTEGER NOT NULL,
    -- The options that it was made with:
    evalue DOUBLE NOT NULL,
    coverage DOUBLE NOT NULL,
    tmscore DOUBLE NOT NULL,
    mode TEXT NOT NULL,
    condition TEXT
);
