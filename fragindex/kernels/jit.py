"""The one place that holds numba's options."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _version(module: str) -> str:
    """A digest of a module and of those that it imports: numba misses changes to what it takes from another file."""
    source = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py").read_text("utf-8")
    imported = re.findall(r"^from (fragindex\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_version, imported)]).encode()).hexdigest()[:16]


CACHE_FOLDER = Path(numba.config.CACHE_DIR or user_cache_path("fragindex") / "kernels")
# Sums may be reordered, so that loops vectorise; infinities and NaN keep their meaning.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class _QuickCache(FunctionCache):
    """numba would import its whole compiler, and SciPy, before it loads machine code that needs neither."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    compiled, folder = (
        numba.njit(no_cfunc_wrapper=True, **OPTIONS)(function),
        CACHE_FOLDER / _version(function.__module__),
    )
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled._cache = _QuickCache(function)
    finally:
        numba.config.CACHE_DIR = usual
    return cast(Function, compiled)


_PIECE: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **OPTIONS}


def inlined(function: Function) -> Function:
    """A piece of a kernel, which Python cannot call."""
    return cast(Function, numba.njit(**_PIECE)(function))


def borrowing(function: Function) -> Function:
    """A piece that neither makes nor returns an array. It counts no references, which would cost more than its work."""
    return cast(Function, numba.njit(_nrt=False, **_PIECE)(function))


class _Notice(event.Listener):
    """Explains the wait, once."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("fragindex."):
            self.given = True
            logging.getLogger("fragindex").info("Compiling for this processor. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)


def has_compiled() -> bool:
    return _notice.given
