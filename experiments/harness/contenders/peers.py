"""Other libraries, each called in its quickest way, with its departures from the definitions undone afterwards."""

import importlib
import importlib.util
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.errors import InputError
from miners.experiments.harness.contenders.base import Contender, Result
from miners.experiments.harness.jobs import Form, Job
from miners.rules.result import Rules

HOW_TO_INSTALL = "in the checkout, run `make peers` or pip install '.[peers]'"

_SLACK = 1e-9  # the peers compare confidences in floating point, so ask for a little less and filter exactly


class Peer(NamedTuple):
    name: str
    summary: str
    adapter: type["Adapter"]
    module: str
    function: str
    family: Family = Family.ALL

    @property
    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.module.partition(".")[0]) is not None


class Adapter(Contender):
    known_options: Sequence[str] = ["max_len"]
    is_checked_each_run = False  # converting its answer takes longer than finding it

    def __init__(self, name: str, options: dict[str, Any], peer: Peer) -> None:
        super().__init__(name, options)
        self.peer, self.family, self.max_len = peer, peer.family, options.get("max_len")

    @property
    def library(self) -> Any:
        return importlib.import_module(self.peer.module)

    @property
    def is_available(self) -> bool:
        return self.peer.is_installed

    def load(self) -> None:
        _ = self.library

    def source_files(self) -> list[Path]:
        found = importlib.util.find_spec(self.peer.module.partition(".")[0])
        return [Path(found.origin)] if found and found.origin else []

    def form(self, job: Job) -> Form:
        return Form.BASKETS

    def validate(self, job: Job) -> None:
        if not self.peer.is_installed:
            raise InputError(f"{self.peer.name} is not installed: {HOW_TO_INSTALL}")
        self.require_known_options(self.options, self.known_options)
        criteria = {name: value for name, value in (job.rules or {}).items() if name != "min_confidence"}
        own_criteria = {"max_consequent_len": 1} if self.one_item_consequents else {}
        if job.rule_counts or criteria not in ({}, own_criteria) or (job.rules and self.family is not Family.ALL):
            raise InputError(f"{self.name} cannot make or count the rules that are asked for")


class PyFim(Adapter):
    one_item_consequents = True
    known_options = ("max_len", "method")

    def run(self, given: Any, job: Job) -> Result:
        function = getattr(self.library, self.options.get("method", self.peer.function))
        limits = {"supp": -job.min_count} | ({"zmax": self.max_len} if self.max_len else {})  # negative: a count
        if job.rules is None:
            target = {Family.ALL: "s", Family.CLOSED: "c", Family.MAXIMAL: "m"}[self.family]
            return Result(function(given, target=target, report="a", **limits))
        # Mode "o" applies the support to the whole rule, where the default applies it to the antecedent.
        percent = 100 * _loose_confidence(job)
        return Result(function(given, target="r", conf=percent, zmin=2, mode="o", report="abh", **limits))

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        n_rows = len(job.data.transactions)
        omitted = self._omitted(job)
        if job.rules is None:
            return _itemsets([*result.found, *((items, n_rows) for items in omitted)], job)
        splits = [(head, set(items) - {head}, *[n_rows] * 3) for items in omitted if items[1:] for head in items]
        return _exact_rules(((body, (head,), *counts) for head, body, *counts in [*result.found, *splits]), job)

    def size(self, result: Result, job: Job) -> int:
        return len(result.found) + len(self._omitted(job)) if job.rules is None else super().size(result, job)

    def _omitted(self, job: Job) -> list[tuple[Any, ...]]:
        """PyFIM leaves out the sets made only of items that are in every record."""
        data = job.data.transactions
        everywhere = tuple(data.labels[: np.count_nonzero(data.item_counts == len(data))])
        if not everywhere or job.min_count > len(data):
            return []
        longest = min(len(everywhere), self.max_len or len(everywhere))
        if self.family is Family.ALL:
            return [items for size in range(1, longest + 1) for items in itertools.combinations(everywhere, size)]
        is_extended = self.family is Family.MAXIMAL and np.count_nonzero(data.item_counts >= job.min_count) > longest
        return [everywhere] if longest == len(everywhere) and not is_extended else []


