"""A whole search: queries in, shared among threads, and a finished run out."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias

from fragindex.errors import InputError
from fragindex.search.options import SearchOptions
from fragindex.search.queries import Given
from fragindex.search.searcher import Asked, Searcher
from fragindex.store.run import Run
from fragindex.work import Progress, batches, in_order

if TYPE_CHECKING:
    from fragindex.search.sharing import SharedSearcher

Searching: TypeAlias = "Searcher | SharedSearcher"
TASK, SENT_TASK = 1000, 10_000  # residues of queries, for a thread and for a worker elsewhere


def _asked(
    searcher: Searching, queries: Iterable[Given], options: SearchOptions, run: Run, progress: Progress
) -> Iterator[Asked]:
    for number, given in enumerate(queries):
        if given.chain is None:
            run.skip(number, given.source, str(given.problem))
            continue
        try:
            asked = searcher.ask(number, given.chain, options.min_plddt, progress)
        except InputError as error:
            run.skip(number, given.chain.name, str(error))
        else:
            yield replace(asked, row={"source": given.source, "relative": given.relative, "format": given.format})


def tasks_of(searcher: Searching, queries: Iterable[Asked]) -> Iterator[list[Asked]]:
    return batches(queries, lambda asked: len(asked.chain), TASK if isinstance(searcher, Searcher) else SENT_TASK)


def search_all(
    searcher: Searching,
    queries: Iterable[Given],
    options: SearchOptions,
    threads: int,
    progress: Progress,
) -> Run:
    run, done = Run.begin(searcher.snapshot, vars(options), searcher.selection.sequences), 0
    tasks = tasks_of(searcher, _asked(searcher, queries, options, run, progress))
    first = list(islice(tasks, threads + 1))
    with ThreadPoolExecutor(threads) as pool:
        if len(first) > threads or not isinstance(searcher, Searcher):
            found = in_order(pool, lambda task: searcher.search(task, options, 0), chain(first, tasks), 8 * threads)
        else:  # too few to keep every thread busy, so each is split
            split = (pool.map, 2 * threads) if threads > 1 else (map, 1)
            found = (searcher.search(task, options, 0, split) for task in first)
        for rows, ranges in found:
            run.add(rows, ranges)
            progress("queries", done := done + len(rows), None)
    if not done:
        problems = [f"{source}: {problem}" for source, problem in run.problems()]
        more = f" (and {len(problems) - 1} more that cannot be searched)" if len(problems) > 1 else ""
        raise InputError(problems[0] + more if problems else "No query was given.")
    run.finish(searcher.selection.names, options.max_hits)
    return run
