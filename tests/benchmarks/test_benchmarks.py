"""`make bench`: generation, reading, every algorithm of the registry, rules and export, on generated data."""

import pytest

import miners
from miners import datasets
from miners.algorithms import ALGORITHMS, Family

# A data set's name and the minimum support at which it is mined.
WORKLOADS = {"sparse": ("T10.I4.D50000.N1000", 0.001), "merged": ("T10.I5.D50000.N20+T10.I5.D50000.N500", 0.03)}
# With their defaults, these would find nothing in generated data.
OPTIONS = {"min-hashing": {"min_similarity": 0.1}, "rare-rules": {"min_confidence": 0.05, "max_support": 0.5}}


@pytest.fixture(scope="module", params=WORKLOADS)
def workload(request):
    name, support = WORKLOADS[request.param]
    return name, datasets.load(name), support


@pytest.fixture(scope="module")
def itemsets(workload):
    _, data, support = workload
    found = miners.mine(data, support)
    assert len(found.sizes) > 2
    return found


@pytest.fixture
def timed(benchmark, request):
    """Time a call after one run that compiles it. Each test function is one table of the output."""
    benchmark.group = request.node.originalname.removeprefix("test_")
    return lambda function, *args, **options: benchmark.pedantic(function, args, options, rounds=5, warmup_rounds=1)


def test_generation(timed, workload):
    name, data, _ = workload
    assert timed(datasets.generate, name).digest() == data.digest()


@pytest.mark.parametrize("extension", ["dat", "csv", "parquet"])
def test_reading(timed, workload, extension, tmp_path):
    _, data, _ = workload
    datasets.write(data, path := tmp_path / f"baskets.{extension}")
    assert timed(datasets.read, path, layout="baskets").digest() == data.digest()


@pytest.mark.parametrize("form", ["baskets", "onehot"])
def test_encoding(timed, workload, form):
    _, data, _ = workload
    given = getattr(data, f"to_{form}")()
    assert timed(getattr(miners.Transactions, f"from_{form}"), given).digest() == data.digest()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_mining(timed, workload, itemsets, name):
    _, data, support = workload
    algorithm = ALGORITHMS[name]
    found = timed(algorithm.run, data, min_support=support, **OPTIONS.get(name, {}))
    assert len(found) > 0
    if algorithm.family is Family.ALL:
        assert found.digest() == itemsets.digest()
    elif not algorithm.makes_rules:
        assert len(found) <= len(itemsets)


def test_counting_itemsets(timed, workload, itemsets):
    _, data, support = workload
    assert tuple(timed(miners.count_itemsets, data, support).values()) == itemsets.sizes


@pytest.mark.parametrize("extension", ["dat", "parquet"])
def test_streaming(timed, workload, itemsets, extension, tmp_path):
    _, data, support = workload
    assert timed(datasets.write, miners.mine_batches(data, support), tmp_path / f"sets.{extension}") == len(itemsets)


def test_counting_rules(timed, itemsets):
    assert timed(itemsets.count_rules, 0.6) > 0


def test_rules_with_their_frame(timed, itemsets):
    assert len(timed(lambda: itemsets.rules(0.6).to_frame())) == itemsets.count_rules(0.6)


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", ["itemsets", "rules"])
def test_export(timed, itemsets, kind, extension, tmp_path):
    result = itemsets if kind == "itemsets" else itemsets.rules(0.6)
    timed(datasets.write, result, path := tmp_path / f"{kind}.{extension}")
    assert path.stat().st_size > len(result)
