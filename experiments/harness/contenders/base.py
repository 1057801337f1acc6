"""What the harness asks of anything that it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.errors import InputError
from miners.experiments.harness.jobs import Form, Job
from miners.rules.result import Rules


@dataclass
class Result:
    """All that a run made. It is held until the clock has stopped, so that nobody is timed freeing it."""

    found: Any  # in the algorithm's own form
    rules: Any = None
    rule_counts: Mapping[str, int] = field(default_factory=dict)
    frame: Any = None


class Contender(ABC):
    family = Family.ALL
    approximate = False
    is_plug_in = False
    one_item_consequents = False

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self.name, self.options = name, options

    @abstractmethod
    def form(self, job: Job) -> Form:
        """The form of the data that `run` takes."""

    @abstractmethod
    def validate(self, job: Job) -> None:
        """Refuse a job that cannot run, before anything is measured."""

    @abstractmethod
    def run(self, given: Any, job: Job) -> Result:
        """The timed part: from its own form of input to its own complete result."""

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        """The result in our terms, made outside the clock."""
        answer: Itemsets | Rules = result.found if result.rules is None else result.rules
        return answer

    def fresh(self, given: Any) -> Any:
        """The input for one run: a copy, if `run` cannot be trusted to leave it alone."""
        return given

    def load(self) -> None:  # noqa: B027 - optional
        """Import what `run` needs."""

    def source_hash(self) -> str:
        """Stands for its code, where the harness's own fingerprint does not."""
        return ""

    def makes_rules(self, job: Job) -> bool:
        return job.rules is not None

    def require_known_options(self, given: Iterable[str], known: Iterable[str]) -> None:
        if unknown := sorted(set(given) - set(known)):
            raise InputError(f"{self.name} has no option {unknown[0]}; it takes {', '.join(known) or 'none'}")


def with_rules(found: Any, job: Job) -> Result:
    """Go on from our kind of itemsets to whatever rules the job asks for."""
    if not isinstance(found, Itemsets):
        return Result(found)
    counts = {name: found.count_rules(**filters, threads=job.threads) for name, filters in job.rule_counts.items()}
    return Result(found, None if job.rules is None else found.rules(**job.rules, threads=job.threads), counts)
