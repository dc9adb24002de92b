"""The workers of a Dask scheduler, as a standard executor. This is the only module that knows Dask."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fragindex import __version__
from fragindex.errors import FragindexError, UsageError

CONNECTING, WAITING = 10, 300  # seconds, for the scheduler and then for its first worker


def _fault(version: str, paths: Sequence[str]) -> str | None:
    """Runs on each worker."""
    if version != __version__:
        return f"has fragindex {__version__}, and this is {version}"
    unseen = [path for path in paths if not Path(path).exists()]
    return f"cannot see {unseen[0]}, which must be on a shared disk" if unseen else None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise FragindexError("--scheduler needs Dask. Install it with `pip install 'fragindex[dask]'`.") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("--scheduler needs an address, such as tcp://node1:8786.")
    for name in ("distributed", "distributed.client"):  # they would print the errors that they raise
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        return Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        raise FragindexError(f"{address}: no Dask scheduler answers here ({_line(error)}).") from error


def _line(error: BaseException) -> str:
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__


def _cores(client: Any, address: str, paths: Sequence[str]) -> int:
    """Of the workers, once there is one and each is fit for the work."""
    if not client.nthreads():
        logging.getLogger("fragindex").info("Waiting for a worker to join %s.", address)
        try:
            client.wait_for_workers(1, WAITING)
        except TimeoutError:
            raise FragindexError(f"{address}: no worker joined in {WAITING} s. Start some, and try again.") from None
    try:
        faults = client.run(_fault, __version__, paths, on_error="return")
    except ImportError as error:
        faults = {"": error}
    for worker, fault in faults.items():
        if fault and not isinstance(fault, OSError):  # one that has just gone will get no work
            cause = fault if isinstance(fault, str) else f"cannot run fragindex ({_line(fault)})"
            raise FragindexError(f"{worker or address}: a worker {cause}.")
    return max(sum(client.nthreads().values()), 1)


@contextmanager
def workers(options: Namespace, paths: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The `executor` and `threads` to pass on. The workers must see those of the paths that exist."""
    if (address := options.scheduler) is None:
        yield {"threads": options.threads}
        return
    with _connect(address) as client:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            cores = _cores(client, address, [str(p.absolute()) for p in map(Path, paths) if p.is_dir() or p.is_file()])
            threads = min(2 * cores, 1024) if options.threads is None else options.threads
            yield {"executor": client.get_executor(pure=False), "threads": threads}
        except KilledWorker as error:
            raise FragindexError(f"{address}: one task killed several workers. Give them more memory.") from error
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError) or client.status != "running":
                raise FragindexError(f"{address}: the scheduler was lost. Run the same command again.") from error
            raise
