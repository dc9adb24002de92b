"""Sharing out work, and telling how far it has come."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

from fragindex.errors import UsageError

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[str, int, int | None], None]  # what is counted, how many are done, and of how many if known


def silent(stage: str, done: int, total: int | None) -> None:
    pass


def thread_count(threads: int | None) -> int:
    """By default, every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= 1024:
        raise UsageError(f"threads must be from 1 to 1024, not {threads}.")
    return threads


def batches(tasks: Iterable[Task], size: Callable[[Task], float], limit: float) -> Iterator[list[Task]]:
    """Each ends with the task that takes it to the limit."""
    batch: list[Task] = []
    total = 0.0
    for task in tasks:
        batch.append(task)
        total += size(task)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_order(executor: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int) -> Iterator[Result]:
    """Like Executor.map, but it takes up only so many tasks at a time."""
    waiting: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            waiting.append(executor.submit(work, task))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
