"""From the options of `rules` to a search for rules."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import miners
from miners.experiments.cli.mining import Run, check_keywords
from miners.experiments.cli.options import OptionGroup, in_panel

if TYPE_CHECKING:
    from miners import Rules

_threshold, _side = in_panel("Thresholds"), in_panel("The two sides (repeat an option for several items)")


@dataclasses.dataclass
class Wanted(OptionGroup):
    """The keywords of `miners.rules.criteria.Criteria`."""

    min_confidence: Annotated[float, _threshold("The least confidence.")] = 0.5
    lift_above: Annotated[float | None, _threshold("Keep only lifts above this.")] = None
    consequent: Annotated[list[str] | None, _side("The target: an item of the whole consequent.")] = None
    antecedents_from: Annotated[list[str] | None, _side("An item allowed in the antecedent.")] = None
    consequents_from: Annotated[list[str] | None, _side("An item allowed in the consequent.")] = None
    antecedent_has: Annotated[list[str] | None, _side("An item that the antecedent must hold.")] = None
    consequent_has: Annotated[list[str] | None, _side("An item that the consequent must hold.")] = None
    max_antecedent_len: Annotated[int | None, _side("The most items in the antecedent.")] = None
    max_consequent_len: Annotated[int | None, _side("The most items in the consequent.")] = None
    drop: Annotated[str | None, _side("Leave out trivial rules, or all unproductive ones.")] = None

    def criteria(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        given = self.keywords().items()
        return {name: as_labels(value, labels) if isinstance(value, list) else value for name, value in given}


def find_rules(run: Run, wanted: Wanted, pushed_down: dict[str, Any]) -> "Rules":
    """Push the criteria into the search where the miner allows it, or else apply them to its itemsets."""
    algorithm, keywords = run.mining.chosen(), run.mining.keywords()
    if algorithm.makes_rules:
        rules: Rules = run.mine(keywords | wanted.criteria(run.data.labels) | pushed_down)
        return rules
    if searches_all_sets(run):
        check_keywords(miners.find_rules, keywords.keys() - {"max_support"}, "the algorithm mine")
        return miners.find_rules(run.data, **keywords, **wanted.criteria(run.data.labels), **pushed_down)
    sets = mine_sets(run, wanted)
    ceiling = None if "max_support" in algorithm.defaults else run.mining.max_support
    return sets.rules(threads=run.mining.threads, max_support=ceiling, **wanted.criteria(sets.labels), **pushed_down)


def searches_all_sets(run: Run) -> bool:
    return run.mining.chosen().name == "mine" and not run.mining.kind and not run.mining.scheduler


def mine_sets(run: Run, wanted: Wanted) -> "miners.Itemsets":
    """The miner gets `max_support` and `min_confidence` only if its search depends on them."""
    takes, keywords = run.mining.chosen().defaults, run.mining.keywords() | {"min_confidence": wanted.min_confidence}
    for name in {"max_support", "min_confidence"} - takes.keys():
        keywords.pop(name, None)
    sets: miners.Itemsets = run.mine(keywords)
    return sets


def as_labels(names: Sequence[str], labels: Sequence[Hashable]) -> list[Hashable]:
    """The labels that read as `names`, which may be numbers. A name of no label is left for the search to refuse."""
    by_text = {str(label): label for label in labels}
    return [by_text.get(name, name) for name in names]
