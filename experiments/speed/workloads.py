"""What `miners speed` measures: for each part, its workloads and who runs on them."""

from collections.abc import Sequence
from typing import NamedTuple

from miners.experiments.harness.jobs import Form


class Workload(NamedTuple):
    data: str  # a catalogue or QUEST name
    min_count: int
    max_len: int | None = None
    min_confidence: float | None = None  # if given, rules are timed
    items_below: float | None = None  # keep only the items below this support
    is_sparse: bool = False  # rusket is then also given a sparse matrix, its quickest way in


class Entrant(NamedTuple):
    algorithm: str
    start: Form = Form.BASKETS  # for ours; a peer starts from its own form
    threads: int = 2


class Part(NamedTuple):
    workloads: Sequence[Workload]
    entrants: Sequence[Entrant]


N20_MERGE = "T10.I5.D250000.N20+T10.I5.D250000.N500"
N40_MERGE = "T20.I10.D250000.N40+T10.I5.D250000.N500"
SHORT_NAMES = {N20_MERGE: "N20 merge", N40_MERGE: "N40 merge"}

_TUNED_ON = [
    Workload("fimi-mushroom", 407),
    Workload("chess", 1598),
    Workload("connect", 54_046),
    Workload("retail", 9, is_sparse=True),
    Workload("T10I4D100K", 10, is_sparse=True),
    Workload(N20_MERGE, 2500),
    Workload(N40_MERGE, 12_500),
]
_HELD_OUT = [
    Workload("adult", 100),
    Workload("T25.I10.D20000.N300", 100),
    Workload("T5.I2.D300000.N200", 30),
    Workload("chess", 2900),
    Workload("connect", 66_000),
    Workload("T10I4D100K", 2000),
    Workload("T10I4D100K", 10, max_len=2),
    Workload("fimi-mushroom", 8, max_len=3),
]
_RULES = [Workload("mushroom", 6, min_confidence=0.75, items_below=0.25), Workload("chess", 2700, min_confidence=0.9)]
_GROWING = [Workload("T10.I4.D100000.N1000", 100), Workload("T10.I4.D1000000.N1000", 1000)]

_PYFIM = [Entrant(f"pyfim-{name}") for name in ("apriori", "eclat", "fpgrowth")]


def _on_threads(threads: int) -> list[Entrant]:
    """Those whose time depends on the thread count. PyFIM always uses one."""
    ours = [Entrant("mine", start, threads) for start in (Form.BASKETS, Form.ONEHOT, Form.SPARSE)]
    rusket = [Entrant(f"rusket-{name}", Form.ONEHOT, threads) for name in ("eclat", "fpgrowth")]
    return [*ours, *rusket, *(Entrant(f"{each.algorithm}:sparse=True", Form.SPARSE, threads) for each in rusket)]


def _condensed(kind: str) -> Part:
    names = [f"mine-{kind}", f"pyfim-{kind}", f"pyfim-{kind}:method=eclat"]
    return Part(_TUNED_ON[:5], [Entrant(name) for name in names])


def _named(name: str) -> Part:
    return Part(_TUNED_ON, [Entrant(name), Entrant(name, threads=1), Entrant(f"pyfim-{name}")])


_RULE_MAKERS = [Entrant(name, Form.ONEHOT) for name in ("mine", "rusket-eclat", "mlxtend")]

PARTS = {
    "mine": Part(_TUNED_ON, [*_on_threads(2), *_on_threads(1), *_PYFIM]),
    "held-out": Part(_HELD_OUT, [*_on_threads(2), *_on_threads(1), *_PYFIM]),
    "fpgrowth": _named("fpgrowth"),
    "apriori": _named("apriori"),
    "closed": _condensed("closed"),
    "maximal": _condensed("maximal"),
    "rules": Part(_RULES, [Entrant("mine"), Entrant("efficient-apriori"), *_RULE_MAKERS]),
    "scaling": Part(_GROWING, [Entrant(name) for name in ("mine", "fpgrowth", "apriori", "tfp")]),
}