class FramePeer(Adapter):
    """mlxtend, and rusket, which has its interface."""

    def form(self, job: Job) -> Form:
        return Form.ONEHOT

    def mine(self, given: Any, job: Job, **options: Any) -> Any:
        function = getattr(self.library, self.peer.function)
        return function(given, min_support=_loose_support(job), use_colnames=True, max_len=self.max_len, **options)

    def run(self, given: Any, job: Job) -> Result:
        found = self.mine(given, job)
        if job.rules is None or found.empty:  # both refuse to make rules from no itemsets
            return Result(found)
        n_rows, threshold = len(job.data.transactions), _loose_confidence(job)
        return Result(found, self.library.association_rules(found, num_itemsets=n_rows, min_threshold=threshold))

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        n_rows = len(job.data.transactions)

        def counts(supports: Any) -> Any:
            return np.rint(supports.to_numpy(float) * n_rows).astype(np.int64)

        if job.rules is None:
            return Itemsets.from_sets(
                result.found["itemsets"], counts(result.found["support"]), n_rows=n_rows, check=False
            )
        if result.rules is None:
            return _exact_rules([], job)
        sides = [result.rules[side] for side in ("antecedents", "consequents")]
        supports = [result.rules[name] for name in ("support", "antecedent support", "consequent support")]
        return _exact_rule_columns([*sides, *map(counts, supports)], job)


class Rusket(FramePeer):
    """Its thread pool is sized by RAYON_NUM_THREADS, which the worker sets."""

    known_options = ("max_len", "sparse")

    def form(self, job: Job) -> Form:
        return Form.SPARSE if self.options.get("sparse") else Form.ONEHOT

    def mine(self, given: Any, job: Job, **options: Any) -> Any:
        names = job.data.transactions.labels if self.form(job) == Form.SPARSE else None
        return super().mine(given, job, column_names=names)


class EfficientApriori(Adapter):
    def run(self, given: Any, job: Job) -> Result:
        longest = self.max_len or job.data.transactions.n_items  # it would stop at 8
        found, _ = self.library.itemsets_from_transactions(given, _loose_support(job), longest)
        if job.rules is None:
            return Result(found)
        return Result(found, list(self.library.generate_rules_apriori(found, _loose_confidence(job), len(given))))

    def answer(self, result: Result, job: Job) -> Itemsets | Rules:
        if job.rules is None:
            return _itemsets([entry for level in result.found.values() for entry in level.items()], job)
        return _exact_rules(
            ((rule.lhs, rule.rhs, rule.count_full, rule.count_lhs, rule.count_rhs) for rule in result.rules), job
        )


def _loose_support(job: Job) -> float:
    """Half a row below the minimum count, so that rounding loses no set at the boundary."""
    return (job.min_count - 0.5) / len(job.data.transactions)


def _confidence(job: Job) -> float:
    return float((job.rules or {})["min_confidence"])


def _loose_confidence(job: Job) -> float:
    return max(0, _confidence(job) - _SLACK)


def _itemsets(found: list[tuple[Any, int]], job: Job) -> Itemsets:
    sets, counts = [items for items, _ in found], [count for _, count in found]
    return Itemsets.from_sets(sets, counts, n_rows=len(job.data.transactions), check=False)


def _exact_rules(rules: Iterable[tuple[Any, ...]], job: Job) -> Rules:
    rules = list(rules)
    return _exact_rule_columns([[rule[column] for rule in rules] for column in range(5)], job)


def _exact_rule_columns(columns: list[Any], job: Job) -> Rules:
    """From the two sides, the rule's count and each side's count, the rules that truly reach the confidence."""
    return Rules.from_sets(*columns, n_rows=len(job.data.transactions), check=False).where(
        confidence=(_confidence(job), None)
    )


# fmt: off
PEERS = {peer.name: peer for peer in [
    Peer("pyfim-apriori", "PyFIM's Apriori, in C", PyFim, "fim", "apriori"),
    Peer("pyfim-eclat", "PyFIM's Eclat, in C", PyFim, "fim", "eclat"),
    Peer("pyfim-fpgrowth", "PyFIM's FP-growth, in C", PyFim, "fim", "fpgrowth"),
    Peer("pyfim-closed", "PyFIM's FP-growth, or :method=eclat", PyFim, "fim", "fpgrowth", Family.CLOSED),
    Peer("pyfim-maximal", "PyFIM's FP-growth, or :method=eclat", PyFim, "fim", "fpgrowth", Family.MAXIMAL),
    Peer("rusket-eclat", "rusket's Eclat, in Rust", Rusket, "rusket", "eclat"),
    Peer("rusket-fpgrowth", "rusket's FP-growth, in Rust", Rusket, "rusket", "fpgrowth"),
    Peer("mlxtend", "mlxtend's FP-growth, in Python", FramePeer, "mlxtend.frequent_patterns", "fpgrowth"),
    Peer("efficient-apriori", "Efficient-Apriori, in Python", EfficientApriori, "efficient_apriori", "apriori"),
]}
# fmt: on
