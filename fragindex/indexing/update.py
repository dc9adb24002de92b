"""Bring an index up to date with its sources."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from fragindex.errors import FragindexError, InputError, UsageError
from fragindex.indexing.encoding import Job, encode_jobs
from fragindex.indexing.moving import Moves, root_of
from fragindex.indexing.workers import shared_out
from fragindex.models.loading import kept_model
from fragindex.readers.archives import is_archive
from fragindex.readers.boundaries import Boundaries, entry_id, read_boundaries
from fragindex.readers.entries import read
from fragindex.readers.items import Item
from fragindex.readers.names import FASTA_SUFFIX, without_compression
from fragindex.readers.sources import walk
from fragindex.store.layout import checksum
from fragindex.store.rows import Batch
from fragindex.store.writer import Writer
from fragindex.work import Progress, batches, silent

BATCH_BYTES, FILE_BYTES = 2_000_000, 10_000  # a worker's share of files, and what each file counts for beside its size
BATCH_SEQUENCE = 4000  # residues, as a language model is slow
LISTED = 1000


@dataclass
class Summary:
    """What one update did."""

    files: int = 0  # read
    unchanged: int = 0  # passed over
    pruned: int = 0
    moved: int = 0  # known files that were found in a new place
    cut: int | None = None  # files read that the boundaries list, if the index has any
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

    def require_chains(self, sources: Sequence[str]) -> None:
        """Sources that gave nothing are an error."""
        if not (self.chains or self.pruned or (self.unchanged and self.total)):
            cause = self.reasons[0] if self.reasons else f"{', '.join(sources[:3])}: no structure or sequence files"
            raise InputError(cause + (f" (and {self.skipped - 1} more; see `skipped`)" if self.skipped > 1 else ""))


def check_request(sources: Sequence[str], labels: bool, boundaries: Path | None, reading_options: bool) -> None:
    """Before an index is made or locked."""
    if not sources and (boundaries or reading_options):
        raise UsageError("--boundaries, --min-plddt and --prune apply to sources, so give those too.")
    if not (sources or labels):
        raise UsageError("Give files or folders to index, or labels.")
    if boundaries and not boundaries.is_file():
        raise InputError(f"{boundaries}: {'not a plain file' if boundaries.exists() else 'no such file'}.")
    walk(sources)  # refuses one that does not exist


class Update:
    def __init__(self, writer: Writer, min_plddt: float, boundaries: Path | None, progress: Progress) -> None:
        self.writer, self.min_plddt, self.progress, self.summary = writer, min_plddt, progress, Summary()
        self.known = writer.before.stamps()
        self.seen: set[str] = set()
        self.unopened: set[str] = set()  # files and folders whose contents this update has not seen
        kept = writer.layout.boundaries
        self.boundaries: Boundaries = read_boundaries(boundaries or kept) if boundaries or kept.exists() else {}
        self.new_boundaries = boundaries
        self.all_boundaries = checksum(boundaries or kept) if self.boundaries else 0
        self.summary.cut = 0 if self.boundaries else None

    def _domains(self, item: Item) -> Boundaries:
        return {key: self.boundaries[key]} if self.boundaries and (key := entry_id(item)) in self.boundaries else {}

    def _stamp(self, item: Item) -> str:
        domains = self._domains(item)
        cuts = self.all_boundaries if is_archive(item) else zlib.crc32(repr(domains).encode()) if domains else 0
        return f"{item.size} {item.modified} {self.min_plddt:g} {cuts}"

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

    def _total(self, sources: Sequence[str]) -> int | None:
        """Of files to read; unknown if an archive is among them."""
        new = _survey(sources, lambda item: is_archive(item) if self._is_new(item) else None)
        return None if any(new) else len(new)

    def _jobs(self, items: Iterable[Item]) -> Iterator[Job]:
        """A file of sequences is shared out among the workers."""
        for item in map(_told_apart, items):
            job, entry = Job(item, self._stamp(item), self._domains(item)), None
            if job.boundaries:
                self.summary.cut = (self.summary.cut or 0) + 1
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
        model = kept_model(self.writer.layout.model, str(self.writer.before.facts["id"]))
        for encoding in model.stored(False):
            model.prepare(encoding, self.progress)

    def run(self, sources: Sequence[str], prune: bool, workers: int, executor: Executor | None) -> Summary:
        if self.new_boundaries:
            self._keep_boundaries(self.new_boundaries, sources)
        self.writer.remember(self.min_plddt)
        self._follow_moves(sources)
        self._read(sources, workers, executor)
        if prune:
            self._prune(sources)
        self.writer.commit(tidy=True)
        return self.summary

    def _keep_boundaries(self, path: Path, sources: Sequence[str]) -> None:
        """The wrong file must not undo the domains that an index has."""
        had_some = self.writer.layout.boundaries.exists()
        if had_some and not any(_survey(sources, lambda item: is_archive(item) or bool(self._domains(item)))):
            raise InputError(f"{path}: this lists none of the sources' entries. The index keeps the boundaries it has.")
        self.writer.keep_boundaries(path)

    def _follow_moves(self, sources: Sequence[str]) -> None:
        """So that the files of a source that was moved are passed over, replaced and pruned as they would have been."""
        if not self.known:
            return
        moves = Moves(self.writer.before, list(self.known), self.boundaries)
        rows = [row for source in sources for row in moves.of(source)]
        for row in rows:
            self.known[row["target"]] = self.known.pop(row["source"])
        self.writer.move(rows)
        self.summary.moved = len(rows)

    def _read(self, sources: Sequence[str], workers: int, executor: Executor | None) -> None:
        total = None if self.progress is silent else self._total(sources)
        work = partial(encode_jobs, self.writer.layout.model, str(self.writer.before.facts["id"]), self.min_plddt)
        shares = batches(self._jobs(walk(sources, self._wanted)), lambda job: job.item.size + FILE_BYTES, BATCH_BYTES)
        try:
            with closing(shared_out(work, shares, workers, executor)) as done:
                for batch in done:
                    self.summary.count(batch)
                    self.writer.add(batch)
                    self.progress("files", self.summary.files, total)
        except BrokenExecutor as error:
            self.writer.commit_whole_files()
            raise FragindexError(
                "A worker died, perhaps for lack of memory. The same command carries on; try fewer --threads."
            ) from error

    def _prune(self, sources: Sequence[str]) -> None:
        """Drop what came from these sources and is no longer in them."""
        roots = set(map(root_of, sources))
        gone = []
        for source in self.known.keys() - self.seen:
            above = set(map(str, Path(source).parents))
            if above & roots and not above & self.unopened:
                gone.append(source)
        for root in roots:
            if any(source.startswith(f"{root}/") for source in gone) and not any(
                source.startswith(f"{root}/") for source in self.seen
            ):
                raise InputError(f"{root}: this is empty, as if not mounted, so nothing was pruned. See `remove`.")
        self.writer.forget(gone)
        self.summary.pruned = len(gone)


def _survey(sources: Sequence[str], ask: Callable[[Item], bool | None]) -> list[bool]:
    """The answers, other than None, for each file of the sources. No file or archive is opened."""
    answers: list[bool] = []

    def note(item: Item) -> bool:
        if (answer := ask(item)) is not None:
            answers.append(answer)
        return False

    for _ in walk(sources, note):
        pass
    return answers


def _told_apart(item: Item) -> Item:
    """A pipe's path says nothing of its content, which must not replace what came through it before."""
    return replace(item, member=hashlib.sha256(item.data).hexdigest()[:16]) if item.data and not item.member else item
