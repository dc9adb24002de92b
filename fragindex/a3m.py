"""A run's alignments as A3M, anchored on each query."""

from collections import defaultdict
from collections.abc import Iterator

from fragindex.cigar import anchored
from fragindex.store.run import Run

COLUMNS = ("query", "target", "evalue", "qstart", "qend", "qlen", "tstart", "tend", "cigar", "tseq", "tdescription")


def record(sequence: str, *header: str | None) -> str:
    return f">{' '.join(' '.join(filter(None, header)).replace(chr(0), ' ').split())}\n{sequence}\n"


def a3m(run: Run) -> Iterator[str]:
    """A NUL byte parts one query's alignment from the next, as in the files of MMseqs2 and ColabFold."""
    parting = ""
    for page in run.pages():
        records = defaultdict(list)
        hits = run.details(COLUMNS, f"qnumber {page}").fetchall()
        for query, target, evalue, qstart, qend, qlen, tstart, tend, cigar, tseq, description in hits:
            row = "-" * (qstart - 1) + anchored(tseq[tstart - 1 :], cigar) + "-" * (qlen - qend)
            records[query].append(record(row, f"{target}/{tstart}-{tend}", f"evalue={evalue:.3g}", description))
        for query in run.rows(f"FROM queries WHERE problem IS NULL AND number {page} ORDER BY number"):
            yield parting + record(query["sequence"], query["query"], query["description"])
            yield from records[query["query"]]
            parting = "\0"
