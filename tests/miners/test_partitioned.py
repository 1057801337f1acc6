import functools
import itertools
import os
import random
import signal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.algorithms.count_distribution import counting
from miners.errors import InputError

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def baskets():
    return datasets.generate("T8.I4.D3000.N300", 1).to_baskets()


def loaders(*parts):
    return [functools.partial(list, part) for part in parts]


def assert_same(found, expected):
    assert found.digest() == expected.digest()
    assert (found.labels, found.n_rows, found.min_count) == (expected.labels, expected.n_rows, expected.min_count)
    assert np.array_equal(found.items, expected.items)


def write_all(folder, *texts, extension="csv"):
    for number, text in enumerate(texts):
        (folder / f"part-{number}.{extension}").write_text(text)
    return folder


@settings(max_examples=12)
@given(
    st.lists(st.lists(st.lists(st.sampled_from([1, 2, 3, "1", "b", ("c",)])), max_size=8), min_size=1, max_size=4),
    st.integers(1, 3),
    st.sampled_from([None, 1, 2]),
)
def test_any_partitions_give_what_one_process_finds(client, parts, min_count, max_len):
    whole = [basket for part in parts for basket in part]
    found = miners.mine_partitioned(loaders(*parts), client, min_count=min_count, max_len=max_len)
    assert_same(found, miners.apriori(whole, min_count=min_count, max_len=max_len))


def test_skewed_and_empty_partitions(client, baskets, monkeypatch):
    monkeypatch.setattr(counting, "_PAIRS_PER_ROUND", 10_000)
    monkeypatch.setattr(counting.ClusterCounter, "batch", 20_000)
    ordered = sorted(baskets, key=max)  # so that each part has other common items
    cuts = [0, 0, 1, 2, 3, 5, 40, 40, 400, 2500, len(ordered)]
    parts = loaders(*(ordered[start:stop] for start, stop in itertools.pairwise(cuts)))
    found = miners.mine_partitioned(parts, client, 0.004)
    assert len(found.sizes) > 3
    assert_same(found, miners.mine(baskets, 0.004))
    assert found.stats == miners.apriori(baskets, 0.004).stats


def test_sporadic_itemsets_and_their_rules(client, baskets):
    found = miners.mine_partitioned(loaders(baskets[:700], baskets[700:]), client, max_support=0.03)
    expected = miners.apriori_inverse(baskets, max_support=0.03)
    assert_same(found, expected)
    assert len(found.rules(0.5)) > 0
    assert found.rules(0.5).digest() == expected.rules(0.5).digest()


def test_a_folder_of_parquet(client, baskets, tmp_path):
    (tmp_path / "year=2").mkdir()
    (tmp_path / "_SUCCESS").touch()
    for name, part in ("a", baskets[:900]), ("b", []), ("year=2/c", baskets[900:]):
        pd.DataFrame({"items": pd.Series(part, dtype=object)}).to_parquet(tmp_path / f"{name}.parquet")
    assert_same(miners.mine_partitioned(datasets.partitions(tmp_path), client, 0.01), miners.mine(baskets, 0.01))


def test_a_file_of_only_numbers_beside_files_of_words(client, tmp_path):
    files = datasets.partitions(write_all(tmp_path, "7,10\n7\n", "", "7,tea,10\ntea\n") / "*.csv")
    whole = [["7", "10"], ["7"], ["7", "tea", "10"], ["tea"]]
    assert_same(miners.mine_partitioned(files, client, min_count=1), miners.mine(whole, min_count=1))


def test_baskets_that_straddle_long_files(client, baskets, tmp_path):
    whole = [*baskets[:500], []]
    lines = [f"{order},{item}\n" for order, basket in enumerate(whole) for item in basket or [""]] * 2
    random.Random(0).shuffle(lines)
    write_all(tmp_path, "order,item\n", *("order,item\n" + "".join(lines[first::3]) for first in range(3)))
    assert_same(miners.mine_partitioned(datasets.partitions(tmp_path), client, 0.01), miners.mine(whole, 0.01))


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a,b\na\n", "order,item\n1,a\n1,b\n"], {}, "part-0.csv was read with the layout 'baskets', but .*part-1"),
        (["a;b\na\n", "nuts, salted\na\n"], {}, "give --separator"),
        (["x,y\na,b\n", "c,d\ne,f\n"], {"layout": "table"}, "with the columns"),
        (["n\n1\n2\n3\n"] * 2, {"bins": 2}, "give the edges"),
        (["a,b\na\n", 'a\n"b\n'], {}, "part-1.csv: line 2 opens a quote"),
    ],
)
def test_files_that_do_not_go_together(client, tmp_path, texts, options, message):
    with pytest.raises(InputError, match=message):
        miners.mine_partitioned(datasets.partitions(write_all(tmp_path, *texts), **options), client, 0.5)


def test_bad_arguments(client, tmp_path):
    with pytest.raises(InputError, match="no files"):
        datasets.partitions(tmp_path)
    with pytest.raises(InputError, match="choose with a pattern"):
        datasets.partitions(write_all(write_all(tmp_path, "a"), "Read me", extension="md"))
    with pytest.raises(InputError, match="functions that load"):
        miners.mine_partitioned(["a.csv"], client, 0.5)
    with pytest.raises(InputError, match="min_support"):
        miners.mine_partitioned(loaders([]), client, 30)


@pytest.mark.parametrize("layout", ["baskets", "long"])
def test_a_worker_killed_midway(client, baskets, tmp_path, monkeypatch, layout):
    if layout == "long":
        lines = [f"{order} {item}\n" for order, basket in enumerate(baskets) for item in basket]
    else:
        lines = [" ".join(map(str, basket)) + "\n" for basket in baskets]
    write_all(tmp_path, *("".join(lines[first::6]) for first in range(6)), extension="dat")
    client.wait_for_workers(2)
    killed, count = [], counting.ClusterCounter.count

    def kill_before_pass_4(counter, sets):
        if sets.shape[1] == 4 and not killed:
            holder = next(worker for held in client.who_has(counter._indexes).values() for worker in held)
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return count(counter, sets)

    monkeypatch.setattr(counting.ClusterCounter, "count", kill_before_pass_4)
    found = miners.mine_partitioned(datasets.partitions(tmp_path, layout), client, 0.004)
    assert killed
    assert_same(found, miners.mine(baskets, 0.004))
