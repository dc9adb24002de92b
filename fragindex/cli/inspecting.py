"""The commands that ask about an index and its runs."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import fragindex
from fragindex.cli.arguments import command, output
from fragindex.cli.messages import counted, printable, tell
from fragindex.columns import TABLE_FORMATS, format_of
from fragindex.errors import UsageError


def add_commands(commands: Any) -> None:
    parser = command(commands, "sql", sql, "Ask about chains, labels and hits in SQL.")
    parser.add_argument("query", nargs="?", metavar="SELECT", help="one query; - reads it from standard input")
    parser.add_argument("--init", action="store_true", help="print a script that opens the index in the DuckDB shell")
    output(parser, TABLE_FORMATS)
    parser = command(commands, "runs", runs, "List the recorded searches.")
    parser.add_argument("--delete", metavar="RUN", help="delete the run of this number or name")
    command(commands, "info", info, "Tell what an index holds and needs.")
    command(commands, "check", check, "Read a whole index, and tell what is damaged.")


def _answer(index: "fragindex.Index", query: str, path: Path | None) -> None:
    from fragindex.store.tables import stream_table, write_table

    if path:
        format = format_of(path, TABLE_FORMATS)
        index.snapshot().refuse_to_overwrite(path)
        write_table(answer := index.sql(query), path, format)
        tell(f"Wrote {counted(len(answer), 'row')} to {path}.")
    elif sys.stdout.isatty():
        from fragindex.cli.terminal import show_relation

        show_relation(index.sql(query))
    else:
        stream_table(index.sql(query), sys.stdout.buffer, "tsv")


def sql(options: Namespace) -> None:
    if options.init == (options.query is not None) or (options.init and options.output):
        raise UsageError("Give a query, such as 'SHOW TABLES', or else --init alone.")
    if options.init:
        from fragindex.store.analytics import shell_script

        print(shell_script(fragindex.Index(options.index).snapshot()))
        return
    query = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if options.query == "-" else options.query
    _answer(fragindex.Index(options.index), query, options.output)


def runs(options: Namespace) -> None:
    if options.delete is None:
        _answer(fragindex.Index(options.index), "FROM run_summaries", None)
    else:
        tell(f"Deleted run {fragindex.Index(options.index).delete_run(options.delete)}.")


def info(options: Namespace) -> None:
    facts = fragindex.Index(options.index).info()
    lines = {
        "index": f"{facts.path} (format {facts.format})",
        "model": facts.model,
        "chains": f"{facts.chains:,} ({facts.structures:,} with coordinates, {facts.labelled:,} labelled)",
        "distinct sequences": f"{facts.sequences:,}",
        "residues": f"{facts.residues:,}",
        "skipped": f"{facts.skipped:,}",
        "least pLDDT": f"{facts.min_plddt:g}",
        "segments": f"{facts.segments:,}",
        "runs": f"{'some' if facts.runs is None else facts.runs} in {facts.results}",
        "disk": f"{facts.disk_bytes / 1e6:,.1f} MB",
        "memory to search": f"about {facts.search_bytes / 1e6:,.0f} MB, and {facts.mapped_bytes / 1e6:,.1f} MB mapped",
    }
    print("\n".join(printable(f"{name:20}{value}") for name, value in lines.items()))


def check(options: Namespace) -> int:
    faults = fragindex.Index(options.index).check()
    tell("\n".join(faults) or "The index is sound.")
    return 1 if faults else 0
