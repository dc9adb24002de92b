"""Bring an index up to date with its sources."""

import os
import re
import shutil
import signal
import zlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from fragindex.errors import FragindexError, InputError
from fragindex.indexing.encoding import Job, encode_jobs, load_kernels
from fragindex.models.loading import load_model
from fragindex.readers.archives import is_archive
from fragindex.readers.boundaries import Boundaries, entry_id, read_boundaries
from fragindex.readers.entries import read
from fragindex.readers.items import Item, valid_unicode
from fragindex.readers.names import FASTA_SUFFIX, without_compression
from fragindex.readers.sources import walk
from fragindex.store.layout import checksum
from fragindex.store.rows import Batch
from fragindex.store.writer import Writer
from fragindex.work import Progress, batches, in_order

BATCH_BYTES, FILE_BYTES = 2_000_000, 10_000  # a worker's share of files, and what each file counts for beside its size
BATCH_SEQUENCE = 4000  # residues, as a language model is slow
LISTED = 1000


@dataclass
class Summary:
    """What one update did."""

    files: int = 0  # read
    unchanged: int = 0  # passed over
    pruned: int = 0
    chains: int = 0  # read from those files
    skipped: int = 0
    reasons: list[str] = field(default_factory=list)  # for the first thousand skipped
    total: int = 0  # chains in the index now
    labelled: int | None = None  # chains that the given classifications name

    def count(self, batch: Batch) -> None:
        self.files += len(batch.files)
        self.chains += len(batch.copies)
        self.skipped += len(batch.skipped)
        for row in batch.skipped[: LISTED - len(self.reasons)]:
            self.reasons.append(f"{row['source']}{', chain ' + row['chain'] if row['chain'] else ''}: {row['reason']}")


class Update:
    def __init__(self, writer: Writer, min_plddt: float, boundaries: Path | None, progress: Progress) -> None:
        self.writer, self.min_plddt, self.progress, self.summary = writer, min_plddt, progress, Summary()
        self.known = writer.before.stamps()
        self.seen: set[str] = set()
        self.unopened: set[str] = set()  # files and folders whose contents this update has not seen
        kept = writer.layout.boundaries
        self.boundaries: Boundaries = read_boundaries(boundaries or kept) if boundaries or kept.exists() else {}
        if boundaries:  # later updates cut in the same way
            shutil.copyfile(boundaries, writer.layout.drafts / kept.name).replace(kept)
        self.all_boundaries = checksum(kept) if self.boundaries else 0

    def _domains(self, item: Item) -> Boundaries:
        return {key: self.boundaries[key]} if self.boundaries and (key := entry_id(item)) in self.boundaries else {}

    def _stamp(self, item: Item) -> str:
        cuts = self.boundaries and (
            self.all_boundaries if is_archive(item) else zlib.crc32(repr(self._domains(item)).encode())
        )
        return f"{item.size} {item.modified} {self.min_plddt:g} {cuts or 0}"

    def _is_new(self, item: Item) -> bool:
        return item.problem is not None or self.known.get(item.location) != self._stamp(item)

    def _wanted(self, item: Item) -> bool:
        if (source := item.location) in self.seen:
            return False
        self.seen.add(source)
        if not (new := self._is_new(item)):
            self.summary.unchanged += 1
            self.unopened.add(source)
        return new

    def _total(self, sources: Sequence[str | Path]) -> int | None:
        """Of files to read; unknown if an archive is among them."""
        new: list[bool] = []
        for _ in walk(sources, lambda item: bool(self._is_new(item) and new.append(is_archive(item)))):
            pass
        return None if any(new) else len(new)

    def _jobs(self, items: Iterable[Item]) -> Iterator[Job]:
        """A file of sequences is shared out among the workers."""
        for item in items:
            job, entry = Job(item, self._stamp(item), self._domains(item)), None
            if item.problem:
                self.unopened.add(item.location)
            if re.search(f"{FASTA_SUFFIX}$", without_compression(item.file_name), re.IGNORECASE):
                with suppress(InputError):  # the job meets it again, and reports it
                    entry = read(item)
            if entry and entry.format == "fasta":
                self._prepare_sequences()
                job = replace(job, item=replace(item, size=BATCH_BYTES, data=None))
                for some in batches(entry.chains, len, BATCH_SEQUENCE):
                    yield replace(job, entry=replace(entry, chains=some, skipped=[]), last=False)
                job = replace(job, entry=replace(entry, chains=[]))
            yield job

    def _prepare_sequences(self) -> None:
        model = load_model(self.writer.layout.model)
        for encoding in model.stored(False):
            model.prepare(encoding, self.progress)

    def read(self, sources: Sequence[str | Path], workers: int, counted: bool, executor: Executor | None) -> None:
        total = self._total(sources) if counted else None
        work = partial(encode_jobs, self.writer.layout.model, str(self.writer.before.facts["id"]), self.min_plddt)
        shares = batches(self._jobs(walk(sources, self._wanted)), lambda job: job.item.size + FILE_BYTES, BATCH_BYTES)
        try:
            with closing(_shared_out(work, shares, workers, executor)) as done:
                for batch in done:
                    self.summary.count(batch)
                    self.writer.add(batch)
                    self.progress("files", self.summary.files, total)
        except BrokenExecutor as error:
            self.writer.commit_whole_files()
            raise FragindexError(
                "A worker died, perhaps for lack of memory. The same command carries on from here; try fewer --threads."
            ) from error

    def prune(self, sources: Sequence[str | Path]) -> None:
        """Drop what came from these sources and is no longer in them."""
        roots = {valid_unicode(str(Path(os.path.abspath(source)))) for source in sources}  # noqa: PTH100
        gone = []
        for source in self.known.keys() - self.seen:
            above = set(map(str, Path(source).parents))
            if above & roots and not above & self.unopened:
                gone.append(source)
        self.writer.forget(gone)
        self.summary.pruned = len(gone)


@contextmanager
def _workers(count: int) -> Iterator[Executor]:
    """Processes, as gemmi holds the GIL. Unlike multiprocessing's, loky's do not run the user's script again."""
    from loky import ProcessPoolExecutor

    quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    executor = ProcessPoolExecutor(count, timeout=30, env={"OPENBLAS_NUM_THREADS": "1"}, **quiet)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _shared_out(
    work: "partial[Batch]", shares: Iterator[list[Job]], workers: int, executor: Executor | None
) -> Generator[Batch, None, None]:
    """The first share is done here: that compiles the kernels just once, and a small update needs no workers."""
    first = list(islice(shares, 4))
    if not executor and (workers == 1 or len(first) < 4):
        yield from map(work, chain(first, shares))
        return
    with nullcontext(executor) if executor else _workers(workers) as pool:
        for _ in range(workers):
            pool.submit(load_kernels)
        yield from map(work, first[:1])
        yield from in_order(pool, work, chain(first[1:], shares), 4 * workers)
