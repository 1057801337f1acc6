"""`rules --explain`: the evidence for one rule that the user names."""

import csv
import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import miners
from miners.core.display import printable
from miners.datasets.files import atomic_write
from miners.errors import InputError
from miners.experiments.cli.mining import Run
from miners.experiments.cli.ranking import Ranking
from miners.experiments.cli.rule_search import Wanted, as_labels, mine_sets, searches_all_sets
from miners.experiments.cli.terminal import figure, note, with_option_names

if TYPE_CHECKING:
    from miners.rules.evidence import Explanation


def explain_rule(run: Run, rule: str, wanted: Wanted, ranking: Ranking, out: Path | None) -> None:
    """Print the rule's counts, its first rows and what keeps it out of the result. `out` gets all its rows."""
    sides = _parse_rule(rule)
    if ranking.top or ranking.statistics:
        raise InputError("--explain looks at one rule: --top and adjusted p-values depend on all the others")
    if out and out.suffix.lower() != ".csv":
        raise InputError("--explain writes its rows to a .csv file only")
    algorithm, labels = run.mining.chosen(), run.data.labels
    antecedent, consequent = (as_labels(names, labels) for names in sides)
    keywords = algorithm.options(**run.mining.keywords())
    limits: dict[str, Any] = {
        name: keywords.get(name) for name in ("min_support", "min_count", "max_support", "max_len")
    }
    found = miners.explain_rule(
        run.data, antecedent, consequent, rare=algorithm.makes_rules, **limits, **wanted.criteria(labels)
    )
    if not (found.reasons or algorithm.makes_rules or searches_all_sets(run)):
        found.reasons.extend(_miner_reasons(found, run, wanted))
    for measure, bounds in ranking.ranges.items():
        if found.count and not len(found.rule.where(**{measure: bounds})):
            found.reasons.append(f"its {measure}, {figure(found.rule.measure(measure).item())}, fails --where")

    found = dataclasses.replace(
        found, supporting_rows=found.supporting_rows + 1, contradicting_rows=found.contradicting_rows + 1
    )
    if out:
        _write_rows(found, out)
    for line in str(found).splitlines():
        print(printable(with_option_names(line)))
    note("Rows are the transactions as read, counted from 1." + ("" if out else " -o FILE.csv writes all of them."))


def _miner_reasons(found: "Explanation", run: Run, wanted: Wanted) -> list[str]:
    """A miner that returns only a part of the frequent sets is run, to see whether the rule's set is in it."""
    sets, algorithm = mine_sets(run, wanted), run.mining.chosen()
    codes = sorted(run.data.codes_of([*found.antecedent, *found.consequent]), reverse=True)
    if (sets.level(len(codes)).sets == codes).all(axis=1).any():
        return []
    part = f"{run.mining.kind} sets" if run.mining.kind else algorithm.family.value
    return [f"{algorithm.name} does not find its itemset: it finds {part}, with a count of at least {sets.min_count:,}"]


def _parse_rule(rule: str) -> list[list[str]]:
    sides = [" ".join(side.strip().splitlines()) for side in re.split("->|→", rule)]
    if len(sides) != 2 or not all(sides):
        raise InputError(f"--explain takes a rule in quotes, such as 'tea, milk -> sugar', not {rule!r}")
    return [[name.strip() for name in next(csv.reader([side], skipinitialspace=True))] for side in sides]


def _write_rows(found: "Explanation", out: Path) -> None:
    import numpy as np
    import pandas as pd

    rows = np.concatenate([found.supporting_rows, found.contradicting_rows])
    with atomic_write(out) as draft:
        pd.DataFrame({"row": rows, "supports": np.arange(len(rows)) < found.count}).to_csv(draft, index=False)
