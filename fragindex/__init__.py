"""Protein homology search on fragment class probabilities, with results in SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fragindex.chain import Chain as Chain
    from fragindex.clustering.clusters import Clusters as Clusters
    from fragindex.errors import FragindexError as FragindexError
    from fragindex.errors import InputError as InputError
    from fragindex.errors import UsageError as UsageError
    from fragindex.hits import Assignment as Assignment
    from fragindex.hits import Domain as Domain
    from fragindex.hits import Hit as Hit
    from fragindex.index import Index as Index
    from fragindex.pairwise import Alignment as Alignment
    from fragindex.pairwise import align as align
    from fragindex.results import Results as Results
    from fragindex.training.description import describe_model as describe_model
    from fragindex.training.trainer import train as train

# Imported on first use, so that a worker or `fragindex --help` loads only what it needs.
_HOMES = {
    "Alignment": "pairwise",
    "Assignment": "hits",
    "Chain": "chain",
    "Clusters": "clustering.clusters",
    "Domain": "hits",
    "FragindexError": "errors",
    "Hit": "hits",
    "Index": "index",
    "InputError": "errors",
    "Results": "results",
    "UsageError": "errors",
    "align": "pairwise",
    "describe_model": "training.description",
    "train": "training.trainer",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fragindex' has no attribute {name!r}")
    return getattr(import_module(f"fragindex.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
