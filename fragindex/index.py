"""An index, as Python programs and the command line use it."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fragindex.accuracy.options import MIN_MEMBERS, QUERIES, EvaluationOptions
from fragindex.chain import Chain
from fragindex.clustering.options import COVERAGE, EVALUE, Thresholds
from fragindex.errors import FragindexError, InputError, UsageError
from fragindex.models.loading import load_model, model_digest, model_faults, model_folder
from fragindex.results import Results
from fragindex.search.options import MIN_PLDDT, SearchOptions, check_plddt
from fragindex.store.database import Relation, explained
from fragindex.store.layout import Layout
from fragindex.store.snapshot import Selection, Snapshot
from fragindex.work import Progress, silent, thread_count

if TYPE_CHECKING:
    from fragindex.accuracy.report import Evaluation
    from fragindex.clustering.clusters import Clusters
    from fragindex.indexing.update import Summary
    from fragindex.search.batch import Searching
    from fragindex.search.searcher import Searcher
    from fragindex.store.evaluations import Figures
    from fragindex.store.inspection import Info

PathName = str | os.PathLike[str]
Result = TypeVar("Result")


def _listed(values: PathName | Iterable[PathName]) -> list[str]:
    return [os.fspath(values)] if isinstance(values, str | os.PathLike) else [os.fspath(value) for value in values]


def _layout(path: PathName) -> Layout:
    return Layout(Path(os.path.expanduser(path)).absolute())  # noqa: PTH111  (Path raises for ~nobody)


def _selected(snapshot: Snapshot, condition: str | None) -> Selection:
    if not (selection := snapshot.select(condition)).sequences:
        cause = "holds no chains" if condition is None else f"has no chain where {condition}"
        raise InputError(f"{snapshot.layout.folder}: the index {cause}.")
    return selection


class Index:
    """A folder of indexed chains. Nothing is read or made until a method needs it."""

    def __init__(self, path: PathName, also: PathName | Iterable[PathName] = ()) -> None:
        """With `also`, other indexes are searched and clustered together with this one."""
        self.layout = _layout(path)
        others = {os.path.realpath(other.folder): other for other in map(_layout, _listed(also))}
        self._others = [other for real, other in others.items() if real != os.path.realpath(self.layout.folder)]
        self._snapshot: Snapshot | None = None
        self._searchers: dict[tuple[str, str | None], Searcher] = {}

    def __repr__(self) -> str:
        return f"Index({str(self.layout.folder)!r})"

    def __len__(self) -> int:
        return self.snapshot().facts["chains"]

    def snapshot(self) -> Snapshot:
        """The index as it stands now."""
        if not (self._snapshot and self._snapshot.is_current):
            self._snapshot, self._searchers = self._open(), {}
        return self._snapshot

    def _open(self) -> Snapshot:
        if not self._others:
            return Snapshot(self.layout)
        from fragindex.indexing.merging import common_model
        from fragindex.store.union import Union

        parts = [Snapshot(layout) for layout in (self.layout, *self._others)]
        common_model(self.layout, parts[1:])
        return Union(parts)

    def _require_one(self) -> None:
        if self._others:
            raise UsageError("Several indexes can be searched as one, but not changed. Open one without `also`.")

    def _reading(self, work: Callable[[Snapshot], Result], alone: bool = False) -> Result:
        """Starts again if a writer deletes a segment before it is opened. With `alone`, the snapshot is not shared."""
        while True:
            snapshot = Snapshot(self.layout) if alone else self.snapshot()
            try:
                with explained(self.layout.folder):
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
        """Add what is new in the sources, replace what has changed, and pass over the rest. May make the index."""
        from fragindex.indexing.labelling import apply_labels, read_classifications
        from fragindex.indexing.update import Update, check_request
        from fragindex.store.writer import writing

        self._require_one()
        paths, workers, classifications = _listed(sources), thread_count(threads), read_classifications(_listed(labels))
        cuts = Path(boundaries) if boundaries else None
        check_request(paths, bool(classifications), cuts, prune or min_plddt is not None)
        folder, threshold = model_folder(os.fspath(model or "context")), MIN_PLDDT if min_plddt is None else min_plddt
        with writing(self.layout, folder if paths else None, check_plddt(threshold), bool(model)) as writer:
            if model and model_digest(folder) != model_digest(self.layout.model):
                raise InputError(f"{self.layout.folder}: an index has one model, and this has another than {model}.")
            update = Update(
                writer, writer.before.facts["min_plddt"] if min_plddt is None else min_plddt, cuts, progress
            )
            summary = update.run(paths, prune, workers, executor)
            if classifications:
                summary.labelled = apply_labels(writer, self.snapshot(), classifications)
            self._fill_cache(progress)
            summary.total = len(self)
        if paths:
            summary.require_chains(paths)
        return summary

    def _fill_cache(self, progress: Progress) -> None:
        """So that the first search is as quick as the rest, and the index can be made read-only."""
        from fragindex.indexing.caching import fill_cache

        fill_cache(self.snapshot(), progress)

    def remove(self, names: str | Iterable[str] = (), *, where: str | None = None) -> int:
        """Drop chains by name, or by an SQL condition on `chains`. Returns how many."""
        from fragindex.store.writer import writing

        self._require_one()
        wanted = set(_listed(names))
        with writing(self.layout) as writer:
            rows = writer.before.rows("SELECT name FROM chains WHERE name IN (SELECT unnest(?::TEXT[]))", [[*wanted]])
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
        """Take in other indexes' chains and labels, without encoding them again. Returns how many chains it has."""
        from fragindex.indexing.merging import common_model, merge
        from fragindex.store.writer import writing

        self._require_one()
        snapshots = [Index(other).snapshot() for other in _listed(others)]
        if not snapshots:
            raise UsageError("Give the indexes to take in.")
        with writing(self.layout, common_model(self.layout, snapshots), snapshots[0].facts["min_plddt"]) as writer:
            merge(writer, snapshots)
            self._fill_cache(silent)
        return len(self)

    def chains(self, where: str | None = None) -> Iterator[Chain]:
        """The stored chains, or those that meet an SQL condition. They can be given as queries."""
        snapshot = self._reading(Snapshot.hold)
        return snapshot.chains(snapshot.names_where(where))

    def searcher(self, options: SearchOptions) -> "Searcher":
        """With every segment mapped, so that no later update can disturb it."""
        from fragindex.search.searcher import Searcher

        def opened(snapshot: Snapshot) -> Searcher:
            selection, key = _selected(snapshot, options.condition), (options.mode, options.prefilter)
            if options.condition is None and (kept := self._searchers.get(key)) and kept.snapshot is snapshot:
                return kept
            searcher = Searcher(snapshot, load_model(self.layout.model), selection, *key)
            if options.condition is None:
                self._searchers[key] = searcher
            return searcher

        return self._reading(opened)

    def _searching(self, options: SearchOptions, executor: Executor | None) -> "Searching":
        if executor is None:
            return self.searcher(options)
        from fragindex.search.sharing import SharedSearcher

        model = load_model(self.layout.model)
        return self._reading(
            lambda now: SharedSearcher(now, model, _selected(now, options.condition), options, executor)
        )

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
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> Results:
        """Find the relatives of a query, or of a list or iterator of them. docs/python.md says what a query can be."""
        if name is not None and (name.isdigit() or not name.strip()):
            raise UsageError(f"A run's name cannot be blank or a number, as {name!r} is.")
        threshold = self.snapshot().facts["min_plddt"] if min_plddt is None else min_plddt
        options, count = SearchOptions(mode, prefilter, evalue, max_hits, where, threshold), thread_count(threads)
        from fragindex.search.queries import gather

        lazy = isinstance(queries, Iterator)  # its names are looked up while the search runs
        given = self._reading(lambda snapshot: gather(queries, snapshot.hold() if lazy else snapshot))
        from fragindex.search.batch import search_all
        from fragindex.store.history import History

        with explained(self.layout.folder):
            run = search_all(self._searching(options, executor), given, options, count, progress)
            results = Results(run, count)
            if measure:
                results.measure()
            if store:
                History(run.snapshot).record(run, name)
        return results

    def cluster(
        self,
        *,
        evalue: float = EVALUE,
        coverage: float = COVERAGE,
        tmscore: float = 0.0,
        mode: str = "combined",
        prefilter: str | None = None,
        where: str | None = None,
        store: bool = True,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> "Clusters":
        """Group the chains around representatives, so that each member meets the thresholds against its own."""
        options = SearchOptions(mode, prefilter, evalue, None, where, self.snapshot().facts["min_plddt"])
        thresholds, count = Thresholds(coverage, tmscore), thread_count(threads)
        from fragindex.clustering.clusters import cluster_all

        return self._reading(
            lambda _: cluster_all(self._searching(options, executor), options, thresholds, store, count, progress)
        )

    def evaluate(
        self,
        *,
        queries: int = QUERIES,
        min_members: int = MIN_MEMBERS,
        mode: str = "combined",
        store: bool = True,
        threads: int | None = None,
        progress: Progress = silent,
    ) -> "Evaluation":
        """How well each method finds relatives among the labelled chains. So many of them are searched for."""
        options, count = EvaluationOptions(mode, queries, min_members), thread_count(threads)
        if not (labelled := self.snapshot().count_labelled()):
            raise InputError(
                f"{self.layout.folder}: no chain has a label. Add them with `fragindex index INDEX --labels FILE`, "
                "from a CATH, SCOPe or ECOD list or a table of names and labels."
            )
        from fragindex.accuracy.evaluation import Evaluator
        from fragindex.accuracy.report import Evaluation

        where = None if labelled == len(self) else "label IS NOT NULL"

        def search(chains: list[Chain], evalue: float) -> Results:
            return self.search(
                chains, mode=mode, evalue=evalue, where=where, store=False, threads=count, progress=progress
            )

        def measured(snapshot: Snapshot) -> "Figures":
            snapshot.hold()
            return Evaluator(self.searcher(SearchOptions(mode, condition=where)), options, progress).run(search)

        figures = self._reading(measured)
        return Evaluation(figures, figures.record() if store else None)

    def results(self, run: int | str | None = None, *, threads: int | None = None) -> Results:
        """A recorded run, by number or by name; by default the latest."""
        from fragindex.store.history import History

        found = History(self._open()).load(run)
        if not self._others and (others := found.value("SELECT others FROM runs")):
            try:
                return Index(self.layout.folder, others).results(found.number, threads=threads)
            except FragindexError as error:
                message = "This run also searched other indexes, whose labels and coordinates are missing here. %s"
                logging.getLogger("fragindex").warning(message, error)
        return Results(found, thread_count(threads))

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
        from fragindex.store.checking import faults

        return model_faults(self.snapshot().layout.model) + self._reading(faults, alone=True)
