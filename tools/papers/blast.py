"""BLAST and PSI-BLAST as the STC paper ran them: BLOSUM62, gaps of 11 + n, and up to six iterations."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fragindex.arrays import Integers

PROGRAMS = {"BLAST": ("blastp",), "PSI-BLAST": ("psiblast", "-num_iterations", "6")}


def _write_fasta(path: Path, sequences: Sequence[str], numbers: Sequence[int] | Integers) -> None:
    path.write_text("".join(f">{n}\n{sequences[n]}\n" for n in numbers), "ascii")


def last_round(report: str) -> dict[tuple[int, int], float]:
    """The best E-value of each query and other target, in the query's last iteration."""
    rounds: dict[int, dict[int, float]] = {}
    for line in report.splitlines():
        if line.startswith("# Query: "):
            hits = rounds[int(line.split()[2])] = {}
        elif line[:1].isdigit():
            target, evalue = line.split()
            hits.setdefault(int(target), float(evalue))
    return {(query, target): e for query, hits in rounds.items() for target, e in hits.items() if target != query}


def evalues(program: str, sequences: Sequence[str], queries: Integers) -> dict[tuple[int, int], float]:
    with TemporaryDirectory() as folder:
        _write_fasta(Path(folder, "all"), sequences, range(len(sequences)))
        _write_fasta(Path(folder, "queries"), sequences, queries)
        search = "-db", "all", "-query", "queries", "-max_target_seqs", "5000", "-outfmt", "7 sseqid evalue"
        for words in (("makeblastdb", "-dbtype", "prot", "-in", "all"), (*PROGRAMS[program], *search)):
            report = subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout
    return last_round(report)
