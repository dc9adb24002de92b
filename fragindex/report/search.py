"""A run as a report."""

import logging
from collections.abc import Iterator

from fragindex.overview import overviews, verdicts
from fragindex.report.hits import hits_page
from fragindex.store.folding import folded_targets
from fragindex.store.run import Run

QUERIES, TARGETS = 2000, 2000  # at most; the second for each query
ROWS = 20_000  # shared among the queries, which keeps a page to some tens of megabytes


def search_report(run: Run, threads: int) -> Iterator[str]:
    found, facts = run.found(), run.rows("FROM runs")[0]
    most = min(ROWS // min(len(found), QUERIES), TARGETS)
    limits = [f"the first {QUERIES:,} of {len(found):,} queries"] if len(found) > QUERIES else []
    limits += [f"each query's best {most:,} distinct sequences"] if any(row["found"] > most for row in found) else []
    notes = [
        f"{facts['sequences']:,} distinct sequences searched in {facts['mode']} mode, up to an E-value of "
        f"{facts['evalue']:g}, on {facts['started']:%Y-%m-%d}"
        + (f", among the chains where {facts['condition']}." if facts["condition"] else ".")
    ]
    if limits:
        notes.append(f"The report holds {' and '.join(limits)}. A table holds every hit.")
        logging.getLogger("fragindex").info(notes[-1])
    asked = found[0]["query"] if len(found) == 1 else f"{len(found):,} queries"
    title = f"{facts['name'] or asked} against {run.snapshot.layout.folder.name}"
    sentences = verdicts(run, QUERIES)
    return hits_page(
        title, notes, run.problems(), overviews(run, threads, QUERIES, most), sentences, folded_targets(run)
    )
