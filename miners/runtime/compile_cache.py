"""Compiled kernels on disk, one file for each kernel, signature and processor.

Numba's own cache misses an edit to a callee in another file, runs whatever a damaged file holds, and fails on a full
disk. A cache folder named by a hash of the source would mend only the first, and any edit would then cost all the
compiling (over a minute) in place of a few seconds. Here each file begins with a checksum that is keyed by the source
that its kernel can reach, so a stale file and a damaged one are both compiled again.
"""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba

from miners.errors import MinersError
from miners.runtime import progress

_CHECKSUM_BYTES = 16
_OWN_IMPORT = re.compile(r"^from (miners[\w.]*) import (\([^)]*|[^#\n]*)", re.MULTILINE)

_failures: list[Exception] = []  # why kernels were not saved


def attach(dispatcher: Any) -> None:
    """Give a compiled function its cache. Where that cannot be done, each process compiles for itself."""
    with _if_numba_fits(), _if_writable(RuntimeError):  # Numba's word for "no folder is writable"
        dispatcher._cache = _KernelCache(dispatcher.py_func)


def require_saved() -> None:
    """For callers whose aim is the cache itself."""
    if _failures:
        raise MinersError(f"compiled code cannot be saved ({_failures[0]}): set NUMBA_CACHE_DIR to a writable folder")


class _KernelCache:
    """What Numba's dispatcher asks of a cache. The only code that uses Numba's private classes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from numba.core.caching import CompileResultCacheImpl

        self._function = function
        self._source_hash = _source_hash(function.__module__)  # now, as the files may be edited while this runs
        self._packer = CompileResultCacheImpl(function)
        self.cache_path = Path(self._packer.locator.get_cache_path())

    def load_overload(self, signature: object, context: Any) -> object:
        with _if_numba_fits(), contextlib.suppress(OSError):
            from numba.core.runtime import rtsys

            stored = self._file(signature, context).read_bytes()
            checksum, packed = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == self._checksum(packed):
                rtsys.initialize(context)  # Numba's own cache loads all that compiling needs
                return self._packer.rebuild(context, pickle.loads(packed))
        progress.announce_compiling()
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        with _if_numba_fits(), _if_writable(OSError):
            from numba.core.serialize import dumps

            if self._packer.check_cachable(compiled):
                packed = dumps(self._packer.reduce(compiled))
                _replace(self._file(signature, compiled.target_context), self._checksum(packed) + packed)

    def _file(self, signature: object, context: Any) -> Path:
        target = signature, context.codegen().magic_tuple(), bool(numba.config.BOUNDSCHECK), sys.version
        variant = hashlib.blake2b(repr((target, numba.__version__)).encode(), digest_size=8).hexdigest()
        module = self._function.__module__.rpartition(".")[2]
        return self.cache_path / f"{module}.{self._function.__name__}.{variant}.kernel"

    def _checksum(self, packed: bytes) -> bytes:
        return hashlib.blake2b(packed, digest_size=_CHECKSUM_BYTES, key=self._source_hash).digest()


def _replace(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)


@contextlib.contextmanager
def _if_writable(failure: type[Exception]) -> Iterator[None]:
    try:
        yield
    except failure as error:
        _failures.append(error.with_traceback(None))


@contextlib.contextmanager
def _if_numba_fits() -> Iterator[None]:
    """A Numba that has renamed what is used here costs the cache, and nothing else."""
    try:
        yield
    except (ImportError, AttributeError, TypeError) as error:
        message = f"miners cannot cache compiled code with Numba {numba.__version__}, so each run compiles: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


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
