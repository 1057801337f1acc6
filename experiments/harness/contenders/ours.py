"""The algorithms of the registry."""

import inspect
from typing import Any

from miners.algorithms import Algorithm
from miners.core.transactions import Transactions
from miners.experiments.harness.contenders.base import Contender, Result, with_rules
from miners.experiments.harness.jobs import Form, Job

_SET_BY_HARNESS = {"data", "min_support", "min_count", "threads"}


class Ours(Contender):
    def __init__(self, name: str, options: dict[str, Any], algorithm: Algorithm) -> None:
        super().__init__(name, algorithm.options(**options))
        self.algorithm, self.family, self.approximate = algorithm, algorithm.family, algorithm.approximate
        self._chosen = {name for name, value in options.items() if (name, value) not in algorithm.fixed.items()}

    def form(self, job: Job) -> Form:
        return job.start

    def validate(self, job: Job) -> None:
        parameters = inspect.signature(self.algorithm.function).parameters
        closed = {*_SET_BY_HARNESS, *self.algorithm.fixed}
        self.require_known_options(self._chosen, [name for name in parameters if name not in closed])

    def load(self) -> None:
        _ = self.algorithm.function

    def makes_rules(self, job: Job) -> bool:
        return self.algorithm.makes_rules or job.rules is not None

    def run(self, given: Any, job: Job) -> Result:
        if job.start == Form.SPARSE:
            given = Transactions.from_onehot(given, labels=job.data.transactions.labels)
        found = self.algorithm.run(given, min_count=job.min_count, threads=job.threads, **self.options)
        result = with_rules(found, job)
        if job.start != Form.ENCODED:
            result.frame = self.answer(result, job).to_frame()
        return result
