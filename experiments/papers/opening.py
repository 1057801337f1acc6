"""The report's first lines: for each paper, what was reproduced and what was not."""

from collections.abc import Iterator

import pandas as pd

from miners.experiments.papers import tables
from miners.experiments.papers.claims import CLAIMS
from miners.experiments.papers.part import Saved, listed
from miners.experiments.papers.verdicts import Condition, Evidence, Verdict
from miners.experiments.report.model import Block, Text

_KOH_AND_ROUNTREE = 'Koh and Rountree, "Finding Sporadic Rules Using Apriori-Inverse" (PAKDD 2005).'
_COENEN_AND_LENG = 'Coenen and Leng, "Finding Association Rules with Some Very Frequent Attributes" (PKDD 2002).'
_FIRST_PAPERS_CLAIMS = (1, 2)
_OUTCOMES = {
    Verdict.REPRODUCED: ("We reproduced", "that"),
    Verdict.NOT_REPRODUCED: ("We did not reproduce", "that"),
    Verdict.INCONCLUSIVE: ("We could not decide", "whether"),
}
_CHANGES = {Condition.TUNED: "Our tuning changes", Condition.WEIGHTED: "IBM's item weights change"}


def section(saved: Saved, evidence: dict[int, Evidence]) -> list[Block]:
    first = {number: evidence[number] for number in _FIRST_PAPERS_CLAIMS}
    second = {number: own for number, own in evidence.items() if number not in first}
    return [
        Text(" ".join([*_on_claims(first), *_on_tables(tables.both(saved))]), lead=_KOH_AND_ROUNTREE),
        Text(" ".join([*_on_claims(second), *_on_conditions(second)]), lead=_COENEN_AND_LENG),
    ]


def _on_claims(evidence: dict[int, Evidence]) -> Iterator[str]:
    having = {verdict: [number for number in evidence if evidence[number].verdict is verdict] for verdict in Verdict}
    for verdict, (verb, conjunction) in _OUTCOMES.items():
        if numbers := having[verdict]:
            clauses = [f"{conjunction} {CLAIMS[number].text} (claim {number})" for number in numbers]
            yield f"{verb} {'; '.join(clauses)}."
            yield from filter(None, (evidence[number].caveat for number in numbers))
    if unmeasured := having[Verdict.NOT_MEASURED]:
        yield f"We did not measure all that {_numbers(unmeasured)} would need."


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
        yield "These verdicts are for the algorithms as published."
    for condition, words in _CHANGES.items():
        pairs = {number: own.compared_with(condition) for number, own in evidence.items()}
        judged = {number: pair for number, pair in pairs.items() if Verdict.NOT_MEASURED not in pair}
        if changed := [number for number, (published, other) in judged.items() if published is not other]:
            yield f"{words} the outcome of {_numbers(changed)}."
        elif judged:
            yield f"{words} no outcome."


def _numbers(numbers: list[int]) -> str:
    return f"claim{'s' * (len(numbers) > 1)} {listed(map(str, numbers))}"
