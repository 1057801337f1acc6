"""Proof that answers agree: each is compared, by digest, with the full answer filtered to the part that it claims."""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

import miners
from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.errors import MinersError
from miners.experiments.harness import oracle, serving
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.contenders.forms import input_for
from miners.experiments.harness.differences import describe_difference, keys_of
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Job, Row, Status
from miners.experiments.harness.machines import Machine
from miners.rules.result import Rules

AGREES, DISAGREES, UNCHECKED = "agrees", "disagrees", "unchecked"

_UNSTEADY = "its answer changes from run to run"
_KINDS = {Family.CLOSED: "closed", Family.MAXIMAL: "maximal"}


class DisagreementError(MinersError):
    """Two algorithms gave different answers. `measurements` has every row of the run."""

    def __init__(self, message: str, measurements: pd.DataFrame) -> None:
        super().__init__(message)
        self.measurements = measurements

    def lines(self) -> list[str]:
        return str(self).split("\n")


def disagreements(measurements: pd.DataFrame) -> list[str]:
    """For each wrong answer, a line that names its point and further lines that show the difference."""
    wrong = measurements[measurements["check"] == DISAGREES].to_dict("records")
    return [f"{row['curve']} on {row['data']} at count {row['min_count']:,}: {row['difference']}" for row in wrong]


def require_agreement(measurements: pd.DataFrame) -> None:
    if found := disagreements(measurements):
        raise DisagreementError("\n".join(["the answers disagree", *found]), measurements)


class Checker:
    """Checks points as they arrive, and works out each expected answer once."""

    def __init__(self) -> None:
        self._expected: dict[str, Any] = {}  # question -> digest or size, or None if the full answer is out of reach

    def check(self, job: Job, outcome: Row, machine: Machine) -> Row:
        if outcome["status"] != Status.OK or job.check == "none":
            return {"check": UNCHECKED}
        contender, largest_count = resolve(job.algorithm, job.options), outcome.get("largest_count", 0)
        question = _question(job, largest_count)
        if not outcome["steady"]:
            return _verdict(question, _UNSTEADY)
        answer = outcome["size" if job.check == "size" else "digest"]
        if contender.is_reference:  # it cannot vouch for itself; `cross_check` looks for a second opinion
            self._expected.setdefault(question, answer)
            return {"check": UNCHECKED, "question": question, "is_reference": True}
        if question not in self._expected:
            request = functools.partial(_expected_answer, largest_count=largest_count)
            self._expected[question] = _ask_reference(machine, request, [job]).get("answer")
        if (expected := self._expected[question]) is None:
            return {"check": UNCHECKED, "question": question}
        if expected == answer:
            return _verdict(question, "")
        if job.check == "size":
            return _verdict(question, f"it found {answer:,} where there are {expected:,}")
        reply = machine.call(functools.partial(_explain, largest_count=largest_count), job)
        if reply["status"] != Status.OK:
            unknown = {"check": UNCHECKED} if contender.approximate else _verdict(question, "the digests differ")
            return unknown | {"message": f"the difference could not be worked out: {reply['message']}"}
        return _verdict(question, reply["difference"] or ("" if contender.approximate else _UNSTEADY))


def cross_check(rows: list[Row]) -> list[Row]:
    """Settle the answers that had no reference, and the reference's own, by the other answers to their question."""
    answers = defaultdict(list)
    for row in rows:
        answers[row.get("question")].append(row)
    return [
        row | _second_opinion(row, answers[row["question"]]) if row["check"] == UNCHECKED and "question" in row else row
        for row in rows
    ]


def overlaps(answered: Sequence[tuple[Job, Row]], machine: Machine) -> dict[str, dict[str, int]]:
    """By their digests, how many results each two right answers share. The reference gives them again."""
    jobs, rows = zip(*answered, strict=True)
    request = functools.partial(_shared, answers=[(row["digest"], row.get("largest_count", 0)) for row in rows])
    found: dict[str, dict[str, int]] = _ask_reference(machine, request, jobs).get("shared", {})
    return found


def _second_opinion(row: Row, answers: list[Row]) -> Row:
    """The reference needs one other algorithm on its side. Any other needs the reference, or else a majority."""

    def voters(is_alike: bool) -> set[str | None]:
        chosen = [each for each in answers if (_answer(each) == _answer(row)) == is_alike]
        return {None if each.get("is_reference") else each["algorithm"] for each in chosen}

    alike, unlike, itself = voters(True), voters(False), None if row.get("is_reference") else row["algorithm"]
    if itself in unlike:  # on another number of threads, say
        return _verdict(row["question"], _UNSTEADY)
    if (None in unlike or len(unlike) >= len(alike)) and None not in alike:
        others = sorted(name or "the reference" for name in unlike)
        return _verdict(row["question"], f"its answer is not that of {', '.join(others)}")
    return {"check": AGREES} if len(alike) > 1 else {}


