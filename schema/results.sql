-- results.duckdb: every search. It stands on its own, so a run keeps its meaning when the index changes.

CREATE TABLE results_format AS SELECT 1 AS format;

CREATE TABLE runs (
    run INTEGER NOT NULL DEFAULT 0,  -- from 1; 0 until it is recorded
    name TEXT,
    started TIMESTAMP NOT NULL,  -- UTC
    seconds DOUBLE,
    version TEXT NOT NULL,
    mode TEXT NOT NULL,
    prefilter TEXT,  -- NULL for the model's default
    evalue DOUBLE NOT NULL,
    max_hits BIGINT,
    condition TEXT,
    min_plddt DOUBLE NOT NULL,
    sequences BIGINT NOT NULL,  -- distinct ones searched
    others TEXT[]  -- the paths of the indexes that were searched with this one
);

CREATE TABLE queries (
    run INTEGER NOT NULL DEFAULT 0,
    query TEXT,
    number INTEGER NOT NULL,  -- in order of reading
    source TEXT,
    description TEXT,
    sequence TEXT,
    numbering TEXT,
    stc FLOAT[],
    ca BLOB,  -- packed as in a segment
    found INTEGER,  -- targets under the cut-off, before any were dropped for max_hits
    problem TEXT  -- why it could not be searched
);

-- The chains that were hit, as they were then.
CREATE TABLE targets (
    run INTEGER NOT NULL DEFAULT 0,
    target TEXT NOT NULL,
    source TEXT NOT NULL,
    description TEXT,
    organism TEXT,
    taxon BIGINT,
    sequence TEXT NOT NULL,
    numbering TEXT NOT NULL,
    stc FLOAT[] NOT NULL,
    digest BIGINT NOT NULL
);

-- A row for each aligned range. Positions count from 1 along the chain, and include both ends.
CREATE TABLE hits (
    run INTEGER NOT NULL DEFAULT 0,
    query TEXT NOT NULL,
    target TEXT NOT NULL,
    rank INTEGER NOT NULL,  -- of the target among the query's
    range INTEGER NOT NULL,  -- 1 for the pair's best
    evalue DOUBLE NOT NULL,
    bits DOUBLE NOT NULL,
    prob DOUBLE NOT NULL,
    score INTEGER NOT NULL,
    fident DOUBLE NOT NULL,
    nident INTEGER NOT NULL,
    alnlen INTEGER NOT NULL,
    mismatch INTEGER NOT NULL,
    gapopen INTEGER NOT NULL,
    qstart INTEGER NOT NULL,
    qend INTEGER NOT NULL,
    qlen INTEGER NOT NULL,
    tstart INTEGER NOT NULL,
    tend INTEGER NOT NULL,
    tlen INTEGER NOT NULL,
    cigar TEXT NOT NULL,
    -- NULL unless they were asked for, and both sides have coordinates:
    qtmscore DOUBLE,
    ttmscore DOUBLE,
    alntmscore DOUBLE,
    rmsd DOUBLE,
    lddt DOUBLE,
    u DOUBLE[],
    t DOUBLE[]
);

-- What `fragindex evaluate` measured. A method is 'stc', 'composition', 'profile' or 'search'.
CREATE TABLE evaluations (
    evaluation INTEGER NOT NULL DEFAULT 0,  -- from 1; 0 until it is recorded
    started TIMESTAMP NOT NULL,  -- UTC
    seconds DOUBLE NOT NULL,
    version TEXT NOT NULL,
    mode TEXT NOT NULL,
    labelled BIGINT NOT NULL,
    compared BIGINT NOT NULL,  -- labelled chains whose profiles were compared pair by pair
    queries BIGINT NOT NULL,  -- those that were searched for
    min_members INTEGER NOT NULL
);

CREATE TABLE accuracy (
    evaluation INTEGER NOT NULL DEFAULT 0,
    method TEXT NOT NULL,
    auc_fold DOUBLE,
    auc_superfamily DOUBLE,
    percentile DOUBLE,  -- the mean rank of the pairs of one superfamily among all pairs, from 0 to 100
    acc1 DOUBLE,  -- over the tested members of all large superfamilies
    acc3 DOUBLE,
    -- For the search, the mean share of a query's relatives at each level that rank above its first false hit:
    sensitivity_family DOUBLE,
    sensitivity_superfamily DOUBLE,
    sensitivity_fold DOUBLE
);

CREATE TABLE superfamily_accuracy (
    evaluation INTEGER NOT NULL DEFAULT 0,
    method TEXT NOT NULL,
    superfamily TEXT NOT NULL,
    description TEXT,
    members INTEGER NOT NULL,
    tested INTEGER NOT NULL,
    integrity DOUBLE NOT NULL,
    acc1 DOUBLE NOT NULL,
    acc3 DOUBLE NOT NULL
);

CREATE TABLE prefilter_recall (
    evaluation INTEGER NOT NULL DEFAULT 0,
    prefilter TEXT NOT NULL,
    share DOUBLE NOT NULL,  -- of the index that is taken as candidates
    superfamily DOUBLE,  -- the mean share of a query's superfamily that is among them
    fold DOUBLE
);

CREATE TABLE calibration (
    evaluation INTEGER NOT NULL DEFAULT 0,
    evalue DOUBLE NOT NULL,
    false_hits DOUBLE NOT NULL  -- for each query, at that E-value or less
);

CREATE TABLE curves (
    evaluation INTEGER NOT NULL DEFAULT 0,
    method TEXT NOT NULL,
    level TEXT NOT NULL,
    false_rate DOUBLE NOT NULL,
    true_rate DOUBLE NOT NULL
);
