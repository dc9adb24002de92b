"""Two chains aligned, with no index."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np

from fragindex.a3m import record
from fragindex.chain import Chain
from fragindex.cigar import gapped, path_of
from fragindex.columns import ALIGNMENT_FORMATS, format_of
from fragindex.errors import InputError
from fragindex.hits import Hit
from fragindex.models.loading import load_model, model_folder
from fragindex.overview import Line, Overview
from fragindex.readable import readable
from fragindex.readers.items import Item
from fragindex.readers.superposed import write_superposed
from fragindex.search.measuring import geometry_of
from fragindex.search.options import MIN_PLDDT, SearchOptions
from fragindex.search.queries import gather
from fragindex.store.ranking import Columns, ranked, rows_in
from fragindex.store.tables import check_destination, replacing, write_text

Side = list[tuple[Chain, Item | None]]


@dataclass(frozen=True, repr=False)
class Alignment:
    query: Chain
    target: Chain
    ranges: list[Hit]  # the best first
    items: tuple[Item | None, Item | None] = (None, None)  # the files that the chains came from

    def rows(self, hit: Hit) -> tuple[str, str]:
        """The query's and the target's aligned residues in one of the ranges, with gaps."""
        ours, theirs = self.query.sequence[hit.qstart - 1 :], self.target.sequence[hit.tstart - 1 :]
        return "".join(gapped(ours, hit.cigar, "D")), "".join(gapped(theirs, hit.cigar, "I"))

    def fasta(self) -> str:
        """Two records for each range."""
        return "".join(
            record(row, f"{chain.name}/{start}-{end}", chain.description)
            for hit in self.ranges
            for row, chain, start, end in zip(
                self.rows(hit), (self.query, self.target), (hit.qstart, hit.tstart), (hit.qend, hit.tend), strict=True
            )
        )

    def write(self, path: str | os.PathLike[str]) -> None:
        """As the suffix says: FASTA, a report, or the target superposed by the best range."""
        format = format_of(path := Path(path), ALIGNMENT_FORMATS)
        check_destination(path, [item.path for item in self.items if item])
        if format in ("pdb", "cif"):
            self._write_target(path)
        else:
            write_text(self._report() if format == "html" else [self.fasta()], path)

    def _write_target(self, path: Path) -> None:
        if (motion := self.ranges[0].motion) is None:
            raise InputError(f"{path}: there is no superposition to write, as one side is a sequence alone.")
        with replacing(path) as draft:
            all_atoms = write_superposed(self.target, self.items[1], np.array(motion), draft)
        atoms = "all its atoms" if all_atoms else "its backbone alone, as no file holds the rest"
        logging.getLogger("fragindex").info("%s has %s superposed, with %s.", path, self.target.name, atoms)

    def _report(self) -> Iterator[str]:
        from fragindex.report.hits import hits_page

        ours, theirs = self.query.residue_ids, self.target.residue_ids
        lines = [
            Line.of(
                vars(hit)
                | {"qfirst": ours[hit.qstart - 1], "qlast": ours[hit.qend - 1], "others": []}
                | {"tfirst": theirs[hit.tstart - 1], "tlast": theirs[hit.tend - 1]}
            )
            for hit in self.ranges
        ]
        title, notes = f"{self.query.name} and {self.target.name}", ["E-values are for a search of one sequence."]
        return hits_page(title, notes, [], [Overview(self.query, 1, lines)], {}, [(self.target, self.target.ca)])

    def __str__(self) -> str:
        return readable(self.query, self.target, self.ranges)

    def __repr__(self) -> str:
        return f"<Alignment of {self.query.name} and {self.target.name}: {self.ranges[0].bits} bits>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def _side(value: object, stem: str, usable: Callable[[Chain], object]) -> Side:
    chains, problems = [], []
    for given in gather(value, None, stem):
        try:
            if given.chain is None:
                raise InputError(given.problem)
            usable(given.chain)
            chains.append((given.chain, given.item))
        except InputError as error:
            problems.append(f"{given.chain.name if given.chain else given.source}: {error}")
    if not chains:
        raise InputError(problems[0] if problems else f"No {stem} was given.")
    for problem in problems:
        logging.getLogger("fragindex").info("Skipped %s", problem)
    return chains


def _hits(query: Chain, target: Chain, ranges: Columns) -> list[Hit]:
    columns = ranked(ranges, {ranges["number"][0]: len(query)}, [(target.name, ranges["digest"][0], len(target))])
    hits = []
    for row in rows_in(columns):
        row |= {"query": query.name, "tdescription": target.description}
        if len(query.ca) and len(target.ca):
            row |= geometry_of(query.ca, target.ca, path_of(row["cigar"], row["qstart"], row["tstart"]))
        hits.append(Hit.of(row))
    return hits


def align(
    query: object,
    target: object,
    *,
    mode: str = "combined",
    model: str | os.PathLike[str] = "context",
    min_plddt: float = MIN_PLDDT,
) -> Alignment:
    """Each side is anything that a search takes as a query. Of several chains, the pair that aligns best is taken."""
    from fragindex.search.pairs import search_among

    options, loaded = SearchOptions(mode, min_plddt=min_plddt), load_model(model_folder(os.fspath(model)))
    ours, theirs = (
        _side(value, stem, lambda chain: loaded.letters(chain, min_plddt))
        for value, stem in ((query, "query"), (target, "target"))
    )
    ranges = search_among(loaded, [chain for chain, _ in ours], [chain for chain, _ in theirs], options)
    if not len(ranges.get("nats", ())):
        raise InputError(f"No stretch of {ours[0][0].name} aligns with any of {theirs[0][0].name}.")
    number, digest = (ranges[name][ranges["nats"].argmax()] for name in ("number", "digest"))
    (a, a_item), (b, b_item) = ours[number], theirs[digest]
    if (pairs := len(ours) * len(theirs)) > 1:
        notice = "Of %d pairs of chains, %s and %s align best. FILE:CHAIN chooses others."
        logging.getLogger("fragindex").info(notice, pairs, a.name, b.name)
    chosen = (ranges["number"] == number) & (ranges["digest"] == digest)
    return Alignment(a, b, _hits(a, b, {name: column[chosen] for name, column in ranges.items()}), (a_item, b_item))