def _answer(row: Row) -> Any:
    return row.get("digest") or row["size"]


def _verdict(question: str, difference: str) -> Row:
    return {"check": DISAGREES if difference else AGREES, "question": question, "difference": difference}


def _question(job: Job, largest_count: int) -> str:
    """Equal for the jobs that must give equal answers."""
    contender = resolve(job.algorithm, job.options)
    reached = largest_count if contender.family is Family.GROWING_RARE_ITEMS else None
    implied = {"max_consequent_len": 1} if contender.one_item_consequents else {}
    rules = job.rules and sorted({**job.rules, **implied}.items())
    asked = [job.data.digest, int(job.min_count), contender.family, contender.terms, reached, rules, job.check]
    return short_hash([repr(asked).encode()])


def _ask_reference(machine: Machine, request: Callable[[list[Job]], Row], jobs: Sequence[Job]) -> Row:
    """Have a request answered in a process that has imported no contender, about jobs on the same data."""
    asked = [(resolve(job.algorithm, job.options).stand_in, job.min_count, job.rules) for job in jobs]
    neutral = Job(_as_reference, jobs[0].data, jobs[0].min_count, threads=jobs[0].threads, limits=jobs[0].limits)
    return machine.call(functools.partial(_as_reference, request, asked, jobs[0].check), neutral)


def _as_reference(request: Callable[[list[Job]], Row], asked: list[Any], check: Any, neutral: Job) -> Row:
    return request(
        [
            dataclasses.replace(neutral, algorithm=name, options=options, min_count=count, rules=rules, check=check)
            for (name, options), count, rules in asked
        ]
    )


def _expected_answer(jobs: list[Job], largest_count: int) -> Row:
    (job,) = jobs
    if job.check == "answer":
        return {"answer": _expected(job, largest_count).digest()}
    contender = resolve(job.algorithm, job.options)
    if job.rules is not None or contender.family not in (Family.ALL, *_KINDS):
        return {"answer": len(_expected(job, largest_count))}
    # A size is checked where the sets are too many to store and filter.
    data, terms = job.data.transactions, {"min_count": job.min_count, **contender.terms}
    if contender.family is Family.ALL:
        return {"answer": sum(miners.count_itemsets(data, **terms).values())}
    return {"answer": len(miners.mine(data, kind=_KINDS[contender.family], **terms))}


def _shared(jobs: list[Job], answers: list[tuple[str, int]]) -> Row:
    keys = {}
    for job, (digest, largest_count) in zip(jobs, answers, strict=True):
        is_approximate = resolve(job.algorithm, job.options).approximate
        answer = _own_answer(job) if is_approximate else _expected(job, largest_count)
        if answer.digest() == digest:  # unless a user's approximation missed other pairs than ours does
            keys[digest] = keys_of(answer)
    shared: dict[str, dict[str, int]] = {digest: {} for digest in keys}
    for first, second in itertools.combinations(keys, 2):
        shared[first][second] = shared[second][first] = int(keys[first].isin(keys[second]).sum())
    return {"shared": shared}


def _explain(job: Job, largest_count: int) -> Row:
    answer, may_miss = _own_answer(job), resolve(job.algorithm, job.options).approximate
    difference = describe_difference(answer, _expected(job, largest_count), may_miss=may_miss)
    return {"difference": difference, "reusable": False}  # its allocators may now hold the reference's memory


def _own_answer(job: Job) -> Itemsets | Rules:
    contender = resolve(job.algorithm, job.options)
    serving.allow(job.limits.time_cap + serving.UNTIMED_SECONDS)
    return contender.answer(contender.run(contender.fresh(input_for(job, contender.form(job)), job), job), job)


def _expected(job: Job, largest_count: int) -> Itemsets | Rules:
    serving.allow(job.limits.time_cap + serving.UNTIMED_SECONDS)
    contender = resolve(job.algorithm, job.options)
    question = oracle.Question(job.data.transactions, job.min_count, contender.terms, largest_count)
    expected = oracle.expected(contender.family, question, job.rules)
    if isinstance(expected, Rules) and contender.one_item_consequents:
        return oracle.with_one_item_consequents(expected)
    return expected
