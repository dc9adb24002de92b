"""A run's best targets, with those of one sequence folded into one, and the chains that it takes to draw them."""

from collections.abc import Iterator

from fragindex.arrays import Floats
from fragindex.chain import Chain
from fragindex.store import database
from fragindex.store.rows import FEWEST_LETTERS, chain_of
from fragindex.store.run import Run

SHOWN = "(query, target) IN (SELECT query, target FROM folded)"


def fold_targets(run: Run, queries: int, targets: int) -> None:
    """Fills `folded`, and so chooses the hits that are SHOWN. A domain's best target is shown whatever its rank."""
    crowded = any(row["found"] > targets for row in run.found()[:queries])
    best = "(query, target) IN (SELECT query, target FROM domain_hits)" if crowded else "false"
    run.knowing(*(("numbering", "significance", "domains") if crowded else ())).execute(
        f"""CREATE OR REPLACE TEMP TABLE folded AS
        SELECT query, arg_min(target, rank) AS target, list(target ORDER BY rank)[2:] AS others
        FROM hits JOIN targets USING (target)
        WHERE range = 1 AND query IN (SELECT query FROM queries WHERE query NOT NULL ORDER BY number LIMIT {queries})
        GROUP BY
            query, sequence, CASE WHEN length(list_distinct(split(sequence, ''))) < {FEWEST_LETTERS} THEN digest END
        QUALIFY row_number() OVER (PARTITION BY query ORDER BY min(rank)) <= {targets} OR bool_or({best})"""
    )


def folded_queries(run: Run, page: str) -> tuple[list[tuple[Chain, int]], dict[tuple[str, str], list[str]]]:
    """These queries with their counts of targets; and for each query and target, the others that it stands for."""
    queries = run.rows(f"FROM queries WHERE problem IS NULL AND number {page} ORDER BY number")
    rows = run.rows(f"SELECT folded.* FROM folded JOIN queries USING (query) WHERE number {page}")
    others = {(row["query"], row["target"]): row["others"] for row in rows}
    return [(chain_of(row["query"], row), row["found"]) for row in queries], others


def folded_targets(run: Run) -> Iterator[tuple[Chain, Floats]]:
    """With their C-alphas; there are none of a target that has changed in the index, or left it, since the run."""
    segments = {segment.segment: segment for segment in run.snapshot.segments}
    listed = """SELECT target, sequence, numbering, segment, row, ''::BLOB AS ca
        FROM targets SEMI JOIN folded USING (target) LEFT JOIN places USING (digest) ORDER BY target"""
    for row in database.rows_of(run.cursor, listed):
        chain, segment = chain_of(row["target"], row), segments.get(row["segment"])
        yield chain, run.snapshot.any_shard(segment).ca(row["row"]) if segment else chain.ca


def stored_targets(run: Run) -> tuple[Iterator[Chain], dict[str, tuple[str, str]]]:
    """The shown targets that the index still has, as it has them; and the path and member that each was read from."""
    rows = run.rows(
        """SELECT DISTINCT name, path, member
        FROM folded JOIN targets USING (target) JOIN chains ON name = target AND chains.digest = targets.digest
        JOIN files ON files.source = chains.source"""
    )
    files = {row["name"]: (row["path"], row["member"]) for row in rows}
    return run.snapshot.chains("name IN (SELECT unnest(?::TEXT[]))", [list(files)]), files
