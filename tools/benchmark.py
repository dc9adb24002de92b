"""Quality, time and peak memory on a snapshot, beside Foldseek's. Whole commands are timed, so leave the cores idle."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools.scoring import Labelled

Figures = dict[str, float]
SINGLE_RUNS = 5


def run(*words: object) -> tuple[float, float]:
    """Seconds, and the peak MB of the largest process."""
    begun, child = (
        time.perf_counter(),
        subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE),
    )
    messages = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{shlex.join(map(str, words))} failed:\n{messages.decode()}")
    return time.perf_counter() - begun, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(snapshot: Path, folder: Path, build: list[object], search: list[object]) -> Figures:
    """In the search command, QUERY stands for the queries, and the hits go to hits.m8 in the folder."""

    def searched(queries: Path) -> tuple[float, float]:
        return run(*(queries if word == "QUERY" else word for word in search))

    index_seconds, index_peak = run(*build)
    disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    files = sorted((snapshot / "queries").iterdir())
    singles = sorted(searched(file)[0] for file in files[:: -(-len(files) // SINGLE_RUNS)])
    seconds, peak = searched(snapshot / "queries")
    return Labelled(snapshot).score(folder / "hits.m8") | {
        "index, s": index_seconds,
        "index, peak MB": index_peak,
        "index, disk MB": disk,
        "all queries, s": seconds,
        "all queries, peak MB": peak,
        "one query, s": singles[len(singles) // 2],
    }


def ours(snapshot: Path, folder: Path, threads: int, options: list[str]) -> Figures:
    command, index, cores = [sys.executable, "-m", "fragindex"], folder / "index", ["--threads", threads]
    with tempfile.TemporaryDirectory() as warm:  # so that compiling is not timed
        one = min((snapshot / "queries").iterdir())
        run(*command, "index", f"{warm}/index", one)
        run(*command, "search", f"{warm}/index", one)
    build = [*command, "index", index, snapshot / "structures", *cores]
    return measure(
        snapshot, folder, build, [*command, "search", index, "QUERY", "-o", folder / "hits.m8", *cores, *options]
    )


def foldseek(binary: Path, snapshot: Path, folder: Path, threads: int, options: list[str]) -> Figures:
    build = [binary, "createdb", snapshot / "structures", folder / "db", "--threads", threads]
    search = [binary, "easy-search", "QUERY", folder / "db", folder / "hits.m8", folder / "tmp", "--threads", threads]
    return measure(snapshot, folder, build, [*search, *options])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("--foldseek", type=Path, help="the path of its binary")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--options", default="", help="for fragindex search, as in --options='--mode structure'")
    parser.add_argument("--faster-only", action="store_true", help="run Foldseek only with --prefilter-mode 1")
    given = parser.parse_args()
    peers = {"Foldseek": [], "Foldseek, mode 1": ["--prefilter-mode", "1"]} if given.foldseek else {}
    with tempfile.TemporaryDirectory() as folder:
        columns = {"fragindex": ours(given.snapshot, Path(folder), given.threads, shlex.split(given.options))}
    for name, options in list(peers.items())[given.faster_only :]:
        with tempfile.TemporaryDirectory() as folder:
            columns[name] = foldseek(given.foldseek, given.snapshot, Path(folder), given.threads, options)
    print(f"{'':22}", *(f"{name:>17}" for name in columns))
    for row in columns["fragindex"]:
        print(f"{row:22}", *(f"{figures[row]:17.{3 if figures[row] < 10 else 1}f}" for figures in columns.values()))


if __name__ == "__main__":
    main()
