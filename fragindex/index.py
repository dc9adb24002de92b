"""An index, as Python programs and the command line use it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fragindex.chain import Chain
from fragindex.errors import FragindexError, InputError, UsageError
from fragindex.models.loading import load_model, model_digest, model_faults, model_folder
from fragindex.results import Results
from fragindex.search.options import MIN_PLDDT, SearchOptions, check_plddt
from fragindex.store.database import Relation
from fragindex.store.layout import Layout
from fragindex.store.snapshot import Snapshot
from fragindex.work import Progress, silent, thread_count

if TYPE_CHECKING:
    from fragindex.indexing.update import Summary
    from fragindex.search.searcher import Searcher
    from fragindex.store.inspection import Info

PathName = str | os.PathLike[str]
Result = TypeVar("Result")


def _listed(values: PathName | Iterable[PathName]) -> list[str]:
    return [os.fspath(values)] if isinstance(values, str | os.PathLike) else [os.fspath(value) for value in values]


class Index:
    """A folder of indexed chains. Nothing is read or made until a method needs it."""

    def __init__(self, path: PathName) -> None:
        self.layout = Layout(Path(path).expanduser().absolute())
        self._snapshot: Snapshot | None = None
        self._searchers: dict[tuple[str, str | None], Searcher] = {}

    def __repr__(self) -> str:
        return f"Index({str(self.layout.folder)!r})"

    def __len__(self) -> int:
        return self.snapshot().facts["chains"]

    def snapshot(self) -> Snapshot:
        """The index as it stands now."""
        if not (self._snapshot and self._snapshot.is_current):
            self._snapshot, self._searchers = Snapshot(self.layout), {}
        return self._snapshot

    def _reading(self, work: Callable[[Snapshot], Result], alone: bool = False) -> Result:
        """Starts again if a writer deletes a segment before it is opened. With `alone`, the snapshot is not shared."""
        while True:
            snapshot = Snapshot(self.layout) if alone else self.snapshot()
            try:
                return work(snapshot)
            except (OSError, FragindexError) as error:
                if snapshot.is_current or isinstance(error, InputError | UsageError):
                    raise

    def add(
        self,
        sources: PathName | Iterable[PathName] = (),
        *,
        labels: PathName | Iterable[PathName] = (),
        boundaries: PathName | None = None,
        model: PathName | None = None,
        min_plddt: float | None = None,
        prune: bool = False,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> "Summary":
        """Add what is new in the sources, replace what has changed, and pass over the rest. Makes the index if need be."""
        from fragindex.indexing.labelling import apply_labels, read_classifications
        from fragindex.indexing.update import Update
        from fragindex.readers.sources import walk
        from fragindex.store.writer import writing

        paths, workers, classifications = _listed(sources), thread_count(threads), read_classifications(_listed(labels))
        if not (paths or classifications):
            raise UsageError("Give files or folders to index, or labels.")
        walk(paths)  # refuses a source that does not exist
        folder = model_folder(os.fspath(model or "context"))
        with writing(
            self.layout, folder if paths else None, check_plddt(MIN_PLDDT if min_plddt is None else min_plddt)
        ) as writer:
            if model and model_digest(folder) != model_digest(self.layout.model):
                raise InputError(f"{self.layout.folder}: an index has one model, and this has another than {model}.")
            threshold = writer.before.facts["min_plddt"] if min_plddt is None else min_plddt
            update = Update(writer, threshold, Path(boundaries) if boundaries else None, progress)
            writer.remember(threshold)
            update.read(paths, workers, progress is not silent, executor)
            if prune:
                update.prune(paths)
            writer.commit(tidy=True)
            if classifications:
                update.summary.labelled = apply_labels(writer, self.snapshot(), classifications)
            self._fill_cache(progress)
        summary = update.summary
        summary.total = len(self)
        if paths and not (summary.chains or summary.pruned or (summary.unchanged and summary.total)):
            cause = summary.reasons[0] if summary.reasons else f"{', '.join(paths[:3])}: no structure or sequence files"
            raise InputError(
                cause + (f" (and {summary.skipped - 1} more; see `skipped`)" if summary.skipped > 1 else "")
            )
        return summary

    def _fill_cache(self, progress: Progress) -> None:
        """So that the first search is as quick as the rest, and the index can be made read-only."""
        from fragindex.indexing.caching import fill_cache

        fill_cache(self.snapshot(), progress)

    def remove(self, names: str | Iterable[str] = (), *, where: str | None = None) -> int:
        """Drop chains by name, or by an SQL condition on `chains`. Returns how many."""
        from fragindex.store.writer import writing

        wanted = set(_listed(names))
        with writing(self.layout) as writer:
            rows = writer.before.rows("SELECT name FROM chains WHERE list_contains(?::TEXT[], name)", [list(wanted)])
            if missing := wanted - {row["name"] for row in rows}:
                raise InputError(f"{min(missing)}: the index has no chain of that name. Nothing was removed.")
            if where is not None:
                rows = writer.before.rows(f"SELECT name FROM chains WHERE {writer.before.names_where(where)}")
                wanted |= {row["name"] for row in rows}
            writer.remove(wanted)
            writer.commit(tidy=True)
            self._fill_cache(silent)
        return len(wanted)

    def merge(self, others: PathName | Iterable[PathName]) -> int:
        """Take in other indexes' chains and labels, without encoding them again. Returns how many chains there are."""
        from fragindex.store.writer import writing

        snapshots = [Index(other).snapshot() for other in _listed(others)]
        if not snapshots:
            raise UsageError("Give the indexes to take in.")
        first = snapshots[0]
        model = self.layout.model if self.layout.catalogue.exists() else first.layout.model
        for other in snapshots:
            if model_digest(other.layout.model) != model_digest(model):
                raise InputError(f"{other.layout.folder}: this has another model. Index its sources instead.")
        with writing(self.layout, model, first.facts["min_plddt"]) as writer:
            for other in snapshots:
                writer.absorb(other)
                writer.commit(tidy=other is snapshots[-1])
            self._fill_cache(silent)
        return len(self)

    def chains(self, where: str | None = None) -> Iterator[Chain]:
        """The stored chains, or those that meet an SQL condition. They can be given as queries."""
        snapshot = self.snapshot()
        return snapshot.chains(snapshot.names_where(where))

    def searcher(self, options: SearchOptions) -> "Searcher":
        """With every segment mapped, so that no later update can disturb it."""
        from fragindex.search.searcher import Searcher

        def opened(snapshot: Snapshot) -> Searcher:
            selection, key = snapshot.select(options.condition), (options.mode, options.prefilter)
            if not selection.sequences:
                cause = "holds no chains" if options.condition is None else f"has no chain where {options.condition}"
                raise InputError(f"{self.layout.folder}: the index {cause}.")
            if options.condition is None and key in self._searchers:
                return self._searchers[key]
            searcher = Searcher(snapshot, load_model(self.layout.model), selection, *key)
            return searcher if options.condition is not None else self._searchers.setdefault(key, searcher)

        return self._reading(opened)

    def search(
        self,
        queries: object,
        *,
        mode: str = "combined",
        prefilter: str | None = None,
        evalue: float = 10.0,
        max_hits: int | None = None,
        where: str | None = None,
        min_plddt: float | None = None,
        measure: bool = False,
        store: bool = True,
        name: str | None = None,
        threads: int | None = None,
        progress: Progress = silent,
    ) -> Results:
        """Find the relatives of one query, or of a list or iterator of them. docs/python.md says what a query can be."""
        if name is not None and (name.isdigit() or not name.strip()):
            raise UsageError(f"A run's name cannot be blank or a number, as {name!r} is.")
        threshold = self.snapshot().facts["min_plddt"] if min_plddt is None else min_plddt
        options, count = SearchOptions(mode, prefilter, evalue, max_hits, where, threshold), thread_count(threads)
        from fragindex.search.queries import gather

        given = self._reading(lambda snapshot: gather(queries, snapshot))
        from fragindex.search.batch import search_all
        from fragindex.store.history import History

        run = search_all(self.searcher(options), given, options, count, progress)
        results = Results(run, count)
        if measure:
            results.measure()
        if store:
            History(run.snapshot).record(run, name)
        return results

    def results(self, run: int | str | None = None, *, threads: int | None = None) -> Results:
        """A recorded run, by number or by name; by default the latest."""
        from fragindex.store.history import History

        return Results(History(Snapshot(self.layout)).load(run), thread_count(threads))

    def delete_run(self, run: int | str) -> int:
        from fragindex.store.history import History

        return History(self.snapshot()).delete(run)

    def sql(self, query: str, parameters: Sequence[object] | dict[str, object] | None = None) -> Relation:
        """The answer to one SELECT, as a DuckDB relation. docs/sql.md lists the tables."""
        from fragindex.store.analytics import answer

        return self._reading(lambda snapshot: answer(snapshot, query, parameters), alone=True)

    def info(self) -> "Info":
        from fragindex.store.inspection import describe

        return self._reading(describe, alone=True)

    def check(self) -> list[str]:
        """Reads the whole index, and returns what is wrong with it."""
        from fragindex.store.inspection import faults

        return model_faults(self.snapshot().layout.model) + self._reading(faults, alone=True)
