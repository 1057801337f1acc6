"""Users' own algorithms: a Python function, or a program with the FIMI workshop's command line."""

import copy
import functools
import importlib.util
import inspect
import operator
import reprlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from miners.errors import InputError, MinersError
from miners.experiments.harness.contenders.base import Contender, Result, with_rules
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Form, Job
from miners.itemsets import Itemsets
from miners.rules.result import Rules

_FORM_OF_PARAMETER = {"baskets": Form.BASKETS, "onehot": Form.ONEHOT}
_FIMI_LINE = r"^[\d\s]*\(\d+\)\s*$"


class Function(Contender):
    """`function(data, min_count)`. A first parameter named `baskets` or `onehot` asks for that form of the data."""

    is_plug_in = True

    def __init__(self, name: str, options: dict[str, Any], function: str | Callable[..., Any]) -> None:
        super().__init__(name, options)
        self._function = _import_function(function) if isinstance(function, str) else function
        self._parameters = inspect.signature(self._function).parameters
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in self._parameters.values())

    def form(self, job: Job) -> Form:
        return _FORM_OF_PARAMETER.get(next(iter(self._parameters), ""), Form.ENCODED)

    def validate(self, job: Job) -> None:
        if job.checked and not self._takes_any and "min_count" not in self._parameters:
            raise InputError(f"{self.name} needs a parameter 'min_count', after the data")
        if not self._takes_any:
            self.require_known_options(self.options, list(self._parameters)[1:])

    def source_hash(self) -> str:
        """Covers the function's whole package or, for a lone file, the Python files beside it."""
        module = sys.modules.get(getattr(self._function, "__module__", "").partition(".")[0])
        file = Path(getattr(module, "__file__", None) or "")
        sources = file.parent.glob("**/*.py" if file.name == "__init__.py" else "*.py") if file.name else []
        return short_hash([cloudpickle.dumps(self._function), *(path.read_bytes() for path in sorted(sources))])

    def fresh(self, given: Any) -> Any:
        return [basket.copy() for basket in given] if isinstance(given, list) else copy.deepcopy(given)

    def run(self, given: Any, job: Job) -> Result:
        offered = {"min_count": job.min_count, "threads": job.threads}
        taken = {name: value for name, value in offered.items() if self._takes_any or name in self._parameters}
        found = self._function(given, **taken, **self.options)
        if inspect.isgenerator(found) or isinstance(found, map | filter | zip):  # its work belongs on the clock
            found = list(found)
        return with_rules(_as_itemsets(found, job) if job.rules or job.rule_counts else found, job)

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        return _as_itemsets(result.found if result.rules is None else result.rules, job)


class Program(Contender):
    """`command INPUT MINIMUM-COUNT OUTPUT`, which writes a line such as `1 4 7 (25)` for each frequent set."""

    is_plug_in = True

    def __init__(self, name: str, options: dict[str, Any], command: str) -> None:
        super().__init__(name, options)
        try:
            self._command = shlex.split(command) or [""]
        except ValueError as error:
            raise InputError(f"cannot read the command in {name}: {error}") from None

    def form(self, job: Job) -> Form:
        return Form.FILE

    def validate(self, job: Job) -> None:
        if not shutil.which(self._command[0]):
            raise InputError(f"cannot run {self._command[0]!r}: there is no such program, or it is not executable")
        self.require_known_options(self.options, [])
        if job.rules is not None or job.rule_counts:
            raise InputError(f"{self.name} finds itemsets only: the FIMI command line has no rules")

    def source_hash(self) -> str:
        files = map(Path, [shutil.which(self._command[0]) or "", *self._command[1:]])
        return short_hash(path.read_bytes() for path in files if path.is_file())

    def run(self, given: Path, job: Job) -> Result:
        output = given.with_name("output.txt")
        output.unlink(missing_ok=True)
        ended = subprocess.run(
            [*self._command, given, str(job.min_count), output], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if ended.returncode:
            last_words = ended.stderr.decode(errors="replace").strip().splitlines()[-1:]
            raise MinersError(": ".join([f"exited with status {ended.returncode}", *last_words]))
        if not output.exists():
            raise MinersError("wrote no output file")
        return Result(output)

    def answer(self, result: Result, job: Job) -> Itemsets:
        lines = pc.split_pattern(pa.scalar(result.found.read_text(), pa.large_string()), "\n").values
        lines = lines.filter(pc.match_substring_regex(lines, r"\S"))
        if len(wrong := lines.filter(pc.invert(pc.match_substring_regex(lines, _FIMI_LINE)))):
            raise MinersError(f"wrote {wrong[0].as_py()[:60]!r}, where a line such as '1 4 7 (25)' belongs")
        lines = lines.filter(pc.match_substring_regex(lines, r"^\s*\d"))  # the empty set is not compared
        halves = pc.split_pattern(pc.ascii_rtrim(lines, ") \t\r"), "(")
        counts = pc.list_element(halves, 1).cast(pa.int64()).to_numpy()
        sets = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pc.list_element(halves, 0)))
        labels, codes = job.data.transactions.labels, sets.values.cast(pa.int64()).to_numpy()
        if codes.max(initial=-1) >= len(labels):
            raise MinersError(f"wrote the item {codes.max()}, which is not in its input")
        named = pa.array([str(label) for label in labels], pa.string()).take(codes)  # digests go by a label's text
        return Itemsets.from_sets(
            pa.ListArray.from_arrays(sets.offsets, named), counts, n_rows=len(job.data.transactions)
        )


def _import_function(location: str) -> Callable[..., Any]:
    """Import `module:function` or `path/file.py:function`, looking in the current folder too."""
    module, _, name = location.rpartition(":")
    is_file = module.endswith(".py")
    if (folder := str((Path(module).parent if is_file else Path()).resolve())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        source = _import_file(Path(module).resolve()) if is_file else importlib.import_module(module)
        function: Callable[..., Any] = operator.attrgetter(name)(source)
    except Exception as error:
        raise InputError(f"cannot import {location}: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise InputError(f"{location} is not a function")
    return function


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """Under a name made from its path, so that old/miner.py and new/miner.py can be compared."""
    spec: Any = importlib.util.spec_from_file_location(f"plug_in_{short_hash([bytes(path)])}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _as_itemsets(found: Any, job: Job) -> Itemsets | Rules:
    """Take a mapping from itemsets to counts, pairs of the two, or a frame as `Itemsets.to_frame` makes."""
    if isinstance(found, Itemsets | Rules):
        return found
    n_rows = len(job.data.transactions)
    if isinstance(found, pd.DataFrame):
        return Itemsets.from_sets(found["itemsets"], found["count"].to_numpy(), n_rows=n_rows)
    try:
        pairs = [
            (items, count) for items, count in (found.items() if isinstance(found, Mapping) else found) if len(items)
        ]
    except (TypeError, ValueError):
        example = "{('milk', 'tea'): 25}"
        raise MinersError(f"returned {reprlib.repr(found)}; return itemsets with counts, as in {example}") from None
    counts = np.array([count for _, count in pairs])
    if (counts % 1).any():
        raise MinersError("returned fractions; return the number of rows that hold each itemset")
    return Itemsets.from_sets([items for items, _ in pairs], counts.astype(np.int64), n_rows=n_rows)
