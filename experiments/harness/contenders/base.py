"""What the harness asks of anything that it runs."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from miners.algorithms import ALGORITHMS, Algorithm, Family
from miners.core.itemsets import Itemsets
from miners.errors import InputError
from miners.experiments.harness.contenders.importing import function_of
from miners.experiments.harness.jobs import Form, Job
from miners.rules.result import Rules

_WITHOUT_TERMS = (Family.ALL, Family.CLOSED, Family.MAXIMAL)
_WITH_RARE_RULES = (Family.RARE_ITEMS, Family.NEARLY_RARE_ITEMS, Family.GROWING_RARE_ITEMS)


@dataclass
class Result:
    """All that a run made. It is held until the clock has stopped, so that nobody is timed freeing it."""

    found: Any  # in the algorithm's own form
    rules: Any = None
    rule_counts: Mapping[str, int] = field(default_factory=dict)
    frame: Any = None
    peak_bytes: int | None = None  # of a program, as the system accounted it


class Contender(ABC):
    family = Family.ALL
    approximate = False
    defaults: Mapping[str, Any] = {}  # the options that are part of its question, such as max_support
    is_plug_in = False
    is_reference = False
    is_checked_each_run = True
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
    def source_files(self) -> list[Path]:
        """Where its code begins."""

    @abstractmethod
    def run(self, given: Any, job: Job) -> Result:
        """The timed part: from its own form of input to its own complete result."""

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        """The result in our terms, made outside the clock."""
        answer: Itemsets | Rules = result.found if result.rules is None else result.rules
        return answer

    def size(self, result: Result, job: Job) -> int:
        return len(self.answer(result, job))

    def fresh(self, given: Any, job: Job) -> Any:
        """The input for one run: a copy, if `run` cannot be trusted to leave it alone."""
        return given

    def load(self) -> None:  # noqa: B027 - optional
        """Import what `run` needs."""

    @property
    def is_available(self) -> bool:
        """Whether it is installed here. A study may leave out an optional one that is not."""
        return True

    @property
    def terms(self) -> dict[str, Any]:
        """The options on which the right answer depends."""
        names = ["max_len", *(() if self.family in _WITHOUT_TERMS else self.defaults)]
        return {name: self.options[name] for name in names if name in self.options}

    @property
    def stand_in(self) -> tuple[str, Mapping[str, Any]]:
        """The name and options of a contender that has the same question, and needs none of the user's code."""
        return self.name, self.options

    def makes_rules(self, job: Job) -> bool:
        return self.family is Family.RARE_CONSEQUENT or job.rules is not None

    def answers_like(self, algorithm: Algorithm) -> None:
        self.family, self.approximate, self.defaults = algorithm.family, algorithm.approximate, algorithm.defaults

    def require_known_options(self, given: Iterable[str], known: Iterable[str]) -> None:
        if unknown := sorted(set(given) - set(known)):
            raise InputError(f"{self.name} has no option {unknown[0]}; it takes {', '.join(known) or 'none'}")

    def with_rules(self, found: Any, job: Job) -> Result:
        """Go on from our kind of itemsets to whatever rules the job asks for."""
        if not isinstance(found, Itemsets):
            return Result(found)
        own = {"max_support": self.options["max_support"]} if self.family in _WITH_RARE_RULES else {}
        own["threads"] = job.threads
        counts = {name: found.count_rules(**own | dict(filters)) for name, filters in job.rule_counts.items()}
        return Result(found, None if job.rules is None else found.rules(**own | dict(job.rules)), counts)


class PlugIn(Contender):
    """The user's own. Its option `like` names the algorithm of ours whose question it answers."""

    is_plug_in = True

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        like = str(options.get("like", "mine"))
        self._like = ALGORITHMS.get(like) or ALGORITHMS.get(f"mine-{like}")
        if not self._like:
            raise InputError(f"like must be closed, maximal or one of {', '.join(ALGORITHMS)}, not {like!r}")
        self.answers_like(self._like)
        self.chosen = {name: value for name, value in options.items() if name != "like"}
        super().__init__(name, {**self.defaults, **self.chosen})

    @property
    def stand_in(self) -> tuple[str, Mapping[str, Any]]:
        return self._like.name if self._like else "mine", self.terms

    def options_of_setup(self, job: Job) -> list[str]:
        return list(inspect.signature(function_of(job.setup)).parameters)[1:] if job.setup else []

    def min_confidence(self, job: Job) -> dict[str, Any]:
        """The confidence of the rules that it may make itself, as a keyword."""
        return {"min_confidence": job.rules["min_confidence"]} if job.rules else {}
