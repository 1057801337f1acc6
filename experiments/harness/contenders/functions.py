"""A user's own algorithm as a Python function."""

import copy
import functools
import importlib.util
import inspect
import operator
import reprlib
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from miners.core.itemsets import Itemsets
from miners.errors import InputError, MinersError
from miners.experiments.harness.contenders.base import Contender, Result, with_rules
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Form, Job
from miners.rules.result import Rules

_FORM_OF_PARAMETER = {"baskets": Form.BASKETS, "onehot": Form.ONEHOT}


class Function(Contender):
    """`function(data, min_count)`. A first parameter named `baskets` or `onehot` asks for that form of the data."""

    is_plug_in = True

    def __init__(self, name: str, options: dict[str, Any], function: str | Callable[..., Any]) -> None:
        super().__init__(name, options)
        self._function = _import_function(function) if isinstance(function, str) else function
        try:
            self._parameters = inspect.signature(self._function).parameters
        except (TypeError, ValueError):  # as with many compiled functions
            raise InputError(f"cannot read the parameters of {name}: call it from a Python function") from None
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
        if isinstance(found, Iterator):  # its work belongs on the clock
            found = list(found)
        return with_rules(_as_itemsets(found, job) if job.rules or job.rule_counts else found, job)

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        return _as_itemsets(result.found if result.rules is None else result.rules, job)


def _import_function(location: str) -> Callable[..., Any]:
    """Import `module:function` or `path/file.py:function`, looking in the current folder too."""
    module, _, name = location.rpartition(":")
    is_file = module.endswith(".py")
    if (folder := str((Path(module).parent if is_file else Path()).resolve())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        source = _import_file(Path(module).resolve()) if is_file else importlib.import_module(module)
        function: Callable[..., Any] = operator.attrgetter(name)(source)
    except (Exception, SystemExit) as error:  # a script may read its arguments, and exit, as it is imported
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
    try:
        sets, counts = _sets_and_counts(found)
        if not (counts % 1).any():
            return Itemsets.from_sets(sets, counts.astype(np.int64), n_rows=len(job.data.transactions))
    except (TypeError, ValueError):
        example = "{('milk', 'tea'): 25}"
        raise MinersError(f"returned {reprlib.repr(found)}; return itemsets with counts, as in {example}") from None
    raise MinersError("returned fractions; return the number of rows that hold each itemset")


def _sets_and_counts(found: Any) -> tuple[Any, Any]:
    if isinstance(found, pd.DataFrame):
        if not {"itemsets", "count"} <= set(found.columns):
            raise MinersError(f"returned a frame of {list(found.columns)}; it needs the columns itemsets and count")
        return found["itemsets"], found["count"].to_numpy()
    pairs = [(items, count) for items, count in (found.items() if isinstance(found, Mapping) else found) if len(items)]
    return [items for items, _ in pairs], np.array([count for _, count in pairs])
