"""Finding a user's function. Only a process that runs no other contender may do so: imports are shared state."""

import contextlib
import functools
import importlib.util
import inspect
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from miners.errors import InputError
from miners.experiments.harness import sources
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Spec


def function_of(spec: Spec) -> Callable[..., Any]:
    """Import `module:function` or `path/file.py:function`, looking in the current folder first."""
    if not isinstance(spec, str):
        return spec
    try:
        function: Callable[..., Any] = operator.attrgetter(spec.rpartition(":")[2])(_module_of(spec, Path.cwd()))
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # a script may read its arguments, and exit, as it is imported
        raise InputError(f"cannot import {spec}: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise InputError(f"{spec} is not a function")
    return function


def call_with(spec: Spec, *arguments: Any, **offered: Any) -> Any:
    """Call a function with those of the offered keywords that it has parameters for."""
    function = function_of(spec)
    parameters = inspect.signature(function).parameters
    return function(*arguments, **{name: value for name, value in offered.items() if name in parameters})


def source_files(spec: Spec) -> list[Path]:
    """The files of a function, and the user's own that were imported with it, by whatever means."""
    function = function_of(spec)
    named = _module_of(spec, Path.cwd()) if isinstance(spec, str) else None
    own = _files_of([named, sys.modules.get(getattr(function, "__module__", ""))])
    if all(map(sources.is_ours, own)):
        return own
    return own + [file for file in _files_of(list(sys.modules.values())) if _is_users(file)]


def _is_users(file: Path) -> bool:
    return not sources.is_library(file) and not sources.is_ours(file)


def _files_of(modules: list[Any]) -> list[Path]:
    names = [vars(module).get("__file__") for module in modules if isinstance(module, ModuleType)]
    return [Path(name).absolute() for name in names if name and Path(name).is_file()]


@functools.cache
def _module_of(spec: str, current_folder: Path) -> ModuleType:
    name = spec.rpartition(":")[0]
    if name.startswith("miners."):
        return importlib.import_module(name)
    file = (current_folder / Path(name).expanduser()).resolve() if name.endswith(".py") else None
    sys.path.insert(0, str(folder := file.parent if file else current_folder))
    module = _import_file(file) if file else importlib.import_module(name)
    imported = {each for own in _files_of([module]) for dots, each, _ in sources.imported_names(own) if not dots}
    for each in imported if file else {name, *imported}:
        _require_not_hidden(each.partition(".")[0], folder)
    return module


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """Under a name made from its path, which no library has."""
    spec: Any = importlib.util.spec_from_file_location(f"plug_in_{short_hash([bytes(path)])}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _require_not_hidden(name: str, folder: Path) -> None:
    """The harness has imported its own libraries already, and a user's module of such a name would never be run."""
    with contextlib.suppress(IndexError):
        own, used = sources.module_file(folder / name), _files_of([sys.modules.get(name)])[0]
        if own and not own.samefile(used):
            raise InputError(f"{own} cannot be imported, as the harness has a module called {name}: rename it")
