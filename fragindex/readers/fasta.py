"""Protein sequences from FASTA."""

import io
import re
from collections.abc import Iterable

from fragindex.chain import Chain
from fragindex.errors import InputError
from fragindex.readers.content import text_stream
from fragindex.readers.names import as_description, as_name, distinct
from fragindex.readers.usable import Skipped, length_problem

_NOT_RESIDUES = re.compile(r"[\s\d.~\u200b\ufeff-]+")  # gaps, and the numbering of pasted GenBank text
_STRAY = re.compile(r"[^A-Za-z]")
_NUCLEOTIDE_SHARE = 0.9
_UNIPROT_SOURCE = re.compile(r" OS=(.+?)(?: OX=(\d{1,9})\b| [A-Z]{2}=|$)")


def read_fasta(data: bytes, stem: str) -> tuple[list[Chain], Skipped]:
    from Bio import SeqIO

    lines = (line.lstrip("\ufeff \t") for line in text_stream(data, errors="replace"))
    # Biopython wants ASCII sequences, so other letters become "?" and cost only their record.
    text = "".join(line if line[:1] == ">" else _in_ascii(line) for line in lines if line[:1] != "#")
    records = SeqIO.parse(io.StringIO(text), "fasta-pearson")
    return chains_of_records(((record.description, str(record.seq)) for record in records), stem)


def chains_of_records(records: Iterable[tuple[str, str]], stem: str) -> tuple[list[Chain], Skipped]:
    """Takes titles and their letters. Bad letters cost a record, or the whole file if no record is good."""
    titled = [((as_description(title) or stem).partition(" "), letters) for title, letters in records]
    names = distinct([as_name(title[0]) for title, _ in titled])
    chains, skipped, faults = [], [], []
    for name, ((_, _, description), letters) in zip(names, titled, strict=True):
        sequence = _NOT_RESIDUES.sub("", letters).rstrip("*")
        fault = _letter_problem(sequence)
        if fault:
            faults.append(f'record "{name}" {fault}')
        if problem := fault or length_problem(len(sequence)):
            skipped.append((name, problem))
        else:
            chains.append(_chain(name, sequence.upper(), description, stem))
    if faults and not chains:
        raise InputError(faults[0])
    return chains, skipped


def _in_ascii(line: str) -> str:
    return line if line.isascii() else _NOT_RESIDUES.sub("", line).encode("ascii", "replace").decode() + "\n"


def _letter_problem(sequence: str) -> str | None:
    if stray := _STRAY.search(sequence):
        what = "a stop mark (*)" if stray[0] == "*" else f"a character that is no amino acid ({stray[0]!r})"
        return f"has {what} at position {stray.start() + 1}. Remove it, or write X."
    upper = sequence.upper()
    counts = [upper.count(letter) for letter in "ACGTUN"]
    # A run of one or two of these letters, such as poly-glycine or a silk repeat, is a protein.
    if sum(map(bool, counts[:5])) >= 3 and sum(counts) >= _NUCLEOTIDE_SHARE * len(sequence):
        share = sum(counts) / len(sequence)
        return f"looks like nucleotides, DNA or RNA ({share:.0%} A, C, G, T, U, N). Translate it to protein first."
    return None


def _chain(name: str, sequence: str, description: str, stem: str) -> Chain:
    source = _UNIPROT_SOURCE.search(description)
    organism, taxon = source.groups() if source else (None, None)
    return Chain(
        name, sequence, entry=stem, description=description or None, organism=organism, taxon=int(taxon or 0) or None
    )
