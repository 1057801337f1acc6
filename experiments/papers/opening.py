"""The report's first lines: for each paper, what was reproduced and what was not."""

from collections.abc import Iterable, Iterator

import pandas as pd

from miners.experiments.papers import tables
from miners.experiments.papers.claims import CLAIMS
from miners.experiments.papers.part import Saved, listed
from miners.experiments.papers.verdicts import Condition, Evidence, Verdict
from miners.experiments.report.model import Block, Bullets, Text

_KOH_AND_ROUNTREE = 'Koh and Rountree, "Finding Sporadic Rules Using Apriori-Inverse" (PAKDD 2005).'
_COENEN_AND_LENG = 'Coenen and Leng, "Finding Association Rules with Some Very Frequent Attributes" (PKDD 2002).'
_FIRST_PAPERS_CLAIMS = (1, 2)
_OUTCOMES = {
    Verdict.REPRODUCED: "reproduced",
    Verdict.NOT_REPRODUCED: "did not reproduce",
    Verdict.INCONCLUSIVE: "could not decide",
    Verdict.NOT_MEASURED: "lack the measurements for",
}
_CONDITIONS = {Condition.TUNED: "With our tuning", Condition.WEIGHTED: "In the tests with IBM's item weights"}


def section(saved: Saved, evidence: dict[int, Evidence]) -> list[Block]:
    first = {number: evidence[number] for number in _FIRST_PAPERS_CLAIMS}
    second = {number: own for number, own in evidence.items() if number not in first}
    return [
        *_on_paper(_KOH_AND_ROUNTREE, first, _on_tables(tables.both(saved))),
        *_on_paper(_COENEN_AND_LENG, second, _on_conditions(second)),
    ]


def _on_paper(title: str, evidence: dict[int, Evidence], further: Iterable[str]) -> Iterator[Block]:
    having = _by_verdict({number: own.verdict for number, own in evidence.items()})
    outcomes = listed(f"{_OUTCOMES[verdict]} {len(numbers)}" for verdict, numbers in having.items())
    yield Text(" ".join([f"Of its {len(evidence)} claims, we {outcomes}.", *further]), lead=title)
    having.pop(Verdict.NOT_MEASURED, None)
    if having:
        yield Bullets([_on_claim(number, evidence[number]) for numbers in having.values() for number in numbers])


def _by_verdict(verdicts: dict[int, Verdict]) -> dict[Verdict, list[int]]:
    having = {verdict: [number for number, own in verdicts.items() if own is verdict] for verdict in _OUTCOMES}
    return {verdict: numbers for verdict, numbers in having.items() if numbers}


def _on_claim(number: int, evidence: Evidence) -> str:
    is_partly = 0 < evidence.n_passed < len(evidence.checks)
    partly = f", though it passes {evidence.n_passed} of its {len(evidence.checks)} tests" * is_partly
    deciding = f' The deciding test is "{evidence.deciding.name}".' * is_partly
    return f"Claim {number}, {evidence.verdict}{partly}: {CLAIMS[number].text}.{deciding} {evidence.caveat}".strip()


def _on_tables(cells: pd.DataFrame) -> Iterator[str]:
    counts = cells[(cells["measure"] != "seconds") & cells["ours"].notna() & (cells["method"] != "hill-climbing")]
    is_rules = counts["measure"].str.startswith("rules")
    if len(counts):
        n_short = (counts[is_rules]["paper"] < counts[is_rules]["ours"]).sum()
        yield (
            f"Outside Hill Climbing, {tables.equal_share(counts[~is_rules])} printed counts of passes and itemsets "
            f"come out exactly, and {tables.equal_share(counts[is_rules])} counts of rules"
            + f"; in {n_short}, the paper has fewer rules than exist" * bool(n_short)
            + "."
        )


def _on_conditions(evidence: dict[int, Evidence]) -> Iterator[str]:
    if any(own.verdict is not Verdict.NOT_MEASURED for own in evidence.values()):
        yield "The verdicts are for the algorithms as published."
    for condition, words in _CONDITIONS.items():
        pairs = {number: own.compared_with(condition) for number, own in evidence.items()}
        judged = {number: pair for number, pair in pairs.items() if Verdict.NOT_MEASURED not in pair}
        changed = _by_verdict({number: other for number, (own, other) in judged.items() if own is not other})
        if changed:
            changes = (_claims_are(numbers, verdict) for verdict, numbers in changed.items())
            yield f"{words}, {'; '.join(changes)}."
        elif judged:
            yield f"{words}, no verdict changes."


def _claims_are(numbers: list[int], verdict: Verdict) -> str:
    subject = listed(map(str, numbers))
    return f"claims {subject} are {verdict}" if numbers[1:] else f"claim {subject} is {verdict}"
