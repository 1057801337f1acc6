"""The code that a contender runs: its files and all that they import. An edit elsewhere leaves its points valid."""

import ast
import functools
import hashlib
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

import miners
import miners.datasets
import miners.experiments
from miners.experiments.harness.fingerprint import short_hash

_OUR_FOLDERS = {
    each.__name__: Path(str(each.__file__)).parent for each in (miners.datasets, miners.experiments, miners)
}
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")  # by name, as an environment may be layered on others
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_INSTALLED_PROGRAMS = Path(sysconfig.get_path("scripts"))  # often within a checkout, but no part of it
_NEVER_TIMED = "miners.plots"  # results import it for their `plot` methods
_BINARIES = (".so", ".dylib", ".jar")


def code_hash(roots: Iterable[Path], leaves: Iterable[Path] = ()) -> str:
    """Stands for the content of the `leaves`, and of the `roots` with all that they import, in functions too."""
    found = set(waiting := [root.absolute() for root in roots])
    packages = {package for root in waiting if (package := _installed_package(root))}
    while waiting:
        file = waiting.pop()
        if file.suffix == ".py" and (package := _installed_package(file)) in {None, *packages}:
            needed = {*_imported_files(file), *(() if package or is_ours(file) else _binaries_named_in(file))}
            waiting += needed - found
            found |= needed
    return short_hash(sorted(_content_hash(file) for file in {*found, *leaves}))


def package_hash() -> str:
    """Stands for all of `miners`, and is the same for a checkout and an installation."""
    return short_hash(sorted({_content_hash(file) for each in _OUR_FOLDERS.values() for file in each.rglob("*.py")}))


def is_ours(file: Path) -> bool:
    return any(file.is_relative_to(folder) for folder in _OUR_FOLDERS.values())


def is_library(file: Path) -> bool:
    return _installed_package(file) is not None


def commit_of(file: Path) -> str:
    """The commit of the Git checkout that holds a file, with "-dirty" if it has changes. Empty if there is none."""
    if is_library(file) or is_ours(file) or file.is_relative_to(_INSTALLED_PROGRAMS):
        return ""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, cwd=file.parent, capture_output=True, text=True).stdout.strip()
    except OSError:  # no Git
        return ""


def imported_names(file: Path) -> list[tuple[int, str, list[str]]]:
    """Each import statement, as its number of leading dots, its module and the names taken from it."""
    return _parse_imports(file, file.stat().st_mtime_ns)


def module_file(stem: Path) -> Path | None:
    """The file of the module or package at a path that lacks its suffix."""
    files = [stem / "__init__.py", *(Path(f"{stem}{suffix}") for suffix in all_suffixes())]
    return next((file for file in files if file.is_file()), None)


def _installed_package(file: Path) -> str | None:
    """The library that a file belongs to, unless it is ours or the user's own."""
    if is_ours(file):
        return None
    folder = next((each for each in file.parents if each.name in _LIBRARY_FOLDERS or each == _STANDARD_LIBRARY), None)
    return file.relative_to(folder).parts[0] if folder else None


def _content_hash(file: Path) -> bytes:
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "blake2b").digest()
    # Of a library only the first file is read; the time at which it was installed stands for the others.
    return digest + (str(file.stat().st_mtime_ns).encode() if is_library(file) else b"")


@functools.cache
def _parse_imports(file: Path, _changed_at: int) -> list[tuple[int, str, list[str]]]:
    try:
        waiting: list[ast.AST] = [ast.parse(file.read_bytes())]
    except (SyntaxError, ValueError):  # importing it will say so
        return []
    found: list[tuple[int, str, list[str]]] = []
    while waiting:
        match node := waiting.pop():
            case ast.Import():
                found += [(0, alias.name, []) for alias in node.names]
            case ast.ImportFrom():
                found.append((node.level, node.module or "", [alias.name for alias in node.names]))
            case _:
                waiting += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return found


def _imported_files(file: Path) -> Iterator[Path]:
    for dots, module, names in imported_names(file):
        first, *rest = module.split(".")
        if not dots and first == "miners":
            yield from _our_files(module, names)
        elif dots or not (is_ours(file) or first in sys.stdlib_module_names):
            folders = (
                file.parents[dots - 1 : dots] if dots else [file.parent, *(Path(each).absolute() for each in sys.path)]
            )
            stem = next(
                (each / first for each in folders if module_file(each / first) or (each / first).is_dir()), None
            )
            if stem:
                packages = [stem.joinpath(*rest[:depth]) for depth in range(len(rest) + 1)]
                yield from filter(None, map(module_file, [*packages, *(packages[-1] / name for name in names)]))


def _our_files(module: str, names: list[str]) -> Iterator[Path]:
    """A package's own file counts only where a name is taken from it: the registry changes with each algorithm."""

    def find(name: str) -> Path | None:
        package = next(package for package in _OUR_FOLDERS if f"{name}.".startswith(f"{package}."))
        return module_file(_OUR_FOLDERS[package].joinpath(*name.removeprefix(package).split(".")))

    if not module.startswith(_NEVER_TIMED):
        yield from filter(None, [find(f"{module}.{name}") or find(module) for name in names] or [find(module)])


def _binaries_named_in(file: Path) -> list[Path]:
    """The programs and compiled libraries beside a file that it may run or load."""
    text = file.read_bytes()
    named = [each for each in file.parent.iterdir() if os.fsencode(each.name) in text and each.is_file()]
    return [each for each in named if each.suffix in _BINARIES or (not each.suffix and os.access(each, os.X_OK))]
