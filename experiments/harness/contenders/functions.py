"""A user's own algorithm as a Python function."""

import copy
import functools
import inspect
from collections.abc import Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.errors import InputError
from miners.experiments.harness.contenders import answers, importing
from miners.experiments.harness.contenders.base import PlugIn, Result
from miners.experiments.harness.contenders.forms import encoded
from miners.experiments.harness.jobs import Form, Job, Spec
from miners.rules.result import Rules

_FORM_OF_PARAMETER = {"baskets": Form.BASKETS, "onehot": Form.ONEHOT}


class Function(PlugIn):
    """`function(data, min_count)`. A first parameter named `baskets` or `onehot` asks for that form of the data."""

    def __init__(self, name: str, options: dict[str, Any], spec: Spec) -> None:
        super().__init__(name, options)
        self._spec = spec

    @functools.cached_property
    def _function(self) -> Any:
        return importing.function_of(self._spec)

    @functools.cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self._function).parameters
        except (TypeError, ValueError) as error:  # as with many compiled functions
            if isinstance(error, InputError):
                raise
            raise InputError(f"cannot read the parameters of {self.name}: call it from a Python function") from None

    @property
    def _takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self._parameters.values())

    @property
    def _asked_form(self) -> Form | None:
        return _FORM_OF_PARAMETER.get(next(iter(self._parameters), ""))

    def form(self, job: Job) -> Form:
        return Form.PREPARED if job.setup else self._asked_form or job.start

    def validate(self, job: Job) -> None:
        if self._takes_any:
            return
        if job.check == "answer" and "min_count" not in self._parameters:
            raise InputError(f"{self.name} needs a parameter 'min_count', after the data")
        self.require_known_options(
            self.chosen, [*list(self._parameters)[1:], *self.options_of_setup(job), *self.defaults]
        )

    def load(self) -> None:
        _ = self._parameters

    def source_files(self) -> list[Path]:
        return importing.source_files(self._spec)

    def fresh(self, given: Any, job: Job) -> Any:
        if job.setup:
            return given
        return [basket.copy() for basket in given] if isinstance(given, list) else copy.deepcopy(given)

    def run(self, given: Any, job: Job) -> Result:
        # One that takes `Transactions` starts and ends where our own miners do.
        is_like_ours = not job.setup and not self._asked_form and job.start != Form.ENCODED
        offered = {"min_count": job.min_count, "threads": job.threads} | self.options
        taken = {name: value for name, value in offered.items() if self._takes_any or name in self._parameters}
        if "min_confidence" in self._parameters:
            taken = self.min_confidence(job) | taken
        found = self._function(encoded(given, job) if is_like_ours else given, **taken)
        if isinstance(found, Iterator):  # its work belongs on the clock
            found = list(found)
        result = Result(found)
        if (job.rules or job.rule_counts) and not self._are_rules(found, job):
            sets = answers.as_itemsets(found, job.data.transactions, has_subsets=self.family is Family.ALL)
            result = self.with_rules(sets, job)
        if is_like_ours and isinstance(
            last := result.found if result.rules is None else result.rules, Itemsets | Rules
        ):
            result.frame = last.to_frame()
        return result

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        found = result.found if result.rules is None else result.rules
        convert = answers.as_rules if self._are_rules(found, job) else answers.as_itemsets
        return convert(found, job.data.transactions)

    def size(self, result: Result, job: Job) -> int:
        """A function that only counts returns a number, or one for each length as `count_itemsets` does."""
        if isinstance(found := result.found, Mapping) and all(isinstance(length, Integral) for length in found):
            return int(sum(found.values()))
        return int(found) if isinstance(found, Integral) else super().size(result, job)

    def _are_rules(self, found: Any, job: Job) -> bool:
        if isinstance(found, Itemsets | Rules):
            return isinstance(found, Rules)
        return self.family is Family.RARE_CONSEQUENT or (job.rules is not None and answers.are_rules(found))
