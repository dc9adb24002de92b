"""The processes that read and encode."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from itertools import chain, islice

from fragindex.indexing.encoding import Job, load_kernels
from fragindex.store.rows import Batch
from fragindex.work import in_order

FEWEST_SHARES = 4  # that are worth starting workers for


def _serve(parent: int) -> None:
    """Ctrl-C is the parent's to handle. A parent that is killed cannot stop its workers, so they watch it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Processes that start meanwhile inherit the mask, and so Ctrl-C cannot reach them while they import."""
    if os.name != "posix":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    """Not threads, as gemmi holds the GIL. Unlike multiprocessing's, loky's do not run the user's script again."""
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        count, env={"OPENBLAS_NUM_THREADS": "1"}, initializer=_serve, initargs=(os.getpid(),)
    )
    try:
        if os.name == "posix":
            resource_tracker.ensure_running()  # or it would start with the first worker, and lift the mask
        with _uninterrupted():
            for _ in range(count):
                executor.submit(load_kernels)
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def shared_out(
    work: Callable[[list[Job]], Batch], shares: Iterator[list[Job]], workers: int, executor: Executor | None
) -> Generator[Batch, None, None]:
    """The first share is done here: that compiles the kernels just once, and a small update needs no workers."""
    first = list(islice(shares, FEWEST_SHARES))
    if not executor and (workers == 1 or len(first) < FEWEST_SHARES):
        yield from map(work, chain(first, shares))
        return
    with nullcontext(executor) if executor else _processes(workers) as pool:
        yield from map(work, first[:1])
        yield from in_order(pool, work, chain(first[1:], shares), 4 * workers)
