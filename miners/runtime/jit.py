"""How kernels are compiled and cached. Every compiled function uses one of the three decorators here."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
from numba.core import caching
from numba.core.runtime import rtsys

from miners.runtime import progress
from miners.runtime.interrupts import with_signals_held

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_OWN_IMPORT = re.compile(r"^from (miners[\w.]*) import (\([^)]*|[^#\n]*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    compiled = _cached(numba.njit(**_OPTIONS)(function))
    return cast(
        Function, compiled if _is_plain(get_type_hints(function).get("return")) else with_signals_held(compiled)
    )


def _is_plain(returned: Any) -> bool:
    """Whether a return type is made of numbers alone."""
    if get_origin(returned) is tuple:
        return all(map(_is_plain, get_args(returned)))
    return returned in (type(None), bool, int, float)


def kernel_with_gil(function: Function) -> Function:
    """Compile a kernel that touches Python objects."""
    return cast(Function, _cached(numba.njit(**(_OPTIONS | {"nogil": False}))(function)))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It can neither allocate nor return a new array.

    In exchange it counts no references, which otherwise costs two atomic operations for each array in each call,
    and it is inlined, so that passing a named tuple of arrays is free.
    """
    return cast(Function, numba.njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True, forceinline=True)(function))


@functools.cache
def _source_and_imports(module: str) -> tuple[bytes, set[str]]:
    """A module's source, and the modules of this package that it imports or takes names from."""
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = {
        f"{origin}.{name}" if f"{origin}.{name}" in sys.modules else origin
        for origin, names in _OWN_IMPORT.findall(source)
        for name in re.findall(r"\w+", re.sub(r" as \w+", "", names))
    }
    return source.encode(), imported


@functools.cache
def _source_hash(module: str) -> bytes:
    """Hash a module together with all that it imports from this package, directly or not."""
    reached = [module]
    for name in reached:
        reached += sorted(_source_and_imports(name)[1].difference(reached))
    return hashlib.blake2b(b"".join(_source_and_imports(name)[0] for name in reached)).digest()


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own stamp misses an edit to a callee in another file, and would then run old code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_hash(function.__module__)

    def load_overload(self, signature: object, context: object) -> object:
        # Numba's own version first loads all that compiling needs, which takes longer than a small job.
        rtsys.initialize(context)
        compiled = self._load_overload(signature, context)
        if compiled is None:
            progress.announce_compiling()
        return compiled


def _cached(dispatcher: Any) -> Any:
    # Numba raises RuntimeError where no folder is writable; each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _SourceKeyedCache(dispatcher.py_func)
    return dispatcher
