"""From the options of `rules` to a search for rules."""

import dataclasses
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import miners
from miners.experiments.cli.declaring import OptionGroup, under_heading
from miners.experiments.cli.mining import MiningJob, check_keywords

if TYPE_CHECKING:
    from miners import Itemsets, Rules

_threshold = under_heading("Thresholds")
_side = under_heading("The two sides (ITEM may be a column, or a pattern such as 'RX_*'; repeat an option for several)")


def _items(help: str) -> Any:
    return _side(help, metavar="ITEM")


@dataclasses.dataclass
class RuleOptions(OptionGroup):
    """The keywords of `miners.find_rules` that are not about ranking."""

    min_confidence: Annotated[float, _threshold("The least confidence.")] = 0.5
    lift_above: Annotated[float | None, _threshold("Keep only lifts above this.")] = None
    rarest_item_below: Annotated[float | None, _threshold("Keep only rules with an item below this support.")] = None
    consequent: Annotated[list[str] | None, _items("The target: an item of the whole consequent.")] = None
    antecedents_from: Annotated[list[str] | None, _items("An item allowed in the antecedent.")] = None
    consequents_from: Annotated[list[str] | None, _items("An item allowed in the consequent.")] = None
    antecedent_has: Annotated[list[str] | None, _items("An item that the antecedent must hold.")] = None
    consequent_has: Annotated[list[str] | None, _items("An item that the consequent must hold.")] = None
    antecedent_lacks: Annotated[list[str] | None, _items("An item barred from the antecedent.")] = None
    consequent_lacks: Annotated[list[str] | None, _items("An item barred from the consequent.")] = None
    exclude: Annotated[list[str] | None, _items("An item barred from both sides.")] = None
    max_antecedent_len: Annotated[int | None, _side("The most items in the antecedent.")] = None
    max_consequent_len: Annotated[int | None, _side("The most items in the consequent.")] = None
    drop: Annotated[str | None, _side("Leave out trivial rules, or all unproductive ones.")] = None

    def criteria(self, labels: Sequence[Hashable]) -> dict[str, Any]:
        given = self.keywords().items()
        return {name: as_labels(value, labels) if isinstance(value, list) else value for name, value in given}


def find_rules(job: MiningJob, wanted: RuleOptions, pushed_down: dict[str, Any]) -> "Rules":
    """Push the criteria into the search where the miner allows it, or else apply them to its itemsets."""
    if job.mining.chosen().makes_rules:
        rules: Rules = job.mine(job.mining.keywords() | wanted.criteria(job.data.labels) | pushed_down)
        return rules
    if searches_all_sets(job):
        return miners.find_rules(job.data, **_search_keywords(job, wanted), **pushed_down)
    sets = mine_sets(job, wanted)
    return sets.rules(**_splitting_keywords(job, wanted, sets), **pushed_down)


def find_rule_batches(job: MiningJob, wanted: RuleOptions, pushed_down: dict[str, Any]) -> Iterator["Rules"]:
    """The same rules, in batches."""
    if job.mining.chosen().makes_rules:
        job.announce(keywords := job.mining.keywords() | wanted.criteria(job.data.labels) | pushed_down)
        return miners.find_rule_batches(job.data, rare=True, **job.mining.chosen().options(**keywords))
    if searches_all_sets(job):
        return miners.find_rule_batches(job.data, **_search_keywords(job, wanted), **pushed_down)
    sets = mine_sets(job, wanted)
    return sets.rule_batches(**_splitting_keywords(job, wanted, sets), **pushed_down)


def searches_all_sets(job: MiningJob) -> bool:
    return job.mining.chosen().name == "mine" and not job.mining.kind and not job.mining.scheduler


def mine_sets(job: MiningJob, wanted: RuleOptions) -> "Itemsets":
    """The miner gets `max_support` and `min_confidence` only if its search depends on them."""
    takes, keywords = job.mining.chosen().defaults, job.mining.keywords() | {"min_confidence": wanted.min_confidence}
    for name in {"max_support", "min_confidence"} - takes.keys():
        keywords.pop(name, None)
    sets: Itemsets = job.mine(keywords)
    return sets


def as_labels(names: Sequence[str], labels: Sequence[Hashable]) -> list[Hashable]:
    """The labels that read as `names`, which may be numbers. Any other name is left to the search."""
    by_text = {str(label): label for label in labels}
    return [by_text.get(name, name) for name in names]


def _search_keywords(job: MiningJob, wanted: RuleOptions) -> dict[str, Any]:
    check_keywords(miners.find_rules, job.mining.keywords(), "the algorithm mine")
    return job.mining.keywords() | wanted.criteria(job.data.labels)


def _splitting_keywords(job: MiningJob, wanted: RuleOptions, sets: "Itemsets") -> dict[str, Any]:
    ceiling = None if "max_support" in job.mining.chosen().defaults else job.mining.max_support
    return {"threads": job.mining.threads, "max_support": ceiling} | wanted.criteria(sets.item_names().labels)
