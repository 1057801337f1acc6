"""`rules --explain`: the evidence for one rule that the user names."""

import csv
import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import miners
from miners import datasets
from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.cli.mining import MiningJob
from miners.experiments.cli.ranking import RankingOptions
from miners.experiments.cli.rule_search import RuleOptions, as_labels, mine_sets, searches_all_sets
from miners.experiments.cli.terminal import figure, note, with_option_names

if TYPE_CHECKING:
    from miners.rules.evidence import Explanation


def explain_rule(job: MiningJob, rule: str, wanted: RuleOptions, ranking: RankingOptions, out: Path | None) -> None:
    """Print the rule's counts, its first rows and what keeps it out of the result. `out` gets all its rows."""
    sides = _parse_rule(rule)
    if ranking.top or ranking.n_tests or "adjusted_p_value" in ranking.ranges:
        raise InputError("--explain looks at one rule: --top and adjusted p-values depend on all the others")
    if out and out.suffix.lower() != ".csv":
        raise InputError("--explain writes its rows to a .csv file only")
    algorithm, labels = job.mining.chosen(), job.data.labels
    antecedent, consequent = (as_labels(names, labels) for names in sides)
    keywords = algorithm.options(**job.mining.keywords())
    limits: dict[str, Any] = {
        name: keywords.get(name) for name in ("min_support", "min_count", "max_support", "max_len")
    } | {"significance": ranking.significance}
    found = miners.explain_rule(
        job.data, antecedent, consequent, rare=algorithm.makes_rules, **limits, **wanted.criteria(labels)
    )
    if not (found.reasons or algorithm.makes_rules or searches_all_sets(job)):
        found.reasons.extend(_miner_reasons(found, job, wanted))
    for measure, bounds in ranking.ranges.items():
        if measure == "itemwise_p_value":
            raise InputError("with --explain, give the level of the itemwise p-value as --significance")
        if found.count and not len(found.rule.where(**{measure: bounds})):
            found.reasons.append(f"its {measure}, {figure(found.rule.measure(measure).item())}, fails --where")

    has_ids = bool(job.data.id_columns)
    if out:
        _write_rows(found, has_ids, out)
    if not has_ids:
        found = dataclasses.replace(
            found, supporting_ids=found.supporting_rows + 1, contradicting_ids=found.contradicting_rows + 1
        )
    for line in str(found).splitlines():
        print(printable(with_option_names(line)))
    rows = "Rows are given by their IDs." if has_ids else "Rows are the transactions as read, counted from 1."
    note(rows + ("" if out else " -o FILE.csv writes all of them."))


def _miner_reasons(found: "Explanation", job: MiningJob, wanted: RuleOptions) -> list[str]:
    """A miner that returns only a part of the frequent sets is run, to see whether the rule's set is in it."""
    sets, algorithm = mine_sets(job, wanted), job.mining.chosen()
    codes = sorted(job.data.codes_of([*found.antecedent, *found.consequent]), reverse=True)
    if (sets.level(len(codes)).sets == codes).all(axis=1).any():
        return []
    part = f"{job.mining.kind} sets" if job.mining.kind else algorithm.family.value
    return [f"{algorithm.name} does not find its itemset: it finds {part}, with a count of at least {sets.min_count:,}"]


def _parse_rule(rule: str) -> list[list[str]]:
    sides = [side.strip() for side in re.split("->|→", rule)]
    if len(sides) != 2 or not all(sides):
        raise InputError(f"--explain takes a rule in quotes, such as 'tea, milk -> sugar', not {rule!r}")
    return list(map(parse_items, sides))


def parse_items(text: str) -> list[str]:
    """Items with commas between them. One that holds a comma itself stands in double quotes."""
    return [name.strip() for name in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))]


def _write_rows(found: "Explanation", has_ids: bool, out: Path) -> None:
    import numpy as np
    import pandas as pd

    rows = np.concatenate([found.supporting_rows, found.contradicting_rows])
    frame = pd.DataFrame({"row": rows + 1, "supports": (np.arange(len(rows)) < found.count).astype(str)})
    if has_ids:
        frame["id"] = np.concatenate([found.supporting_ids, found.contradicting_ids])
    datasets.write(frame, out)
