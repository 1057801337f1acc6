"""`Itemsets.rules`, `count_rules` and `rule_batches`: the three ways that itemsets run the generator."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from miners.core.itemsets import Itemsets
from miners.rules.batches import RuleBatches
from miners.rules.criteria import Criteria
from miners.rules.filtering import with_adjustment_last
from miners.rules.generate import RuleGenerator, RuleSource, blocks_of
from miners.rules.result import Rules
from miners.runtime.threads import thread_count
from miners.thresholds import Number


def rules_of(itemsets: Itemsets, min_confidence: Number, threads: int | None, keywords: Mapping[str, Any]) -> Rules:
    source, criteria = _request(itemsets, min_confidence, threads, keywords)
    return _rules(source, criteria)


def count_rules_of(itemsets: Itemsets, min_confidence: Number, threads: int | None, keywords: Mapping[str, Any]) -> int:
    source, criteria = _request(itemsets, min_confidence, threads, keywords)
    if criteria.needs_all_rules:
        return len(_rules(source, criteria))
    return RuleGenerator(source, criteria).count()


def rule_batches_of(
    itemsets: Itemsets, min_confidence: Number, threads: int | None, keywords: Mapping[str, Any]
) -> Iterator[Rules]:
    source, criteria = _request(itemsets, min_confidence, threads, keywords)
    if criteria.top is not None or criteria.needs_all_rules:
        return iter([_rules(source, criteria)])
    return RuleBatches([RuleGenerator(source, criteria)], functools.partial(blocks_of, source), criteria)


def _rules(source: RuleSource, criteria: Criteria) -> Rules:
    return with_adjustment_last(lambda criteria: RuleGenerator(source, criteria).rules(), criteria)


def _request(
    itemsets: Itemsets, min_confidence: Number, threads: int | None, keywords: Mapping[str, Any]
) -> tuple[RuleSource, Criteria]:
    criteria, labels = Criteria.of(min_confidence, keywords), itemsets.known_labels()
    if criteria.max_support is None:
        criteria = criteria.but(max_support=itemsets.max_support)
    criteria.thresholds(itemsets.n_rows)  # a bad one is reported before any work
    template = criteria.template(itemsets.item_names(), itemsets.n_rows, itemsets.item_counts)
    return RuleSource(itemsets, template.first(len(labels)), labels, thread_count(threads)), criteria
