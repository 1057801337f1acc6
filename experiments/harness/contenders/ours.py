"""The algorithms of the registry."""

import inspect
from pathlib import Path
from typing import Any

from miners.algorithms import ALGORITHMS, Algorithm
from miners.experiments.harness.contenders.base import Contender, Result
from miners.experiments.harness.contenders.forms import encoded
from miners.experiments.harness.jobs import Form, Job

_SET_BY_HARNESS = {"data", "min_support", "min_count", "threads"}


class Ours(Contender):
    def __init__(self, name: str, options: dict[str, Any], algorithm: Algorithm) -> None:
        self._chosen = {name for name, value in options.items() if (name, value) not in algorithm.fixed.items()}
        self._fixed = algorithm.fixed
        self.algorithm = _with_these_options(algorithm, algorithm.options(**options))
        super().__init__(name, self.algorithm.options(**options))
        self.answers_like(self.algorithm)
        self.is_reference = self.algorithm.name == "mine"

    def form(self, job: Job) -> Form:
        return job.start

    def validate(self, job: Job) -> None:
        parameters = inspect.signature(self.algorithm.function).parameters
        closed = {*_SET_BY_HARNESS, *self._fixed}
        self.require_known_options(self._chosen, [name for name in parameters if name not in closed])

    def load(self) -> None:
        _ = self.algorithm.function

    def source_files(self) -> list[Path]:
        return [Path(inspect.getfile(inspect.unwrap(self.algorithm.function)))]

    def run(self, given: Any, job: Job) -> Result:
        if job.start == Form.SPARSE:  # a matrix has no labels
            given = encoded(given, job)
        found = self.algorithm.run(given, min_count=job.min_count, threads=job.threads, **self.options)
        result = self.with_rules(found, job)
        if job.start != Form.ENCODED:
            result.frame = self.answer(result, job).to_frame()
        return result


def _with_these_options(named: Algorithm, options: dict[str, Any]) -> Algorithm:
    """Options can make one entry of the registry into another, as `mine:kind=closed` is `mine-closed`."""
    alike = [each for each in ALGORITHMS.values() if each.location == named.location]
    fitting = [each for each in alike if all(options.get(name) == value for name, value in each.fixed.items())]
    return max([named, *fitting], key=lambda each: len(each.fixed))
