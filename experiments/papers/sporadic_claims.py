"""Claims 1 and 2, by Koh and Rountree, judged on the measurements of their tables."""

from collections.abc import Iterator
from typing import Any

from miners.experiments.harness.jobs import Status
from miners.experiments.papers.checks import FAR, far_below, faster_everywhere, in_total, unmeasured
from miners.experiments.papers.part import Saved
from miners.experiments.papers.table1 import LOWEST_SUPPORTS
from miners.experiments.papers.table2 import VARIANTS
from miners.experiments.papers.tables import DATASETS
from miners.experiments.papers.verdicts import Check, times, whether

_LEAST_SECONDS = 0.02  # a shorter run is mostly the fixed cost of a call, which both algorithms share


def inverse_finds_the_same_rules_sooner(saved: Saved) -> Iterator[Check]:
    for name in DATASETS:
        if name in LOWEST_SUPPORTS:  # there Apriori stops above nearly all of these rules
            continue
        test = f"{DATASETS[name]}: its rules are Apriori's perfectly sporadic ones"
        if runs := _finished(saved, "table1", name, ["inverse", "apriori"]):
            is_same = runs[0]["sporadic_digest"] == runs[1]["sporadic_digest"]
            measured = f"{_against(runs, 'sporadic_rules')} rules; {'equal' if is_same else 'different'} digests"
            yield Check(test, measured, whether(is_same))
        else:
            yield unmeasured(test)
    inverse, apriori = (times(saved.rows("table1"), curve) for curve in ("inverse", "apriori"))
    searched = {name: span for name, span in apriori.items() if span.value >= _LEAST_SECONDS}
    test = f"It is faster on each set of Table 1 that takes Apriori {_LEAST_SECONDS} s or more"
    yield faster_everywhere(test, inverse, searched, lambda name: DATASETS[str(name)])
    yield in_total(f"It takes under 1/{FAR} of Apriori's time in all", inverse, apriori, far_below)


def fixed_finds_most_in_fewest_passes(saved: Saved) -> Iterator[Check]:
    for name, title in DATASETS.items():
        test = f"{title}: neither Adaptive Threshold nor Hill Climbing has more rules or fewer passes"
        if runs := _finished(saved, "table2", name, list(VARIANTS)):
            fixed, *others = runs
            is_best = all(fixed["rules"] >= other["rules"] and fixed["passes"] <= other["passes"] for other in others)
            yield Check(test, f"rules {_against(runs, 'rules')}; passes {_against(runs, 'passes')}", whether(is_best))
        else:
            yield unmeasured(test)


def _finished(saved: Saved, experiment: str, dataset: str, methods: list[str]) -> list[dict[Any, Any]]:
    """The methods' runs on one data set, or none if any is missing."""
    rows = saved.rows(experiment)
    runs = {
        run["curve"]: run for run in rows[(rows["x"] == dataset) & (rows["status"] == Status.OK)].to_dict("records")
    }
    return [runs[method] for method in methods] if runs.keys() >= set(methods) else []


def _against(runs: list[dict[Any, Any]], column: str) -> str:
    first, *others = (f"{run[column]:,.0f}" for run in runs)
    return f"{first} against {' and '.join(others)}"
