"""Proof that answers agree: each is compared, by digest, with the full answer filtered to the part that it claims."""

import functools
from collections import defaultdict
from typing import Any

import pandas as pd

from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.errors import MinersError
from miners.experiments.harness import oracle, serving
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.contenders.forms import prepare
from miners.experiments.harness.differences import describe_difference
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Job, Limits, Status
from miners.experiments.harness.stations import Station
from miners.experiments.harness.store import Row
from miners.experiments.harness.worker import UNTIMED_SECONDS
from miners.rules.result import Rules

AGREES, DISAGREES, UNCHECKED = "agrees", "disagrees", "unchecked"

_REFERENCE = "mine"
_UNSTEADY = "its answer changes from run to run"


class DisagreementError(MinersError):
    """Two algorithms gave different answers. `measurements` has every row of the run."""

    def __init__(self, message: str, measurements: pd.DataFrame) -> None:
        super().__init__(message)
        self.measurements = measurements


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
        self._expected: dict[str, str | None] = {}  # question -> digest, or None if the full answer is out of reach

    def check(self, job: Job, limits: Limits, outcome: Row, station: Station) -> Row:
        if outcome["status"] != Status.OK or not job.checked:
            return {"check": UNCHECKED}
        contender, largest_count = resolve(job.algorithm, job.options), outcome.get("largest_count", 0)
        question = _question(job, largest_count)
        if not outcome["steady"]:
            return _verdict(question, _UNSTEADY)
        if contender.name == _REFERENCE:  # it cannot vouch for itself; `cross_check` looks for a second opinion
            self._expected.setdefault(question, outcome["digest"])
            return {"check": UNCHECKED, "question": question}
        if question not in self._expected:
            request = functools.partial(_expected_digest, largest_count=largest_count)
            self._expected[question] = station.call(request, job, limits).get("digest")
        if self._expected[question] is None:
            return {"check": UNCHECKED, "question": question}
        if self._expected[question] == outcome["digest"]:
            return _verdict(question, "")
        reply = station.call(functools.partial(_explain, largest_count=largest_count), job, limits)
        if reply["status"] != Status.OK:
            unknown = {"check": UNCHECKED} if contender.approximate else _verdict(question, "the digests differ")
            return unknown | {"message": f"the difference could not be worked out: {reply['message']}"}
        unsteady = "" if contender.approximate else _UNSTEADY
        return _verdict(question, reply["difference"] or unsteady)


def cross_check(rows: list[Row]) -> list[Row]:
    """Settle the answers that had no reference, and the reference's own, by the other answers to their question."""
    answers = defaultdict(list)
    for row in rows:
        answers[row.get("question")].append(row)
    return [
        row | _second_opinion(row, answers[row["question"]]) if row["check"] == UNCHECKED and "question" in row else row
        for row in rows
    ]


def _second_opinion(row: Row, answers: list[Row]) -> Row:
    """The reference needs one other algorithm on its side. Any other needs the reference, or else a majority."""
    alike = {answer["algorithm"] for answer in answers if answer["digest"] == row["digest"]}
    unlike = {answer["algorithm"] for answer in answers if answer["digest"] != row["digest"]}
    if row["algorithm"] in unlike:  # on another number of threads, say
        return _verdict(row["question"], _UNSTEADY)
    is_outvoted = _REFERENCE in unlike or len(unlike) >= len(alike)
    if is_outvoted and _REFERENCE not in alike:
        return _verdict(row["question"], f"its digest is not that of {', '.join(sorted(unlike))}")
    return {"check": AGREES} if len(alike) > 1 else {}


def _verdict(question: str, difference: str) -> Row:
    return {"check": DISAGREES if difference else AGREES, "question": question, "difference": difference}


def _question(job: Job, largest_count: int) -> str:
    """Equal for the jobs that must give equal answers."""
    contender = resolve(job.algorithm, job.options)
    options = contender.options
    if contender.family in (Family.ALL, Family.CLOSED, Family.MAXIMAL):
        options = {"max_len": options.get("max_len")}
    reached = largest_count if contender.family is Family.GROWING_RARE_ITEMS else None
    rules = job.rules and (sorted(job.rules.items()), contender.one_item_consequents)
    return short_hash([repr([job.data.digest, int(job.min_count), contender.family, options, reached, rules]).encode()])


def _expected_digest(job: Job, limits: Limits, largest_count: int) -> dict[str, Any]:
    return {"digest": _expected(job, limits, largest_count).digest()}


def _explain(job: Job, limits: Limits, largest_count: int) -> dict[str, Any]:
    contender = resolve(job.algorithm, job.options)
    serving.allow(limits.time_cap + UNTIMED_SECONDS)
    result = contender.run(contender.fresh(prepare(job.data, contender.form(job))), job)
    answer, expected = contender.answer(result, job), _expected(job, limits, largest_count)
    return {"difference": describe_difference(answer, expected, may_miss=contender.approximate)}


def _expected(job: Job, limits: Limits, largest_count: int) -> Itemsets | Rules:
    serving.allow(limits.time_cap + UNTIMED_SECONDS)
    contender = resolve(job.algorithm, job.options)
    question = oracle.Question(job.data.transactions, job.min_count, contender.options, largest_count)
    expected = oracle.expected(contender.family, question, job.rules)
    if isinstance(expected, Rules) and contender.one_item_consequents:
        return oracle.with_one_item_consequents(expected)
    return expected
