"""`make bench`: finding, filtering, testing and applying 100,000 rules, with 100,000 baskets."""

import pytest

import miners
from miners import datasets

N_RULES = N_BASKETS = 100_000
# A generated data set of twice as many baskets, and the minimum support at which one half is mined.
WORKLOADS = {"sparse": ("T10.I4.D200K.N1000", 0.001), "dense": ("T20.I8.D200K.N40", 0.08)}


@pytest.fixture(scope="module", params=WORKLOADS)
def workload(request):
    name, support = WORKLOADS[request.param]
    data = datasets.generate(name)
    training, held_out = data.head(N_BASKETS), data.take(range(N_BASKETS, len(data)))
    rules = miners.find_rules(training, support, min_confidence=0.5)
    assert len(rules) >= N_RULES
    return training, support, rules[:: len(rules) // N_RULES][:N_RULES], held_out


@pytest.fixture
def timed(benchmark, request):
    benchmark.group = request.node.originalname.removeprefix("test_")
    return lambda function, *args, **options: benchmark.pedantic(function, args, options, rounds=3, warmup_rounds=1)


def test_rules_with_one_consequent(timed, workload):
    training, support, *_ = workload
    assert len(timed(lambda: miners.find_rules(training, support, min_confidence=0.5, max_consequent_len=1).to_frame()))


def test_significant_rules(timed, workload):
    training, support, *_ = workload
    assert len(timed(miners.find_rules, training, support, min_confidence=0.5, significance=0.05))


def test_filtering_rules(timed, workload):
    *_, rules, _ = workload
    assert 0 < len(timed(rules.where, consequent="1*", lift_above=1, drop="unproductive")) < N_RULES


def test_evaluating_rules(timed, workload):
    *_, rules, held_out = workload
    assert timed(rules.evaluate, held_out).counts.min() > 0


def test_recommending(timed, workload):
    *_, rules, held_out = workload
    assert timed(rules.recommend, held_out, 5)["basket"].nunique() > N_BASKETS / 10
