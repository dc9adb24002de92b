"""A query's hits as a person first wants to see them: the best few, with targets of one sequence folded into one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fragindex.chain import Chain
from fragindex.hits import Assignment, Domain, Hit
from fragindex.search.measuring import measure_hits
from fragindex.store import analytics
from fragindex.store.folding import SHOWN, fold_targets, folded_queries
from fragindex.store.run import Run

HEADINGS = ("target", "E-value", "prob", "TM", "id%", "query", "target", "")


@dataclass(frozen=True)
class Line(Hit):
    qfirst: str
    qlast: str
    tfirst: str
    tlast: str
    tlabelname: str | None
    taxname: str | None
    others: list[str]  # further targets with this one's sequence

    def cells(self) -> list[str]:
        """Under HEADINGS. A further range leaves out what its first has said."""
        name = self.target + (f" +{len(self.others)}" if self.others else "")
        about = " ".join(filter(None, (self.tlabel, self.tdescription or self.tlabelname)))
        return [
            name if self.range == 1 else f"  range {self.range}",
            f"{self.evalue:.2g}",
            f"{self.prob:.2f}",
            "" if self.alntmscore is None else f"{self.alntmscore:.2f}",
            f"{self.fident * 100:.0f}",
            f"{self.qfirst}-{self.qlast}",
            f"{self.tfirst}-{self.tlast}",
            about if self.range == 1 else "",
        ]


@dataclass(frozen=True)
class Overview:
    query: Chain
    found: int
    lines: list[Line]

    @property
    def hidden(self) -> int:
        """Targets that no line stands for."""
        return self.found - sum(1 + len(line.others) for line in self.lines if line.range == 1)

    @property
    def summary(self) -> str:
        return f"{len(self.query):,} residues, {self.found:,} hit{'' if self.found == 1 else 's'}"


def _overviews(run: Run, targets: int) -> Iterator[Overview]:
    names = Line.names()[:-1]
    for page in run.pages(targets):
        queries, others = folded_queries(run, page)
        lines = defaultdict(list)
        for row in run.details(names, f"{SHOWN} AND qnumber {page}").fetchall():
            lines[row[0]].append(Line.of(dict(zip(names, row, strict=True), others=others[row[:2]])))
        yield from (Overview(query, found, lines[query.name]) for query, found in queries)


def overviews(run: Run, threads: int, queries: int, targets: int) -> Iterator[Overview]:
    fold_targets(run, queries, targets)
    measure_hits(run, threads, SHOWN)
    return islice(_overviews(run, targets), queries)


def verdicts(run: Run, queries: int) -> dict[str, list[str]]:
    """In a labelled index, sentences for each query: its likeliest superfamily, and its domains' if it has several."""
    sentences = {row["query"]: [str(Assignment.of(row))] for row in analytics.assignments(run, queries)}
    domains = defaultdict(list)
    for row in analytics.domains(run) if sentences else ():
        domains[row["query"]].append(str(Domain.of(row)))
    return {query: first + (domains[query] if len(domains[query]) > 1 else []) for query, first in sentences.items()}
