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
import platformdirs

from miners.errors import MinersError
from miners.runtime import progress

_CHECKSUM_BYTES = 16
_RUNTIME_SYMBOL = b"NRT_"  # begins the name of every function of Numba's runtime
_OWN_IMPORT = re.compile(r"^from (miners[\w.]*) import (\([^)]*|[^#\n]*)", re.MULTILINE)

_failures: list[str] = []  # why kernels were not saved


def attach(dispatcher: Any) -> None:
    """Give a compiled function its cache. Where that cannot be done, each process compiles for itself."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)


def require_saved() -> None:
    """For callers whose aim is the cache itself."""
    if _failures:
        raise MinersError(f"compiled code cannot be saved ({_failures[0]}): set NUMBA_CACHE_DIR to a writable folder")


class _KernelCache:
    """What Numba's dispatcher asks of a cache, by way of Numba's private methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._source_hash = _source_hash(function.__module__)  # now, as the files may be edited while this runs
        self._folders = _folders(Path(function.__code__.co_filename).parent)
        self.cache_path = self._folders[0]

    def load_overload(self, signature: object, context: Any) -> object:
        for folder in self._folders:
            with _if_numba_fits(), contextlib.suppress(OSError):
                from numba.core.compiler import CompileResult
                from numba.core.runtime import rtsys

                stored = (folder / self._file_name(signature, context)).read_bytes()
                checksum, packed = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == self._checksum(packed):
                    if _RUNTIME_SYMBOL in packed:  # Numba's own cache loads this, and all that compiling needs
                        rtsys.initialize(context)
                    return CompileResult._rebuild(context, *pickle.loads(packed))
        progress.announce_compiling()
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        with _if_numba_fits():
            from numba.core.serialize import dumps

            if compiled.library.has_dynamic_globals:
                _failures.append(f"{self._function.__name__} holds an address of this process")
                return
            name, packed = self._file_name(signature, compiled.target_context), dumps(compiled._reduce())
            for folder in self._folders:
                try:
                    return _replace(folder / name, self._checksum(packed) + packed)
                except OSError as error:
                    failure = f"{folder}: {error.strerror}"
            _failures.append(failure)

    def _file_name(self, signature: object, context: Any) -> str:
        target = signature, context.codegen().magic_tuple(), bool(numba.config.BOUNDSCHECK), sys.version
        module = self._function.__module__.rpartition(".")[2]
        return f"{module}.{self._function.__name__}.{_short_hash(target, numba.__version__)}.kernel"

    def _checksum(self, packed: bytes) -> bytes:
        return hashlib.blake2b(packed, digest_size=_CHECKSUM_BYTES, key=self._source_hash).digest()


@functools.cache
def _folders(source_folder: Path) -> list[Path]:
    """Kernels are saved in the first that can be written, and read from any: an image's own is often read-only."""
    name = f"{source_folder.name}-{_short_hash(source_folder)}"  # several installations may share a folder
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, name)]
    return [source_folder / "__pycache__", platformdirs.user_cache_path("miners") / "kernels" / name]


def _short_hash(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)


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
